// Package deadline orders the queue by latest start, and keeps the pods that can wait for a
// wake out of the room that the controller reserves for those that cannot.
package deadline

import (
	"context"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "Deadline"

type deadline struct {
	plugin.Base
	handle  fwk.Handle
	retries *plugin.Retries
	// inUse says that a pod with a deadline has been queued.
	inUse atomic.Bool
}

var (
	_ fwk.QueueSortPlugin   = (*deadline)(nil)
	_ fwk.PreFilterPlugin   = (*deadline)(nil)
	_ fwk.FilterPlugin      = (*deadline)(nil)
	_ fwk.EnqueueExtensions = (*deadline)(nil)

	skip = fwk.NewStatus(fwk.Skip)
)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	return &deadline{Base: setup.Base(), handle: setup.Handle, retries: setup.Retries()}, setup.Decode(&metav1.TypeMeta{})
}

// Less orders the queue by priority, and then by latest start. Until it has seen a deadline it keeps upstream's
// order. From then on a retry no longer sends a pod to the back, where a stream of deadlines would starve it.
func (d *deadline) Less(a, b fwk.QueuedEntityInfo) bool {
	if a.GetPriority() != b.GetPriority() {
		return a.GetPriority() > b.GetPriority()
	}
	first := d.podOf(a)
	second := d.podOf(b)
	if d.inUse.Load() {
		if order := apis.QueueTime(first).Compare(apis.QueueTime(second)); order != 0 {
			return order < 0
		}
	}
	return a.GetTimestamp().Before(b.GetTimestamp())
}

// podOf returns the pod to order a queue's entry by, and notes if it has a deadline. A group of
// pods gets a stand-in without one.
func (d *deadline) podOf(entity fwk.QueuedEntityInfo) *v1.Pod {
	single, ok := entity.(interface{ GetPod() *v1.Pod })
	if !ok {
		return &v1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(entity.GetTimestamp())}}
	}
	pod := single.GetPod()
	if !apis.DeadlineOf(pod).IsZero() {
		d.inUse.Store(true)
	}
	return pod
}

// PreFilter skips the filter in a cluster without a reserve, and for DaemonSet and static pods.
func (d *deadline) PreFilter(_ context.Context, state fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	if !d.Fleet.Cycle(state, pod).HasReserves || apis.BelongsToNode(pod) {
		return nil, skip
	}
	return nil, nil
}

func (*deadline) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

// Filter rejects a node if the pod would take its reserved room, and can still afford to wait for a wake.
func (d *deadline) Filter(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) *fwk.Status {
	cycle := d.Fleet.Cycle(state, pod)
	reserve := &cycle.Node(info).Reserve
	if !cycle.HasReserves || !cycle.Now.Before(reserve.Expires) {
		return nil
	}
	if corev1.PodPriority(pod) > reserve.Priority || !intrudes(cycle.Pod.Exact(), info, reserve) {
		return nil
	}
	opens := reserve.OpensTo(pod)
	isUrgent := !opens.After(cycle.Now)
	isNominated := pod.Status.NominatedNodeName == info.Node().Name
	if isUrgent || isNominated || d.preempting(info) {
		return nil
	}
	d.retries.At(opens, cycle.Now, pod)
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) keep their room for urgent pods, and this one can wait for a node to wake")
}

// intrudes reports whether a pod would take room that is reserved.
func intrudes(wants fwk.Resource, info fwk.NodeInfo, reserve *apis.Reserve) bool {
	has := info.GetAllocatable()
	used := info.GetRequested()
	return wants.GetMilliCPU() > max(has.GetMilliCPU()-used.GetMilliCPU()-reserve.MilliCPU, 0) ||
		wants.GetMemory() > max(has.GetMemory()-used.GetMemory()-reserve.Memory, 0)
}

// preempting reports whether info is preemption's copy of a node, from which victims have been
// taken. The filter passes such a copy, so that no pod is evicted for the reserve's sake.
func (d *deadline) preempting(info fwk.NodeInfo) bool {
	whole, err := d.handle.SnapshotSharedLister().NodeInfos().Get(info.Node().Name)
	return err == nil && len(info.GetPods()) < len(whole.GetPods())
}

// EventsToRegister lists the changes that make room, or move the reserve.
func (*deadline) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return plugin.RoomEvents(), nil
}
