package power

import (
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A Workload is the state of the controller that replaces a pod.
type Workload struct {
	// Key is the same for all of its pods.
	Key string
	// Replicas is how many it wants, and Ready how many are Ready and not terminating.
	Replicas, Ready int
	// Newest is when its youngest pod was created.
	Newest time.Time
	// Blocked says that a PodDisruptionBudget allows no eviction now.
	Blocked bool
}

func (w *Workload) whole() bool { return w.Ready >= w.Replicas }

// A Pod is a pod as the planner sees it.
type Pod struct {
	Object *v1.Pod
	// Workload is nil unless a ReplicaSet, a StatefulSet or a ReplicationController is known to own it.
	Workload *Workload

	requests Amount
	deadline apis.Deadline
	// resident says that it comes and goes with its node.
	resident bool
	// expected says that it is forecast, and does not exist yet.
	expected bool
	// pin says why it is never evicted, whatever its workload's state, or is empty.
	pin string
	// selection is the same for pods that select the same nodes.
	selection string
}

// NewPod returns the view of a pod. movable says that its scheduler is one whose pods may be moved.
func NewPod(object *v1.Pod, movable bool) *Pod {
	resources := telemetry.PodResource(object).Resource
	p := &Pod{
		Object: object, resident: apis.BelongsToNode(object), deadline: apis.DeadlineOf(object),
		requests: Amount{float64(resources.GetMilliCPU()) / 1000, float64(resources.GetMemory())},
	}
	if len(object.Spec.NodeSelector) > 0 {
		p.selection = fmt.Sprintf("%q", object.Spec.NodeSelector)
	}
	if affinity := object.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		p.selection += affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.String()
	}
	owner := metav1.GetControllerOfNoCopy(object)
	switch {
	case apis.ForbidsDisruption(object):
		p.pin, p.resident = apis.DoNotDisruptKey, false // powering off would disrupt a DaemonSet's pod too
	case p.resident:
	case owner == nil:
		p.pin = "a bare pod"
	case owner.Kind == "Job":
		p.pin = "a Job's"
	case hasLocalData(object):
		p.pin = "local data"
	case len(object.Spec.ResourceClaims) > 0:
		p.pin = "resource claims"
	case !movable:
		p.pin = "another scheduler's"
	}
	return p
}

// NewExpectedPod returns the view of a pod that is forecast, to be planned for as a pending one.
func NewExpectedPod(object *v1.Pod) *Pod {
	p := NewPod(object, false)
	p.expected = true
	return p
}

func hasLocalData(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool {
		return v.HostPath != nil || (v.EmptyDir != nil || v.Ephemeral != nil) && pod.Annotations[apis.MayDisruptKey] != "true"
	})
}

func (p *Pod) String() string { return p.Object.Namespace + "/" + p.Object.Name }

func (p *Pod) priority() int32 { return corev1.PodPriority(p.Object) }

func (p *Pod) leaving() bool { return p.Object.DeletionTimestamp != nil }

// whyPinned says why the pod must never be evicted from its node, or returns "".
func (r *round) whyPinned(p *Pod, from *slot) string {
	switch {
	case p.pin != "":
		return p.pin
	case p.Workload == nil:
		return "no ReplicaSet or StatefulSet would replace it"
	case p.Workload.Replicas < 2 && p.Object.Annotations[apis.MayDisruptKey] != "true":
		return "the only replica"
	case r.mixed && r.mayStray(p, from):
		return "it could land on another CPU architecture; set " + v1.LabelArchStable
	}
	return ""
}

// An origin is all that mayStray depends on, of a pod and its node.
type origin struct{ selection, arch string }

// mayStray reports whether a pod's replacement could go to an architecture that it does
// not allow by name. The scheduler, not the planner, picks its node.
func (r *round) mayStray(p *Pod, from *slot) bool {
	key := origin{p.selection, from.Object.Labels[v1.LabelArchStable]}
	if strays, known := r.strays[key]; known {
		return strays
	}
	required := nodeaffinity.GetRequiredNodeAffinity(p.Object)
	r.strays[key] = slices.ContainsFunc(r.slots, func(s *slot) bool {
		arch := s.Object.Labels[v1.LabelArchStable]
		if arch == key.arch || namesArchitecture(p.Object, arch) {
			return false
		}
		matches, _ := required.Match(s.Object)
		return matches
	})
	return r.strays[key]
}

func namesArchitecture(pod *v1.Pod, arch string) bool {
	if pod.Spec.NodeSelector[v1.LabelArchStable] == arch && arch != "" {
		return true
	}
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	return slices.ContainsFunc(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, func(t v1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(t.MatchExpressions, func(e v1.NodeSelectorRequirement) bool {
			return e.Key == v1.LabelArchStable && e.Operator == v1.NodeSelectorOpIn && slices.Contains(e.Values, arch)
		})
	})
}
