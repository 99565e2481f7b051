// Package scaler carries out ForecastScalers on a real cluster.
package scaler

import (
	"context"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
	"github.com/wattpack/wattpack/pkg/autoscale"
)

// Workers is how many scalers are decided at once. It is well under the 20 queries that
// Prometheus runs at a time.
const Workers = 8

// A Reconciler decides for every ForecastScaler, once an interval.
type Reconciler struct {
	// Client reads pods, HPAs and ForecastScalers from a cache.
	Client   client.Client
	Clock    clock.PassiveClock
	Recorder events.EventRecorder
	Config   func() *apis.Configuration
	// Series is that of the telemetry.Reader in force.
	Series func(ctx context.Context, queries []string, end time.Time, step time.Duration, times int) ([][]float64, error)
	// Boot returns how long a sleeping node takes to wake, or 0 if none sleeps.
	Boot    func() time.Duration
	Metrics *Metrics

	memories sync.Map // types.NamespacedName → *memory
	expected sync.Map // types.NamespacedName → expectation
}

// A memory is what is kept of one scaler between decisions. Losing it costs one long query.
type memory struct {
	// unsettledSince is when the last of its settled pods went, or zero while it has one.
	unsettledSince time.Time

	uid     types.UID
	source  source
	history autoscale.History
	scaler  autoscale.Scaler
	roster  roster
	// lackedMetrics is when metrics were last lacking.
	lackedMetrics time.Time
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	began := r.Clock.Now()
	config := r.Config()
	object := &v1alpha1.ForecastScaler{}
	if err := r.Client.Get(ctx, request.NamespacedName, object); err != nil {
		if apierrors.IsNotFound(err) {
			r.memories.Delete(request.NamespacedName)
			r.expected.Delete(request.NamespacedName)
			r.Metrics.forget(request.NamespacedName)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	before := object.DeepCopy()
	out := r.scale(ctx, object, config)
	r.report(ctx, before, object, out)
	// An error would bring back-off, and a scaler must keep its period.
	return reconcile.Result{RequeueAfter: max(config.Autoscaling.Interval.Duration-r.Clock.Since(began), time.Millisecond)}, nil
}

// An outcome is a decision, or else why none was carried out, or both.
type outcome struct {
	decision *autoscale.Decision
	obstacle *obstacle
}

// scale decides for one ForecastScaler, fills in its status, and resizes its target if it may.
func (r *Reconciler) scale(ctx context.Context, object *v1alpha1.ForecastScaler, config *apis.Configuration) (out outcome) {
	// Nodes are woken for the expected pods, so there are none unless the scaler could create them.
	var expected expectation
	defer func() { r.expected.Store(client.ObjectKeyFromObject(object), expected) }()

	// 1. Find the target.
	status := &object.Status
	status.CurrentReplicas = 0
	status.DesiredReplicas = 0
	status.AheadReplicas = 0
	t, obstacle := r.findTarget(ctx, object)
	if obstacle != nil {
		return outcome{obstacle: obstacle}
	}
	if t.replicas == 0 {
		return outcome{obstacle: blocked("ScaledToZero", "Someone has scaled the target to zero, which pauses scaling; scale it up to resume")}
	}

	// 2. Decide. Without a decision, the replicas are only brought within the minimum and the maximum.
	status.CurrentReplicas = t.replicas
	status.DesiredReplicas = object.Spec.Clamp(t.replicas)
	status.AheadReplicas = status.DesiredReplicas
	set, obstacle := r.pods(ctx, object.Spec.ScaleTargetRef, t)
	if obstacle != nil {
		out = outcome{obstacle: obstacle}
	} else {
		out = r.decide(ctx, object, config, set)
	}
	if out.decision != nil {
		status.DesiredReplicas = out.decision.Replicas
		status.AheadReplicas = out.decision.Ahead
	}

	// 3. Resize the target, unless this scaler only recommends, or another scales it.
	if object.Spec.Mode == v1alpha1.Recommend {
		return out
	}
	if competitor := r.findCompetitor(ctx, object); competitor != nil {
		return outcome{decision: out.decision, obstacle: competitor}
	}
	if status.DesiredReplicas != t.replicas {
		if failure := r.apply(ctx, object, t); failure != nil {
			return outcome{decision: out.decision, obstacle: failure}
		}
	}
	if out.decision != nil {
		expected = expectation{like: set.newest(), more: int(status.AheadReplicas) - len(set.pods)}
	}
	return out
}

// memoryOf returns what is kept of a scaler, less what was read from another source.
func (r *Reconciler) memoryOf(object *v1alpha1.ForecastScaler, from source) *memory {
	key := client.ObjectKeyFromObject(object)
	held, _ := r.memories.Load(key)
	m, _ := held.(*memory)
	if m == nil || m.uid != object.UID {
		m = &memory{uid: object.UID, roster: roster{}}
		r.memories.Store(key, m)
	}
	if m.source != from {
		m.source = from
		m.history = autoscale.History{}
		m.scaler = autoscale.Scaler{}
	}
	return m
}

// decide reads the target's load from Prometheus, and asks package autoscale.
func (r *Reconciler) decide(ctx context.Context, object *v1alpha1.ForecastScaler, config *apis.Configuration, set podSet) outcome {
	now := r.Clock.Now()
	m := r.memoryOf(object, sourceOf(object, config))
	if !m.see(slices.Concat(set.pods, set.terminating), now) {
		m.scaler = autoscale.Scaler{} // this time does not count towards a scale-down
		return outcome{obstacle: blocked("PodsStarting", "The replicas are held until a pod has been Ready for %s, because CPU used to start is not demand", m.source.fields.Window)}
	}
	// The timeout is for the present alone: hours of history may take longer, and would then never be read.
	brief, cancel := context.WithTimeout(ctx, config.Telemetry.Timeout.Duration)
	defer cancel()
	present, err := r.readPresent(brief, m, set.misnamed, now)
	var history []autoscale.Sample
	if err == nil {
		history, err = r.readHistory(ctx, m, present.Sample, object.Spec.StartUp(), now)
	}
	if err != nil {
		m.lackedMetrics = now
		return outcome{obstacle: blocked("PrometheusFailed", "The replicas are held, because metrics cannot be read: %v", err)}
	}
	d := m.scaler.Decide(&autoscale.Question{
		Now: now, Spec: &object.Spec, History: history, Step: m.source.step, MaxLag: config.Autoscaling.MaxLag,
		Replicas: object.Status.CurrentReplicas, Request: set.request(), Boot: r.Boot(),
		Unproven: present.unproven, Unmeasured: present.unmeasured,
	})
	if d.Reason == autoscale.NoMetrics {
		m.lackedMetrics = now
		return outcome{obstacle: &obstacle{d.Reason, d.Message}}
	}
	// After a gap, a rate reads low until its window has filled again.
	if now.Sub(m.lackedMetrics) < config.Telemetry.Window.Duration {
		d.Replicas = max(d.Replicas, object.Spec.Clamp(object.Status.CurrentReplicas))
		d.Ahead = max(d.Ahead, d.Replicas)
	}
	return outcome{decision: &d}
}

// apply resizes the target to the desired replicas.
func (r *Reconciler) apply(ctx context.Context, object *v1alpha1.ForecastScaler, t *target) *obstacle {
	status := &object.Status
	if err := r.resize(ctx, t, status.DesiredReplicas); apierrors.IsConflict(err) {
		return nil // the next decision starts from what it has become
	} else if err != nil {
		return blocked("ScalingFailed", "The target could not be scaled to %d: %v", status.DesiredReplicas, err)
	}
	r.Recorder.Eventf(object, nil, v1.EventTypeNormal, "Scaled", "Scale", "From %d replicas to %d", t.replicas, status.DesiredReplicas)
	status.CurrentReplicas = status.DesiredReplicas
	status.LastScaleTime = new(metav1.NewTime(r.Clock.Now()))
	return nil
}
