package fleet

import (
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// Basis selects what counts as a node's load.
type Basis string

// The bases of load.
const (
	// Requested is the share that pods have requested.
	Requested Basis = "Requested"
	// Measured is the share in use, or its estimate from requests where that is unknown.
	Measured Basis = "Measured"
)

// LoadAfter returns the node's load with the pod on it, each share within 0 to 1.
func (c *Cycle) LoadAfter(n *Node, basis Basis) Shares {
	load, added := c.load(n, basis)
	return Shares{energy.Clamp(load.CPU+added.CPU, 0, 1), energy.Clamp(load.Memory+added.Memory, 0, 1)}
}

// Cost returns what the cost function charges for the pod on the node, in watts that carbon may weigh.
func (c *Cycle) Cost(n *Node, basis Basis, carbon bool) float64 {
	cost := float64(n.Machine.Cost(c.Step(n, basis)))
	if carbon {
		cost *= n.CarbonFactor
	}
	return cost
}

// Step describes the pod's arrival on the node to the cost function.
func (c *Cycle) Step(n *Node, basis Basis) energy.Step {
	load, added := c.load(n, basis)
	room := 1 - n.Requested.CPU
	if basis == Measured {
		room *= c.Telemetry.CPURatio
	}
	step := energy.Step{
		Load:  load.CPU,
		Added: added.CPU,
		Reach: load.CPU + room,
	}
	if n.CanSleep {
		step.FromStandby = n.Empty && !n.inWindow(c.Now)
		// A keepAwake window does not waive this charge, because the pod may outlast the window.
		step.Pinned = n.pins.Forced(c.Pod.Stay, c.Now)
	}
	if n.Machine.GPUs.Units > 0 {
		step.GPUs = c.gpuStep(n)
	}
	return step
}

// gpuStep describes the pod's arrival on the node's GPUs. It goes by requests under any basis,
// because they decide whether a later pod fits.
func (c *Cycle) gpuStep(n *Node) energy.GPUStep {
	added := n.SharesOf(c.Pod.Requests)
	return energy.GPUStep{
		Held:      n.HeldGPUs,
		Added:     apis.CountGPUs(c.Pod.Extended, n.Machine.GPUs.Resource),
		Room:      energy.RoomOf(1-n.Requested.CPU, 1-n.Requested.Memory),
		RoomAfter: energy.RoomOf(1-(n.Requested.CPU+added.CPU), 1-(n.Requested.Memory+added.Memory)),
		CanSleep:  n.CanSleep,
	}
}

// load returns the node's load under a basis, and what the pod would add to it.
func (c *Cycle) load(n *Node, basis Basis) (load, added Shares) {
	added = n.SharesOf(c.Pod.Requests)
	if basis == Measured {
		return n.Measured, Shares{added.CPU * c.Telemetry.CPURatio, added.Memory * c.Telemetry.MemoryRatio}
	}
	return n.Requested, added
}
