package power

import (
	"github.com/wattpack/wattpack/pkg/apis"
)

// This file undoes power management, for when power.mode is no longer Active.

// Recall plans the return of every node that is draining, asleep or Failed, at the pace of power.stagger.
func Recall(c *Cluster, reason string) (plan Plan) {
	for _, n := range c.Nodes {
		if n.Reserve != (apis.Reserve{}) {
			plan.Reserves = append(plan.Reserves, Reservation{Node: n})
		}
		switch n.State {
		case apis.Draining:
			plan.Actions = append(plan.Actions, Action{Verb: Release, Node: n, Reason: reason})
		case apis.Asleep:
			plan.Actions = append(plan.Actions, Action{Verb: Wake, Node: n, Reason: reason})
		case apis.Failed:
			if c.Now.Before(n.RetryAfter) {
				plan.Retries = append(plan.Retries, Action{Verb: Retry, Node: n, Reason: reason})
			}
		}
	}
	plan.stagger(c, func(_, _ Action) int { return 0 })
	return plan
}
