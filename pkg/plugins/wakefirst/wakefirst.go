// Package wakefirst holds off preemption while waking a node would make room instead.
// Wattpack puts it ahead of every profile's other PostFilter plugins.
package wakefirst

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/plugins/deadline"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "WakeBeforePreemption"

type args struct {
	metav1.TypeMeta `json:",inline"`
	// MaxWait is how long a pod waits for a node to wake before it may preempt, up to an hour.
	MaxWait apis.Duration `json:"maxWait"`
}

type deferrer struct {
	plugin.Base
	args
	handle  fwk.Handle
	retries *plugin.Retries
}

var _ fwk.PostFilterPlugin = (*deferrer)(nil)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	a := args{MaxWait: apis.For(5 * time.Minute)}
	errs := setup.Decode(&a)
	errs = append(errs, a.MaxWait.Within(setup.Path.Child("maxWait"), 0, time.Hour)...)
	return &deferrer{Base: setup.Base(), args: a, handle: setup.Handle, retries: setup.Retries()}, errs
}

// PostFilter stops preemption while the pod can wait and a wake would help it. It returns
// UnschedulableAndUnresolvable to end the chain of PostFilter plugins, and Unschedulable to pass the pod on.
func (d *deferrer) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	cycle := d.Fleet.Cycle(state, pod)
	until := d.patientUntil(pod, cycle.Now)
	canWait := until.After(cycle.Now) && pod.Status.NominatedNodeName == ""
	if !cycle.PowerActive || !canWait || !d.wakeHelps(ctx, state, pod, statuses) {
		return nil, fwk.NewStatus(fwk.Unschedulable)
	}
	d.retries.At(until, cycle.Now, pod)
	return nil, fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "waiting for a sleeping node to wake.")
}

// patientUntil returns when the pod stops waiting for a wake. One with a deadline stops early
// enough for its victims to end.
func (d *deferrer) patientUntil(pod *v1.Pod, now time.Time) time.Time {
	until := pendingSince(pod, now).Add(d.MaxWait.Duration)
	if due := apis.DeadlineOf(pod); !due.IsZero() {
		if last := due.LatestStart(apis.DefaultStartUp).Add(-v1.DefaultTerminationGracePeriodSeconds * time.Second); last.Before(until) {
			return last
		}
	}
	return until
}

// pendingSince returns when the pod began to wait for a node. The time for which it was held does not count.
func pendingSince(pod *v1.Pod, now time.Time) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == v1.PodScheduled && c.Reason == v1.PodReasonUnschedulable {
			return c.LastTransitionTime.Time
		}
	}
	return apis.ArrivalTime(pod, now)
}

// wakeHelps reports whether the pod would fit a node that can be woken. It is also true if only
// a reserve keeps the pod out, because the planner moves the reserve if no wake serves the pod.
func (d *deferrer) wakeHelps(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) bool {
	nodes, err := d.handle.SnapshotSharedLister().NodeInfos().List()
	if err != nil {
		return false
	}
	for _, info := range nodes {
		if status := statuses.Get(info.Node().Name); status != nil && status.Plugin() == deadline.Name {
			return true
		}
		if node := info.Node(); mayGainRoom(node) {
			awake := info.Snapshot()
			awake.SetNode(apis.AsIfAwake(node))
			if d.handle.RunFilterPlugins(ctx, state, pod, awake).IsSuccess() {
				return true
			}
		}
	}
	return false
}

// mayGainRoom reports whether a node can be woken, or has been and still awaits its devices.
func mayGainRoom(node *v1.Node) bool {
	status := apis.PowerStatusOf(node)
	if status.AwaitsDevices() {
		return true
	}
	return apis.HasSleepTaint(node) && status.State != apis.Failed
}
