package fleet

import (
	"cmp"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/qps"
)

const cycleKey fwk.StateKey = "wattpack.io/cycle"

// A Cycle holds the facts of one scheduling cycle: the pod, the time and a telemetry snapshot. Every plugin
// judges every node by these same facts. Its fields are set when it is made, and are then only read.
type Cycle struct {
	Pod       *Pod
	Now       time.Time
	Telemetry *telemetry.Snapshot
	// PowerActive says that emptied nodes are really put to sleep.
	PowerActive bool
	// HasReserves says that some node may keep room for urgent pods, and that this cycle respects it.
	HasReserves bool
	// Class is the pod's class in the QPS model, or nil if there is no model.
	Class *qps.Class
	// Predictions is where QPSRegression notes what it predicted, by node name. It is an output,
	// which no plugin reads, and is nil unless CycleOptions gave one.
	Predictions map[string]qps.Prediction

	fleet    *Fleet
	state    fwk.CycleState
	revision uint64
	power    *powerFacts
}

// CycleOptions adapt a cycle for a caller that only asks where a pod would go. The zero value is
// the scheduler's own cycle.
type CycleOptions struct {
	// IgnoreReserves lets any pod into the room kept for urgent ones. It is for the power planner,
	// which is about to decide where that room will be.
	IgnoreReserves bool
	// Predictions, if not nil, becomes Cycle.Predictions. The caller must score one node at a time.
	Predictions map[string]qps.Prediction
}

// Clone implements fwk.StateData. A Cycle's facts never change, so copies share it.
func (c *Cycle) Clone() fwk.StateData { return c }

// Cycle returns the facts of a scheduling cycle. Whichever plugin asks first makes them,
// because users enable plugins without their PreScore.
func (f *Fleet) Cycle(state fwk.CycleState, pod *v1.Pod) *Cycle {
	if c := f.lastCycle.Load(); c != nil && c.state == state && c.Pod.pod == pod {
		return c
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if data, err := state.Read(cycleKey); err == nil && data.(*Cycle).Pod.pod == pod {
		return data.(*Cycle)
	}
	return f.newCycle(state, pod, CycleOptions{})
}

// StartCycle makes the facts of a cycle with options. It must be called before any plugin runs on state.
func (f *Fleet) StartCycle(state fwk.CycleState, pod *v1.Pod, options CycleOptions) *Cycle {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.newCycle(state, pod, options)
}

// newCycle makes a Cycle, and stores it where the plugins will find it. The caller holds f.mu.
func (f *Fleet) newCycle(state fwk.CycleState, pod *v1.Pod, options CycleOptions) *Cycle {
	published := f.telemetry.Load()
	c := &Cycle{
		Pod:         f.pod(pod),
		Now:         f.clock.Now(),
		Telemetry:   published.snapshot,
		revision:    published.revision,
		fleet:       f,
		state:       state,
		PowerActive: published.power.active,
		power:       &published.power,
		Predictions: options.Predictions,
	}
	if !options.IgnoreReserves {
		c.HasReserves = c.Now.Before(time.Unix(0, f.reservedUntil.Load()))
	}
	if model := f.model.Load(); model != nil {
		memory := cmp.Or(c.Pod.Settings.MemoryNeed, c.Pod.Requests.Memory)
		c.Class = model.Classify(c.Pod.Settings.Workload, memory/apis.GB)
	}
	state.Write(cycleKey, c)
	f.lastCycle.Store(c)
	return c
}

// Revision changes with the telemetry and the power settings, and so with every node's view.
func (c *Cycle) Revision() uint64 { return c.revision }

// Node returns the view of a node. Views are cached, and one is made anew only when the node, its
// pods or the telemetry have changed.
func (c *Cycle) Node(info fwk.NodeInfo) *Node {
	generation := info.GetGeneration()
	// The pods are counted too, because gang scheduling adds some without a new generation.
	hasSamePods := func(n *Node) bool {
		return n != nil && n.generation == generation && n.podCount == len(info.GetPods())
	}

	// 1. Most lookups find a current view by its generation.
	slot := c.fleet.generationSlot(generation)
	n := slot.Load()
	if hasSamePods(n) && n.revision == c.revision {
		return n
	}

	// 2. Another node may have taken that slot, so look by name.
	cached := c.fleet.entry(info.Node().Name)
	n = cached.view.Load()
	if hasSamePods(n) && n.revision == c.revision {
		slot.Store(n)
		return n
	}

	// 3. Make a new view. If only the telemetry has changed, the pods need not be read again.
	if hasSamePods(n) && n.powerEdits == c.power.edits && !n.dependsOnOwners {
		n = n.clone()
	} else {
		n = newNode(cached.traitsOf(info.Node()), info)
		n.notePower(c.power, info.GetPods())
	}
	n.noteTelemetry(c.Telemetry)
	n.revision = c.revision
	c.fleet.forget(cached.view.Swap(n))
	slot.Store(n)
	return n
}
