package power

import (
	"cmp"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1"

	"github.com/wattpack/wattpack/internal/mobility"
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
	// Obstacles are why no move of its pods could end.
	Obstacles Obstacles
}

func (w *Workload) fullyReady() bool { return w.Ready >= w.Replicas }

// A Pod is a pod as the planner sees it.
type Pod struct {
	Object *v1.Pod
	// Workload is nil unless a ReplicaSet, a StatefulSet or a ReplicationController is known to own it.
	Workload *Workload
	// Obstacles are why it could not start elsewhere, although others of its workload might.
	Obstacles Obstacles
	// Moving says that its replacement is starting elsewhere, after which it will go.
	Moving bool

	requests Amount
	// devices is nil unless it requests some. The pointer keeps a Pod comparable.
	devices *map[v1.ResourceName]int64
	// lacksMemoryRequest says that its requests tell too little of its memory.
	lacksMemoryRequest bool
	deadline           apis.Deadline
	// job is set if it has a deadline.
	job jobKey
	// daemon says that it comes and goes with its node, as DaemonSet and static pods do.
	daemon bool
	// expected says that it is forecast, and does not exist yet.
	expected bool
	// facts say whether and how it can move.
	facts mobility.Facts
	// selection is the same for pods that select the same nodes.
	selection string
	// signature is set by signatureOf, when first needed.
	signature podSignature
}

// NewPod returns the view of a pod. movable says that its scheduler is one whose pods may be moved.
func NewPod(object *v1.Pod, movable bool) *Pod {
	resources := telemetry.PodResource(object).Resource
	p := &Pod{
		Object: object, Moving: apis.IsMoving(object), deadline: apis.DeadlineOf(object),
		requests: Amount{float64(resources.GetMilliCPU()) / 1000, float64(resources.GetMemory())},
	}
	if devices := resources.GetScalarResources(); len(devices) > 0 {
		p.devices = &devices
	}
	p.lacksMemoryRequest = telemetry.LacksMemoryRequest(object)
	if !p.deadline.IsZero() {
		p.job = jobKeyOf(object, p.deadline.Runtime)
	}
	if len(object.Spec.NodeSelector) > 0 {
		p.selection = fmt.Sprintf("%q", object.Spec.NodeSelector)
	}
	if affinity := object.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		p.selection += affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.String()
	}
	p.SetFacts(mobility.OfPod(object, movable))
	return p
}

// deviceRequests returns its requests for devices, such as GPUs.
func (p *Pod) deviceRequests() map[v1.ResourceName]int64 {
	if p.devices == nil {
		return nil
	}
	return *p.devices
}

// SetFacts replaces what is known of whether the pod can move. NewPod knows only what the pod itself shows.
func (p *Pod) SetFacts(facts mobility.Facts) {
	p.facts = facts
	// Powering off disrupts a DaemonSet's pod too, so one that forbids that counts as a workload's.
	p.daemon = apis.BelongsToNode(p.Object) && facts.Consent.ForbiddenBy == ""
}

// judge asks package mobility whether and how the pod can move, with the replicas of its Workload.
func (p *Pod) judge() mobility.Verdict {
	if p.facts.Pod == nil {
		p.facts.Pod = p.Object // it was not made by NewPod
	}
	p.facts.Replaced = p.Workload != nil
	if p.Workload != nil {
		p.facts.Replicas = p.Workload.Replicas
	}
	return mobility.Judge(p.facts)
}

// NewExpectedPod returns the view of a pod that is forecast, to be planned for as a pending one.
func NewExpectedPod(object *v1.Pod) *Pod {
	p := NewPod(object, false)
	p.expected = true
	return p
}

func (p *Pod) String() string { return p.Object.Namespace + "/" + p.Object.Name }

func (p *Pod) priority() int32 { return corev1.PodPriority(p.Object) }

// leaving reports whether the pod is on its way out, so that there is nothing more to do about it.
func (p *Pod) leaving() bool { return p.Moving || p.Object.DeletionTimestamp != nil }

// replacement returns the pod that its controller would make in its place.
func (p *Pod) replacement() *v1.Pod {
	next := *p.Object
	next.Spec.SchedulerName = cmp.Or(p.facts.NextScheduler, next.Spec.SchedulerName)
	return &next
}

// awaitsSuccessor reports whether a pod is ending and has no replacement yet, as a StatefulSet's has none until it is gone.
func (p *Pod) awaitsSuccessor() bool {
	owner := metav1.GetControllerOfNoCopy(p.Object)
	return p.leaving() && p.Workload != nil && owner != nil && owner.Kind == "StatefulSet"
}
