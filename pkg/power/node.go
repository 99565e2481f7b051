package power

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/boottime"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/internal/power/storage"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

const (
	// ShutdownTime is how long a node is taken to need from Stop until it is off.
	ShutdownTime = 30 * time.Second
	// FirstBackOff is how long a node is left alone after one failed drain or stop.
	FirstBackOff = 10 * time.Minute
	// ChurnBackOff is how long it is left alone after pods called its drain or stop off. That never grows.
	ChurnBackOff = time.Minute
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
	// Blockers are the guard's answer. NewNode asks with the object alone, and a caller that knows
	// more calls SetBlockers. The planner adds what pods and load say.
	Blockers []apis.Blocker
	// Pin is the message of the first that no wait removes. A node with a Pin is never put to sleep.
	Pin string
	// Summons says why it must be up now although no pod waits for it, or is empty.
	Summons string
	// Unreachable says that it cannot be woken at present.
	Unreachable bool
	// Unproven says that its drivers have yet to bring it back, so that its next sleep is a trial.
	Unproven bool
	// Reserve is the one published there.
	Reserve apis.Reserve

	// Machine is its power model, and size its allocatable CPU and memory.
	Machine energy.Machine
	size    Amount
	// settings are what its annotations say.
	settings apis.NodeSettings
	// untainted says that a pod without tolerations could go there once it is up.
	untainted bool
	// startupTaints are the keys of the taints that other tools will remove once it is up.
	startupTaints []string
	// storageWaived saves a look at its annotations for every pod.
	storageWaived bool
	// awaitedDevices have yet to register although it is Awake. failedDevices did not, when last they had the time.
	awaitedDevices, failedDevices apis.Devices
}

// NewNode returns the view of a node that is Awake and has no pods.
func NewNode(object *v1.Node) *Node {
	settings, _ := apis.ReadNode(object)
	has := object.Status.Allocatable
	n := &Node{
		Object: object, State: apis.Awake, Machine: energy.ForNode(object), Reserve: apis.ReserveOf(object),
		BootTime: boottime.Of(&settings, &apis.PowerStatus{}),
		size:     Amount{has.Cpu().AsApproximateFloat64(), has.Memory().AsApproximateFloat64()},
	}
	n.settings = settings
	n.Since, _ = apis.ReadySince(object)
	n.storageWaived = storage.IsWaived(object)
	n.sortTaints()
	n.SetBlockers(guard.MayStop(guard.Facts{Node: object, IdleWatts: n.SleepSaving()}))
	return n
}

// sortTaints tells the taints that a wake removes from those that stay.
func (n *Node) sortTaints() {
	n.untainted = !n.Object.Spec.Unschedulable
	for _, t := range n.Object.Spec.Taints {
		switch {
		case t.Effect == v1.TaintEffectPreferNoSchedule, apis.EndsWithSleep(t):
		case apis.PowerStatusOf(n.Object).IsStartupTaint(t):
			n.startupTaints = append(n.startupTaints, t.Key)
		default:
			n.untainted = false
		}
	}
}

// SetBlockers replaces the node's blockers, and its Pin with them.
func (n *Node) SetBlockers(blockers []apis.Blocker) {
	n.Blockers = blockers
	n.Pin = guard.Blockers(blockers).KeptOn()
}

// SetStatus takes over what the state machine has stored about the node.
func (n *Node) SetStatus(status apis.PowerStatus, now time.Time) {
	n.State = status.State
	n.RetryAfter = status.RetryAfter
	n.Unproven = !status.Proven
	n.awaitedDevices = status.DevicesAwaited
	n.failedDevices = status.DevicesFailed

	// A node that rebooted by itself has been up since then. Its own clock says when, and may be wrong.
	n.Since = status.Since
	ready, _ := apis.ReadySince(n.Object)
	if status.State == apis.Awake && ready.After(status.Since) && !inFuture(ready, now) {
		n.Since = ready
	}
	if status.BootSeconds > 0 {
		n.BootTime = boottime.Of(&n.settings, &status)
	}

	n.Summons = ""
	if status.State != apis.Asleep {
		return
	}
	switch {
	case n.Pin != "":
		n.Summons = "it may no longer sleep: " + n.Pin
	case status.Suspect != "":
		n.Summons = status.Suspect
	case n.Unproven:
		n.Summons = "its first sleep under these drivers is followed by a trial wake"
	}
}

// SleepSaving is IdleWatts, or 0 for a node that reports no CPU, whose curve means nothing.
func (n *Node) SleepSaving() apis.Maybe {
	if n.size.CPU <= 0 {
		return apis.Known(0)
	}
	return apis.Known(float64(n.IdleWatts()))
}

// IsEmpty reports whether it holds no workload pod.
func (n *Node) IsEmpty() bool {
	return !slices.ContainsFunc(n.Pods, func(p *Pod) bool { return !n.goesDownWith(p) })
}

// goesDownWith reports whether a pod goes down with the node, and so is no workload pod.
func (n *Node) goesDownWith(p *Pod) bool {
	if p.daemon {
		return true
	}
	return n.storageWaived && storage.SleepsWith(n.Object, p.Object) && p.facts.Consent.ForbiddenBy == ""
}

// DaemonCPU returns the cores that the pods which go down with it request.
func (n *Node) DaemonCPU() (cores float64) {
	for _, p := range n.Pods {
		if n.goesDownWith(p) {
			cores += p.requests.CPU
		}
	}
	return cores
}

// IdleWatts is what the node saves by sleeping rather than idling.
func (n *Node) IdleWatts() energy.Watts { return n.Machine.IdleWatts() }

// withSleepTaint returns the node as it would be while draining.
func (n *Node) withSleepTaint() *v1.Node {
	node := *n.Object
	node.Spec.Taints = apis.WithSleepTaint(node.Spec.Taints, true)
	return &node
}

// cycleWh is what a shutdown and a boot cost above standby. Both draw about the half-load watts.
func (n *Node) cycleWh() float64 {
	return wattHours(n.Machine.Curve.At(0.5)-n.Machine.Standby, ShutdownTime+n.BootTime)
}

// breakEven is the time for which idling costs as much as a shutdown and a boot. If those take 3 Wh
// and sleeping saves 60 W, it is 3 minutes.
func (n *Node) breakEven() time.Duration {
	hours := n.cycleWh() / float64(n.IdleWatts())
	return time.Duration(energy.Clamp(hours, 0, 24) * float64(time.Hour))
}

// Saving returns the watts that a node's state saves against its idling, which are negative
// while it shuts down or boots.
func (n *Node) Saving(now time.Time) energy.Watts {
	booting := n.State == apis.Waking && now.Sub(n.Since) < n.BootTime
	switch {
	case booting || n.State == apis.Stopping:
		return n.Machine.Curve[0] - n.Machine.Curve.At(0.5)
	case n.State == apis.Asleep:
		return n.IdleWatts()
	}
	return 0
}
