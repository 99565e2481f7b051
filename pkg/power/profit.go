package power

import (
	"github.com/wattpack/wattpack/pkg/energy"
)

// This file prices one move, for the search in search.go.

// evaluate plays a move out on the candidates, for the caller to keep or undo, and prices it. One
// that fails has no profit. reschedule moves the pods, and returns one that has nowhere to go.
func (r *round) evaluate(from, with *candidate, reschedule func(*candidate) *Pod) move {
	m := move{from: from, with: with}
	wattsBefore, weighedBefore := r.totalDraw()
	extraGPUIdleBefore := r.extraGPUIdleDraw()

	// 1. Sum what it costs: a shutdown and a boot of each node, and the evictions.
	cost := from.carbon * (from.cycleWh() + float64(len(from.pods))*r.Config.Drain.MoveCostWh)
	if with != nil {
		r.makeSchedulable(with)
		cost += with.carbon * with.cycleWh()
	}

	// 2. Move the pods, and see that the headroom is still there.
	from.schedulable = false
	r.placement.SetNode(from.withSleepTaint())
	if unschedulable := reschedule(from); unschedulable != nil {
		m.whyNot = "its pods do not all fit elsewhere"
		return m
	}
	if short := r.firstShortfall(sleepShare); short.why != "" {
		m.whyNot = "it is needed for " + short.why
		return m
	}
	if with != nil && with.workloadPods == 0 {
		return m // no pod would go to the partner
	}

	// 3. Compare the cluster's draw with what it was.
	watts, weighed := r.totalDraw()
	m.watts = wattsBefore - watts
	saved := weighedBefore - weighed
	if from.heldGPUs > 0 {
		saved -= max(extraGPUIdleBefore-r.extraGPUIdleDraw(), 0)
	}
	m.profit = wattHours(saved, r.Config.Drain.Payback.Duration) - cost
	m.whyNot = "moving its pods would not repay itself within power.drain.payback"
	return m
}

// rescheduleByArithmetic stands in for reschedule: by CPU, memory, GPUs and the cost function alone.
func (r *round) rescheduleByArithmetic(from *candidate) *Pod {
	for _, p := range largestFirst(from.pods) {
		want := needOf(p, r.gpuResources)
		work := want
		work.CPU = max(work.CPU, 0.001)
		var best *candidate
		var least energy.Watts
		for _, node := range r.candidates {
			if !node.schedulable || !node.fits(want) || node.size.CPU <= 0 {
				continue
			}
			cost := r.cost(node, work)
			if best == nil || cost < least {
				best = node
				least = cost
			}
		}
		if best == nil {
			return p
		}
		best.take(p)
	}
	return nil
}

// draw returns a node's modelled watts. It leaves out what GPUs draw at work, which a move takes along.
func (r *round) draw(node *candidate) energy.Watts {
	if !node.staysUp() {
		return node.Machine.Standby
	}
	return node.Machine.Curve.At(r.load(node))
}

// totalDraw returns the real watts of all nodes, and those weighed by carbon.
func (r *round) totalDraw() (watts, weighed energy.Watts) {
	for _, node := range r.candidates {
		draw := r.draw(node)
		watts += draw
		weighed += node.weigh(draw)
	}
	return watts, weighed
}
