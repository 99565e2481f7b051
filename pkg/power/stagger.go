package power

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file keeps to power.stagger, so that machines which start together trip no breaker. A node
// that waits its turn stays Asleep: neither its wake time-out nor its measured boot time includes the wait.

// staggerWakes lets the nodes go first that pods wait for, the nearest deadline foremost.
func (r *round) staggerWakes() {
	r.plan.stagger(r.Cluster, func(a, b Action) int {
		first := r.byName[a.Node.Object.Name]
		second := r.byName[b.Node.Object.Name]
		firstHasPods := min(first.workloadPods, 1)
		secondHasPods := min(second.workloadPods, 1)
		return cmp.Or(cmp.Compare(first.slack, second.slack), cmp.Compare(secondHasPods, firstHasPods))
	})
}

// stagger moves the power-ons that must wait into Queued. Wakes go in the given order, and retries after them.
func (p *Plan) stagger(c *Cluster, order func(a, b Action) int) {
	if !c.Config.Stagger.Limits() {
		return
	}
	wakes := slices.DeleteFunc(slices.Clone(p.Actions), func(a Action) bool { return a.Verb != Wake })
	slices.SortStableFunc(wakes, order)
	powerOns := slices.Concat(wakes, p.Retries)
	allowed := max(c.Config.Stagger.Nodes-c.justSwitchedOn(), 0)
	if len(powerOns) <= allowed {
		return
	}
	p.Queued = powerOns[allowed:]
	queued := map[Action]bool{}
	for _, a := range p.Queued {
		queued[a] = true
	}
	p.Actions = slices.DeleteFunc(p.Actions, func(a Action) bool { return queued[a] })
	p.Retries = slices.DeleteFunc(p.Retries, func(a Action) bool { return queued[a] })
}

// justSwitchedOn counts the nodes that were switched on within the interval, and are not up yet.
// It goes by what is stored on them, so that a new leader keeps the pace.
func (c *Cluster) justSwitchedOn() (count int) {
	for _, n := range c.Nodes {
		var at time.Time
		switch {
		case n.State == apis.Waking:
			at = n.Since
		case n.State == apis.Failed && !c.Now.Before(n.RetryAfter):
			at = n.RetryAfter
		default:
			continue
		}
		// An earlier leader's clock may have been ahead.
		if c.Now.Sub(at).Abs() < c.Config.Stagger.Interval.Duration {
			count++
		}
	}
	return count
}
