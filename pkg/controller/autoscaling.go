package controller

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
	"github.com/wattpack/wattpack/pkg/autoscale/scaler"
)

// addAutoscaling runs the ForecastScalers. They look as far ahead as a node takes to boot, and
// addPower has nodes woken for the pods that they expect.
func (p *process) addAutoscaling() error {
	if !p.options.autoscale {
		return nil
	}
	v1alpha1.AddToScheme(p.manager.GetScheme())
	r := &scaler.Reconciler{
		Client: p.manager.GetClient(), Clock: p.clock, Recorder: p.manager.GetEventRecorder(name), Config: p.config.Load,
		Series: func(ctx context.Context, queries []string, end time.Time, step time.Duration, times int) ([][]float64, error) {
			return p.monitor.Reader().Series(ctx, queries, end, step, times) // an edit replaces the reader
		},
		Boot:    func() time.Duration { return time.Duration(p.longestBoot.Load()) },
		Metrics: scaler.NewMetrics(metrics.Registry),
	}
	p.expectedPods = r.Expected
	return builder.ControllerManagedBy(p.manager).
		For(&v1alpha1.ForecastScaler{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: scaler.Workers}).
		Complete(r)
}
