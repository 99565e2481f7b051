package simulate

import (
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/power"
)

// A node is a simulated machine, with its Node object and its pods.
type node struct {
	object      *v1.Node
	index       int
	machine     energy.Machine
	settings    apis.NodeSettings
	allocatable resources
	maxPods     int64
	gpus        int64
	// unschedulable says that it is cordoned or tainted. No pod of a trace tolerates that.
	unschedulable bool

	// hardware is what the machine is doing, and status what the controller has made of that.
	hardware hardware
	status   apis.PowerStatus
	// answers are its driver's, since it entered its present state.
	answers driverAnswers

	// view is the planner's. Its Pods are in the order of pods.
	view *power.Node
	pods []*pod
	use  use
	// metered is the time up to which its energy is accounted for.
	metered time.Duration
}

// newNode starts a node awake and Ready, whatever its state when the file was saved.
//
// A replay is of a cluster that has settled, so trial wakes, which it pays for once, are left out
// unless a node's stored state says that it has yet to pass one.
func newNode(object *v1.Node, index int) *node {
	object = object.DeepCopy()
	object.Spec.Taints = slices.DeleteFunc(object.Spec.Taints, func(t v1.Taint) bool {
		return strings.HasPrefix(t.Key, "node.kubernetes.io/") || strings.HasPrefix(t.Key, "wattpack.io/")
	})
	delete(object.Annotations, apis.ReserveKey)
	_, stored := object.Annotations[apis.PowerStatusKey]
	status := apis.PowerStatus{State: apis.Awake, Proven: !stored || apis.PowerStatusOf(object).Proven}
	delete(object.Annotations, apis.PowerStatusKey)
	setNodeStatus(object, v1.ConditionTrue, 0, epoch)
	renameGPUs(object)
	has := object.Status.Allocatable
	n := &node{
		object:      object,
		index:       index,
		status:      status,
		machine:     energy.ForNode(object),
		allocatable: resources{has.Cpu().MilliValue(), has.Memory().Value()},
		maxPods:     has.Pods().Value(),
	}
	n.unschedulable = object.Spec.Unschedulable || slices.ContainsFunc(object.Spec.Taints, func(t v1.Taint) bool {
		return t.Effect != v1.TaintEffectPreferNoSchedule
	})
	n.view = power.NewNode(object)
	n.view.SetStatus(status, epoch)
	n.hardware.bootTime = n.view.BootTime
	n.settings, _ = apis.ReadNode(object)
	n.gpus = int64(n.settings.GPUs.Units)
	return n
}

// canEverFit reports whether a pod could be scheduled on the node, were that awake and empty.
func (n *node) canEverFit(u use) bool {
	return !n.unschedulable && n.isLargeEnough(u)
}

// isLargeEnough reports whether u is within what the node can allocate.
func (n *node) isLargeEnough(u use) bool {
	return u.requested.fitsIn(n.allocatable) && u.pods <= n.maxPods && u.gpus <= n.gpus
}

// load is the share of its CPU that is really used.
func (n *node) load() float64 { return share(n.use.used.milliCPU, n.allocatable.milliCPU) }

func share(part, whole int64) float64 { return energy.Clamp(float64(part)/float64(whole), 0, 1) }

// watts returns what the machine really draws now. A boot and a shutdown draw as half load does.
func (n *node) watts() energy.Watts {
	switch n.hardware.phase {
	case off:
		return n.machine.Standby
	case shuttingDown, booting:
		return n.machine.Curve.At(0.5)
	}
	return n.machine.Curve.At(n.load()) + n.machine.GPUs.WorkWatts(n.use.busyGPUs())
}
