// Package controller is the wattpack-controller command: a controller-runtime manager, and
// the wiring of the jobs that it runs.
// Layer: commands.
package controller

import (
	"context"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/wattpack/wattpack/internal/grid/forecaster"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/reload"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// name is that of the program, its Lease and its Events' source.
const name = "wattpack-controller"

// process is what the jobs share.
type process struct {
	options  options
	manager  manager.Manager
	clock    clock.WithTicker
	notify   reload.Notify
	reporter *reload.Reporter
	monitor  *telemetry.Monitor
	grid     *forecaster.Forecaster
	// config is the wattpack.yaml in force. snapshot is nil until the first poll ends.
	config   atomic.Pointer[apis.Configuration]
	snapshot atomic.Pointer[telemetry.Snapshot]
	// profiles is the scheduler.yaml in force, once addPower has run.
	profiles *atomic.Pointer[profiles.Config]
	// expectedPods returns the pods that the scalers forecast. It is nil without --autoscale.
	expectedPods func() []*v1.Pod
	// longestBoot is the time.Duration that the slowest node which may sleep takes to wake.
	longestBoot atomic.Int64
	// listeners grows only before the manager starts.
	listeners []chan struct{}
}

func run(ctx context.Context, o options) error {
	config, err := connect(o.kubeconfig)
	if err != nil {
		return err
	}
	mgr, err := newManager(ctx, config, o)
	if err != nil {
		return err
	}
	p := &process{options: o, manager: mgr, clock: clock.RealClock{}, notify: reload.NotifyOwnPod(mgr.GetEventRecorder(name))}
	p.reporter = reload.NewReporter(p.notify, metrics.Registry)
	// Each step adds a job. Those after addConfiguration may read the configuration.
	for _, add := range []func() error{
		p.addTelemetry,
		p.addConfiguration,
		p.addLearner,
		p.addGridForecasts,
		p.addLedger,
		p.addAutoscaling,
		p.addPower,
		p.addAdoption,
	} {
		if err := add(); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

// nodes returns the cache's own objects, which must not be changed.
func (p *process) nodes(ctx context.Context) ([]*v1.Node, error) {
	var list v1.NodeList
	err := p.manager.GetCache().List(ctx, &list, client.UnsafeDisableDeepCopy)
	return pointers(list.Items), err
}

// objects returns the cache's own nodes and unfinished pods, which must not be changed.
func (p *process) objects(ctx context.Context) ([]*v1.Node, []*v1.Pod) {
	// Listing a synced cache does not fail.
	nodes, _ := p.nodes(ctx)
	var pods v1.PodList
	_ = p.manager.GetCache().List(ctx, &pods, client.UnsafeDisableDeepCopy)
	return nodes, pointers(pods.Items)
}

func pointers[T any](items []T) []*T {
	result := make([]*T, len(items))
	for i := range items {
		result[i] = &items[i]
	}
	return result
}
