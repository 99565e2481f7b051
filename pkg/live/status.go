package live

import (
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A Status is each node's load and draw.
type Status struct {
	Nodes []NodeStatus `json:"nodes"`
	// Pods and Watts are the sums over the nodes.
	Pods  int      `json:"pods"`
	Watts float64  `json:"watts"`
	Notes []string `json:"notes"`
	// Power is the controller's report, if it has made one.
	Power *apis.PowerReport `json:"power,omitempty"`
}

// Load is the fractions of a node's CPU and memory that are taken, from 0 to 1. It is what
// fleet.Shares is to the scheduler, but for display: either figure may be unknown.
type Load struct {
	CPU    apis.Maybe `json:"cpu"`
	Memory apis.Maybe `json:"memory"`
}

// A NodeStatus is one node's load and draw.
type NodeStatus struct {
	Name  string          `json:"name"`
	Ready bool            `json:"ready"`
	State apis.PowerState `json:"state"`
	// StateReason is empty for a node that is Awake.
	StateReason string `json:"stateReason,omitempty"`
	// StateLost says that State cannot be believed, and the node may be off.
	StateLost bool `json:"stateLost,omitempty"`
	// HeldUntil is the end of the hold that keeps it on, if it has one.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	// DriverError is its power driver's last, until a call succeeds.
	DriverError string           `json:"driverError,omitempty"`
	Cordoned    bool             `json:"cordoned"`
	Pods        int              `json:"pods"`
	Requested   Load             `json:"requested"`
	Measured    Load             `json:"measured"`
	LoadSource  telemetry.Source `json:"loadSource,omitempty"`
	// Watts is a reading from WattsSource if there is one, or else Curve at the measured
	// or, failing that, the estimated CPU load. A node that is not Ready may be off, and is not modelled.
	Watts       apis.Maybe         `json:"watts"`
	WattsSource telemetry.Source   `json:"wattsSource,omitempty"`
	Curve       energy.CurveSource `json:"curve"`
	// GPUs is nil for a node without any.
	GPUs *GPUStatus `json:"gpus,omitempty"`
}

// Status sums up the state.
func (s *State) Status() Status {
	pods := telemetry.PodsByNode(s.Pods)
	status := Status{Nodes: []NodeStatus{}, Notes: append(append([]string{}, ignoredAnnotations(s.Nodes)...), s.Notes...)}
	for _, node := range s.Nodes {
		n := nodeStatus(node, pods[node.Name], s.Telemetry)
		status.Nodes = append(status.Nodes, n)
		status.Pods += n.Pods
		status.Watts += n.Watts.Or(0)
	}
	return status
}

func nodeStatus(node *v1.Node, pods []*v1.Pod, snapshot *telemetry.Snapshot) NodeStatus {
	sample := snapshot.Node(node.Name)
	draw := snapshot.Draw(node, pods)
	n := NodeStatus{
		Name: node.Name, Ready: apis.IsReady(node), Cordoned: node.Spec.Unschedulable, Pods: len(pods),
		Requested: requested(node, pods),
		Measured:  Load{sample.CPU, sample.Memory}, LoadSource: sample.Origins[telemetry.CPU].Source,
		Watts: draw.Watts, WattsSource: draw.Source, Curve: draw.Machine.Source,
		GPUs: GPUsOf(node, pods, snapshot, &draw),
	}
	power := apis.PowerStatusOf(node)
	n.State = power.State
	if n.State != apis.Awake {
		n.StateReason = power.Reason
	}
	n.DriverError = power.Error
	n.StateLost = apis.PowerStateLost(node, false)
	return n
}

// requested returns the shares of a node that its pods request. As in kubectl describe, a pod without requests
// counts for nothing.
func requested(node *v1.Node, pods []*v1.Pod) Load {
	var milliCPU, memory int64
	for _, pod := range pods {
		r := telemetry.PodResource(pod).Resource
		milliCPU = milliCPU + r.GetMilliCPU()
		memory = memory + r.GetMemory()
	}
	has := node.Status.Allocatable
	return Load{share(milliCPU, has.Cpu().MilliValue()), share(memory, has.Memory().Value())}
}

func share(part, whole int64) apis.Maybe {
	if whole <= 0 {
		return apis.Maybe{}
	}
	return apis.Known(float64(part) / float64(whole))
}
