package power

import (
	"math"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// This file is the planner's working copy of a node, on which a round tries its decisions out.

// A candidate is a node as it will be once this round's decisions have played out.
type candidate struct {
	*Node
	*nodeHistory
	room
	// pods are its workload pods as the round began.
	pods []*Pod
	// freeWhenEmpty is its room beside the pods that go down with it.
	freeWhenEmpty Amount
	// keptOn says that it stays up even when empty, for a Pin or for an open window that names it.
	keptOn bool
	// carbon is what its watts are weighed by; see weighSupplies.
	carbon float64
	// claimed says that this round has acted on it, or counts on it for a pending pod. Later steps
	// then neither begin nor continue a drain of it.
	claimed bool
	// slack is how long the most urgent pending pod that it has been given can still wait.
	slack time.Duration
	// awaitedRun names a run that it is kept up for, and promised is what the pods of all such runs request.
	awaitedRun string
	promised   Amount
}

// room is the part of a candidate that changes as pods are moved on paper. whatIf saves and restores it.
type room struct {
	// schedulable says that it takes pods, now or once it has booted.
	schedulable bool
	free        Amount
	heldGPUs    float64
	// workloadPods counts the pods other than DaemonSet and static ones, with those planned onto it.
	workloadPods int
	// movedIn are the pods that drains would bring.
	movedIn []*Pod
}

// addCandidate fills a candidate in from a Node and its pods, and adds it to the round. A node that is
// anyBooting counts as schedulable already, so that a pod which waits for it wakes no other.
func (r *round) addCandidate(node *candidate, n *Node) {
	*node = candidate{Node: n, nodeHistory: r.history.node(n.Object.Name), room: room{free: n.size}}
	node.freeWhenEmpty = n.size
	node.slack = math.MaxInt64
	node.keptOn = r.WhyKeptOn(n) != ""
	for _, p := range n.Pods {
		node.free = node.free.minus(p.requests)
		node.heldGPUs += n.gpusHeldBy(p)
		if n.goesDownWith(p) {
			node.freeWhenEmpty = node.freeWhenEmpty.minus(p.requests)
		} else {
			node.pods = append(node.pods, p)
		}
	}
	node.workloadPods = len(node.pods)
	r.noteGPUs(n)

	switch {
	case n.State == apis.Awake:
		node.schedulable = apis.IsReady(n.Object)
	case n.State == apis.Waking && !n.Unreachable:
		r.makeSchedulable(node)
	}
	if n.Unproven && n.State != apis.Awake {
		// One that may be off already has the trial, ahead of one that only drains.
		if r.onTrial == nil || n.State.IsDown() {
			r.onTrial = node
		}
	}
	if n.Object.Labels[v1.LabelArchStable] != r.Nodes[0].Object.Labels[v1.LabelArchStable] {
		r.mixedArch = true
	}
	r.candidates = append(r.candidates, node)
	r.byName[n.Object.Name] = node
}

// makeSchedulable counts on a node from here on, as it will be once it is back.
func (r *round) makeSchedulable(node *candidate) {
	node.schedulable = true
	r.placement.SetNode(apis.AsIfAwake(node.Object))
}

// take counts a pod on the node, with its GPUs.
func (node *candidate) take(p *Pod) {
	node.free = node.free.minus(p.requests)
	node.workloadPods++
	node.heldGPUs += node.gpusHeldBy(p)
}

// whatIf returns a function that restores every candidate, and the placement, to as they are now.
func (r *round) whatIf() (undo func()) {
	mark := r.placement.Mark()
	rooms := make([]room, len(r.candidates))
	for i, node := range r.candidates {
		rooms[i] = node.room
	}
	return func() {
		r.placement.Undo(mark)
		for i, node := range r.candidates {
			node.room = rooms[i]
		}
	}
}

// load returns the share of a node's CPU that is in use. It estimates that from requests, which can
// be moved about on paper as measurements cannot.
func (r *round) load(node *candidate) float64 {
	return r.Telemetry.CPURatio * energy.Clamp(1-node.free.CPU/node.size.CPU, 0, 1)
}

// cost is the scheduler's own cost function for more work on a node, weighed by carbon.
func (r *round) cost(node *candidate, work need) energy.Watts {
	ratio := r.Telemetry.CPURatio
	step := energy.Step{
		Load:        r.load(node),
		Added:       ratio * work.CPU / node.size.CPU,
		Reach:       ratio,
		FromStandby: node.workloadPods == 0 && !node.keptOn,
		GPUs:        node.gpuStep(work),
	}
	return node.weigh(node.Machine.Cost(step))
}

// canBringUp reports whether the node is draining or asleep, and can be brought back.
func (node *candidate) canBringUp() bool {
	if node.schedulable {
		return false // this round has brought it back already, or it never left
	}
	wakeable := node.State == apis.Asleep && !node.Unreachable
	return wakeable || node.State == apis.Draining
}

// canReturn reports whether a node that takes no pods could be made to, now or once it has stopped.
// One that is Awake and Ready is out of use only on paper.
func (node *candidate) canReturn() bool {
	if node.State == apis.Awake {
		return apis.IsReady(node.Object)
	}
	return node.State != apis.Failed && !node.Unreachable
}

// isBooting reports whether the round counts on a node that is not up yet.
func (node *candidate) isBooting() bool {
	notUp := node.State == apis.Waking || node.State == apis.Asleep
	return node.schedulable && notUp
}

// staysUp reports whether a node will go on drawing power. An empty node that may sleep counts as
// asleep, which it soon would be.
func (node *candidate) staysUp() bool {
	wanted := node.workloadPods > 0 || node.keptOn
	return node.schedulable && wanted
}

// isUp reports whether a schedulable node needs no boot.
func (node *candidate) isUp() bool { return node.State == apis.Awake || node.State == apis.Draining }
