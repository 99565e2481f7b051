package scaler

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
)

// An obstacle is why the replicas are left alone.
type obstacle struct{ reason, message string }

func blocked(reason, format string, args ...any) *obstacle {
	return &obstacle{reason, fmt.Sprintf(format, args...)}
}

// A target is a workload, seen through its scale subresource.
type target struct {
	object, scale *unstructured.Unstructured
	replicas      int32
	selector      string
}

func (r *Reconciler) findTarget(ctx context.Context, owner *v1alpha1.ForecastScaler) (*target, *obstacle) {
	ref := owner.Spec.ScaleTargetRef
	t := &target{object: &unstructured.Unstructured{}, scale: &unstructured.Unstructured{}}
	t.object.SetGroupVersionKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	t.object.SetNamespace(owner.Namespace)
	t.object.SetName(ref.Name)
	t.scale.SetGroupVersionKind(schema.FromAPIVersionAndKind("autoscaling/v1", "Scale"))
	namespaced, err := r.Client.IsObjectNamespaced(t.object)
	if err == nil && !namespaced {
		return nil, blocked("TargetNotFound", "%s is not a kind that lives in a namespace", ref.Kind)
	} else if err == nil {
		err = r.Client.SubResource("scale").Get(ctx, t.object, t.scale)
	}
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, blocked("TargetNotFound", "There is no %s %q of %s in this namespace, or it has no scale subresource", ref.Kind, ref.Name, ref.APIVersion)
	} else if err != nil {
		return nil, blocked("TargetUnreadable", "%s %q cannot be read: %v", ref.Kind, ref.Name, err)
	}
	replicas, _, _ := unstructured.NestedInt64(t.scale.Object, "spec", "replicas")
	t.replicas = int32(replicas)
	t.selector, _, _ = unstructured.NestedString(t.scale.Object, "status", "selector")
	return t, nil
}

// resize fails if the target has changed since it was read.
func (r *Reconciler) resize(ctx context.Context, t *target, replicas int32) error {
	if err := unstructured.SetNestedField(t.scale.Object, int64(replicas), "spec", "replicas"); err != nil {
		return err
	}
	return r.Client.SubResource("scale").Update(ctx, t.object, client.WithSubResourceBody(t.scale))
}

// findCompetitor returns what else scales the target. Of two ForecastScalers, the older one does.
func (r *Reconciler) findCompetitor(ctx context.Context, own *v1alpha1.ForecastScaler) *obstacle {
	ref := own.Spec.ScaleTargetRef
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	var scalers v1alpha1.ForecastScalerList
	for _, list := range []client.ObjectList{&hpas, &scalers} {
		if err := r.Client.List(ctx, list, client.InNamespace(own.Namespace), client.UnsafeDisableDeepCopy); err != nil {
			return blocked("TargetUnreadable", "What else scales the target is unknown: %v", err)
		}
	}
	for _, hpa := range hpas.Items {
		// An HPA also finds a kind that is spelt in lower case.
		if its := hpa.Spec.ScaleTargetRef; strings.EqualFold(its.Kind, ref.Kind) && its.Name == ref.Name {
			return blocked("CompetingHPA", "HorizontalPodAutoscaler %s scales the same target; delete it, or set mode: Recommend", hpa.Name)
		}
	}
	for _, other := range scalers.Items {
		its := other.Spec.ScaleTargetRef
		competes := its.Kind == ref.Kind && its.Name == ref.Name && other.Spec.Mode == v1alpha1.Scale
		// Names break a tie in age.
		isOlder := cmp.Or(other.CreationTimestamp.Compare(own.CreationTimestamp.Time), cmp.Compare(other.Name, own.Name)) < 0
		if competes && isOlder {
			return blocked("CompetingScaler", "ForecastScaler %s scales the same target; delete one, or set mode: Recommend", other.Name)
		}
	}
	return nil
}
