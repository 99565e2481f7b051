package simulate

import (
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// A pod is a row of the trace on its way through the cluster. An eviction makes a new one for the same row.
type pod struct {
	*trace.Pod
	// object is all that policies see of it.
	object *v1.Pod
	// view is the power planner's.
	view *power.Pod
	use  use
	// node is nil unless the pod is bound.
	node *node
	// block is its part of the queue, while it is pending.
	block *block
	// tried says that the scheduler has looked at it since it was queued.
	tried bool
	// placed says that it, or a pod that it took over from, has been bound.
	placed bool
	// waited is how long it queued for its first node, beyond its allowance.
	waited time.Duration
	// queuedAt is when it arrived, or was last evicted.
	queuedAt time.Duration
	// left is the work that remained when it was last bound, and ends when that will be done.
	left, ends time.Duration
	// retryAt is when it may take the reserve.
	retryAt time.Duration
	// replaces is the only replica that this pod is starting beside, or nil.
	replaces *pod
}

// newPod makes the Pod object for a row that has arrived, with the owner that its kind calls for.
func (r *run) newPod(row *trace.Pod) *pod {
	requests := v1.ResourceList{}
	if row.MilliCPU > 0 {
		requests[v1.ResourceCPU] = *resource.NewMilliQuantity(row.MilliCPU, resource.DecimalSI)
	}
	if row.Memory > 0 {
		requests[v1.ResourceMemory] = *resource.NewQuantity(row.Memory, resource.BinarySI)
	}
	requirements := v1.ResourceRequirements{Requests: requests}
	if row.GPUs > 0 {
		gpus := *resource.NewQuantity(row.GPUs, resource.DecimalSI)
		requests[apis.DefaultGPUResource] = gpus
		requirements.Limits = v1.ResourceList{apis.DefaultGPUResource: gpus}
	}
	object := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceDefault, Name: row.Name, UID: types.UID(row.Name),
			CreationTimestamp: metav1.NewTime(epoch.Add(row.Arrival)),
		},
		Spec: v1.PodSpec{SchedulerName: r.Profile, Containers: []v1.Container{{Resources: requirements}}},
	}
	object.Annotations = declarations(row, r.IgnoreDeadlines)
	r.workloads.own(object, row)
	upstream := telemetry.PodResource(object)
	used := resources{int64(float64(row.MilliCPU)*row.Usage + 0.5), int64(float64(row.Memory) * row.Usage)}
	p := &pod{Pod: row, object: object, view: power.NewPod(object, true), left: row.Duration, use: needsOf(row)}
	p.use.nonZeroRequested = resources{upstream.Non0CPU, upstream.Non0Mem}
	p.use.used = used
	p.use.boundCPU = min(used.milliCPU, row.MilliCPU)
	p.use.busyGPUParts = row.GPUs * int64(min(row.Usage, 1)*gpuParts+0.5)
	facts := mobility.Gather(object, true, r.workloads.Find)
	p.view.SetFacts(facts)
	if facts.Replaced {
		// A service's fellow replicas are not in the trace, and are taken to be well.
		p.view.Workload = &power.Workload{Key: row.Name, Replicas: facts.Replicas, Ready: facts.Replicas, Newest: object.CreationTimestamp.Time}
	}
	return p
}

// successor returns the new pod that p's controller would make, with the work that p has left.
func (p *pod) successor(now time.Time) *pod {
	object := *p.object
	object.Spec.NodeName = ""
	object.Status = v1.PodStatus{}
	object.UID += "\x00"
	object.CreationTimestamp = metav1.NewTime(now)

	view := *p.view
	view.Object = &object
	view.Workload.Newest = now
	return &pod{Pod: p.Pod, object: &object, view: &view, use: p.use, waited: p.waited, left: p.left, ends: p.ends, placed: true}
}
