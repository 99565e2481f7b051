package power

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

const (
	// ShutdownTime is how long a node is taken to need from Stop until it is off.
	ShutdownTime = 30 * time.Second
	// FirstBackOff is how long a node is left alone after one failed drain or stop.
	FirstBackOff = 10 * time.Minute
	// defaultBootTime applies until a node's is annotated or observed.
	defaultBootTime = 2 * time.Minute
)

// A Node is a node as the planner sees it.
type Node struct {
	// Object has, while the node is not up, the allocatable seen before it slept.
	Object *v1.Node
	State  apis.PowerState
	// Since is when it entered that state.
	Since time.Time
	// RetryAfter backs off a node whose last drain or stop failed.
	RetryAfter time.Time
	BootTime   time.Duration
	// Pods are those bound to it that have not ended.
	Pods []*Pod
	// Pin says why it may never be put to sleep, or is empty. NewNode sets what the object
	// alone shows; the caller adds what it knows, such as the lack of a driver.
	Pin string
	// Summons says why it must be up now although no pod waits for it, or is empty.
	Summons string
	// Unreachable says that it cannot be woken at present.
	Unreachable bool
	// Reserve is the one published there.
	Reserve apis.Reserve

	Machine energy.Machine
	size    Amount
	// general says that a pod without tolerations could go there once it is up.
	general bool
}

// NewNode returns the view of a node that is Awake and has no pods.
func NewNode(object *v1.Node) *Node {
	settings, _ := apis.ReadNode(object)
	has := object.Status.Allocatable
	n := &Node{
		Object: object, State: apis.Awake, Machine: energy.ForNode(object), Reserve: apis.ReserveOf(object),
		BootTime: apis.Seconds(settings.BootSeconds.Or(defaultBootTime.Seconds())),
		size:     Amount{has.Cpu().AsApproximateFloat64(), has.Memory().AsApproximateFloat64()},
		general: !object.Spec.Unschedulable && !slices.ContainsFunc(object.Spec.Taints, func(t v1.Taint) bool {
			return t.Effect != v1.TaintEffectPreferNoSchedule && !apis.EndsWithSleep(t)
		}),
	}
	n.Since, _ = apis.ReadySince(object)
	switch {
	case apis.IsControlPlane(object):
		n.Pin = "it runs the control plane (on MicroK8s, only a node added by 'microk8s join --worker' can sleep)"
	case !settings.MaySleep:
		n.Pin = "it lacks the label " + apis.MaySleepKey + "=true"
	case object.Spec.Unschedulable:
		n.Pin = "someone has cordoned it"
	case n.size.CPU <= 0 || n.Machine.Curve[0] <= n.Machine.Standby:
		n.Pin = "it would draw no less asleep"
	}
	return n
}

// IdleWatts is what the node saves by sleeping rather than idling.
func (n *Node) IdleWatts() energy.Watts { return n.Machine.Curve[0] - n.Machine.Standby }

// closed returns the node as it would be while draining.
func (n *Node) closed() *v1.Node {
	node := *n.Object
	node.Spec.Taints = apis.WithSleepTaint(node.Spec.Taints, true)
	return &node
}

// cycleWh is what a shutdown and a boot cost above standby. Both draw about the half-load watts.
func (n *Node) cycleWh() float64 {
	return wattHours(n.Machine.Curve.At(0.5)-n.Machine.Standby, ShutdownTime+n.BootTime)
}

// breakEven is the time for which idling costs as much as a shutdown and a boot.
func (n *Node) breakEven() time.Duration {
	hours := n.cycleWh() / float64(n.IdleWatts())
	return time.Duration(energy.Clamp(hours, 0, 24) * float64(time.Hour))
}
