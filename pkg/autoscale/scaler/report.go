package scaler

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
	"github.com/wattpack/wattpack/pkg/autoscale"
)

// Metrics publish each scaler's answer, for an HPA or KEDA to consume.
type Metrics struct{ desired *prometheus.GaugeVec }

// NewMetrics registers them. A scrape would rename a label called namespace.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	return &Metrics{promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "wattpack_forecast_desired_replicas", Help: "The replicas that a ForecastScaler wants.",
	}, []string{"scaler_namespace", "scaler"})}
}

func (m *Metrics) forget(key types.NamespacedName) {
	m.desired.DeleteLabelValues(key.Namespace, key.Name)
}

// report writes an outcome to the conditions, the metric and, where it is news, an Event.
func (r *Reconciler) report(ctx context.Context, before, object *v1alpha1.ForecastScaler, out outcome) {
	for _, c := range conditions(&object.Spec, out) {
		c.ObservedGeneration = object.Generation
		c.Message = apis.EventNote(c.Message)
		was := meta.FindStatusCondition(before.Status.Conditions, c.Type)
		isNews := was == nil || was.Reason != c.Reason
		if c.Type == v1alpha1.Ready && out.obstacle != nil && isNews {
			r.Recorder.Eventf(object, nil, v1.EventTypeWarning, c.Reason, "Scale", "%s", c.Message)
		}
		meta.SetStatusCondition(&object.Status.Conditions, c)
	}
	if desired := object.Status.DesiredReplicas; desired > 0 {
		r.Metrics.desired.WithLabelValues(object.Namespace, object.Name).Set(float64(desired))
	} else {
		r.Metrics.forget(client.ObjectKeyFromObject(object))
	}
	if equality.Semantic.DeepEqual(before.Status, object.Status) {
		return
	}
	if err := r.Client.Status().Patch(ctx, object, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
		klog.FromContext(ctx).Error(err, "A ForecastScaler's status could not be stored")
	}
}

func conditions(spec *v1alpha1.ForecastScalerSpec, out outcome) []metav1.Condition {
	ready := metav1.Condition{Type: v1alpha1.Ready, Status: metav1.ConditionTrue, Reason: "Scaling", Message: "The target follows the load"}
	forecasting := metav1.Condition{Type: v1alpha1.Forecasting, Status: metav1.ConditionFalse, Reason: "Holding", Message: "No decision was made"}
	limited := metav1.Condition{Type: v1alpha1.Limited, Status: metav1.ConditionFalse, Reason: "WithinLimits"}
	if out.obstacle != nil {
		ready.Status = metav1.ConditionFalse
		ready.Reason = out.obstacle.reason
		ready.Message = out.obstacle.message
	} else if spec.Mode == v1alpha1.Recommend {
		ready.Reason = "Recommending"
		ready.Message = "The answer is published, and the target is left alone"
	}
	if d := out.decision; d != nil {
		forecasting.Reason = d.Reason
		forecasting.Message = d.Message
		if d.Reason == autoscale.Forecast {
			forecasting.Status = metav1.ConditionTrue
		}
		if d.Limited {
			limited.Status = metav1.ConditionTrue
			limited.Reason = "AtMaximum"
			limited.Message = fmt.Sprintf("The load needs more than %d replicas", spec.MaxReplicas)
		}
	}
	return []metav1.Condition{ready, forecasting, limited}
}
