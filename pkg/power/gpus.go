package power

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// This file counts GPUs. It knows only the resources of nodes whose GPU watts are given or learned.
// Any other device is left to the scheduling framework.

// A need is what one pod asks of one node.
type need struct {
	Amount
	// gpus is how much it requests of gpuResource, which is empty for a pod without GPUs.
	gpuResource v1.ResourceName
	gpus        float64
}

// share returns a part of the need. GPUs come only whole, so it keeps them all.
func (n need) share(part float64) need {
	n.Amount = n.times(part)
	return n
}

// noteGPUs takes in a node's kinds of GPU.
func (r *round) noteGPUs(n *Node) {
	gpus := &n.Machine.GPUs
	if gpus.Units <= 0 {
		return
	}
	if len(r.gpuResources) == 0 || gpus.Idle < r.leastCardIdle {
		r.leastCardIdle = gpus.Idle
	}
	for _, name := range slices.Sorted(maps.Keys(n.Object.Status.Allocatable)) {
		if apis.GPUWorth(name, gpus.Resource) > 0 && !slices.Contains(r.gpuResources, name) {
			r.gpuResources = append(r.gpuResources, name)
		}
	}
}

// needOf returns a pod's requests, with those for the first of some GPU resources that it names.
func needOf(p *Pod, gpuResources []v1.ResourceName) need {
	for _, name := range gpuResources {
		if units := p.deviceRequests()[name]; units > 0 {
			return need{Amount: p.requests, gpuResource: name, gpus: float64(units)}
		}
	}
	return need{Amount: p.requests}
}

// gpusHeldBy returns how many of the node's GPUs a pod would hold.
func (n *Node) gpusHeldBy(p *Pod) float64 {
	return apis.CountGPUs(p.deviceRequests(), n.settings.GPUs.Resource)
}

// gpusFor returns how many of them a need is worth.
func (n *Node) gpusFor(want need) float64 {
	return want.gpus * apis.GPUWorth(want.gpuResource, n.settings.GPUs.Resource)
}

// hasGPUsFor reports whether the node could meet a need for GPUs, while pods hold so many.
func (n *Node) hasGPUsFor(want need, held float64) bool {
	if want.gpus == 0 {
		return true
	}
	if has := n.Object.Status.Allocatable[want.gpuResource]; want.gpus > has.AsApproximateFloat64() {
		return false
	}
	// Its pods are not counted in another vendor's resource, which it has only if the annotation is missing.
	added := n.gpusFor(want)
	const rounding = 1e-9
	return added == 0 || held+added <= n.settings.GPUs.Units+rounding
}

// fits reports whether the node has room for a pod now, by arithmetic.
func (node *candidate) fits(want need) bool {
	return node.free.holds(want.Amount) && node.hasGPUsFor(want, node.heldGPUs)
}

// fitsWhenEmpty reports whether it would without its workload pods.
func (node *candidate) fitsWhenEmpty(want need) bool {
	return node.freeWhenEmpty.holds(want.Amount) && node.hasGPUsFor(want, 0)
}

// gpuStep describes a pod's arrival on the node's GPUs to the cost function.
func (node *candidate) gpuStep(want need) energy.GPUStep {
	if node.Machine.GPUs.Units <= 0 {
		return energy.GPUStep{}
	}
	room := func(free Amount) float64 {
		return energy.RoomOf(free.CPU/node.size.CPU, free.Memory/node.size.Memory)
	}
	return energy.GPUStep{
		Held: node.heldGPUs, Added: node.gpusFor(want),
		Room: room(node.free), RoomAfter: room(node.free.minus(want.Amount)),
		CanSleep: !node.keptOn,
	}
}

// idleWaste returns the watts by which empty nodes are ranked for sleep, the highest first.
//
// Where the headroom keeps GPUs up, nodes with those are ranked as if their cards were alike. By their
// own draw, the one left awake for new pods would be the most frugal, which is the slowest model.
func (r *round) idleWaste(node *candidate) energy.Watts {
	keptFor := func(pod need) bool { return node.gpusFor(pod) > 0 }
	if slices.ContainsFunc(r.history.headroomPods, keptFor) {
		return node.weigh(node.Machine.ReferenceIdleWatts())
	}
	return node.weigh(node.IdleWatts())
}

// extraGPUIdleDraw returns the part of totalDraw's weighed watts that comes from some cards idling
// higher than the cluster's most frugal. Saving that is no reason to move a pod to a slower model.
func (r *round) extraGPUIdleDraw() (weighed energy.Watts) {
	for _, node := range r.candidates {
		if gpus := &node.Machine.GPUs; gpus.Units > 0 && node.staysUp() {
			weighed += node.weigh(energy.Watts(gpus.Cards) * (gpus.Idle - r.leastCardIdle))
		}
	}
	return weighed
}
