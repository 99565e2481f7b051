// Package nodeheadroom keeps pods off nodes that are really busy, full or hot, whatever
// their requests say.
package nodeheadroom

import (
	"context"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "NodeHeadroom"

type filter struct {
	plugin.Base
	limits limits
	// activator is nil where the plugin runs without a framework, and so without a queue.
	activator fwk.PodActivator
	subscribe sync.Once

	mu sync.Mutex
	// rejected holds, by UID, the pods turned away since the last snapshot.
	rejected map[string]*v1.Pod
}

var (
	_ fwk.FilterPlugin      = (*filter)(nil)
	_ fwk.EnqueueExtensions = (*filter)(nil)
)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	limits, errs := readLimits(setup)
	f := &filter{Base: setup.Base(), limits: limits, activator: setup.Handle, rejected: map[string]*v1.Pod{}}
	return f, errs
}

// Filter rejects a node that is over one of the limits.
func (f *filter) Filter(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) *fwk.Status {
	cycle := f.Fleet.Cycle(state, pod)
	status := f.limits.check(cycle.Node(info), cycle.Pod)
	if status != nil {
		f.retryOnNextSnapshot(pod)
	}
	return status
}

// retryOnNextSnapshot remembers a rejected pod. The first one starts the plugin following telemetry.
func (f *filter) retryOnNextSnapshot(pod *v1.Pod) {
	if f.activator == nil {
		return
	}
	f.subscribe.Do(func() { f.Fleet.OnTelemetry(f.retry) })
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rejected[string(pod.UID)] = pod
}

// retry requeues the rejected pods on new metrics, of which upstream knows nothing: it
// would leave them for five minutes. A pod that was placed elsewhere is unaffected.
func (f *filter) retry() {
	f.mu.Lock()
	pods := f.rejected
	f.rejected = map[string]*v1.Pod{}
	f.mu.Unlock()
	if len(pods) > 0 {
		f.activator.Activate(klog.Background(), pods)
	}
}

// EventsToRegister lists the changes that make room without waiting for a poll.
func (*filter) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return plugin.RoomEvents(), nil
}
