package power

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
)

// This file has nodes up for the windows of power.keepAwake.

const (
	// punctualMargin allows for the time between two rounds, and for a boot that is slower than the last.
	punctualMargin = 45 * time.Second
	// maxShortestSleep keeps a long minOffTime from holding a node up between one day's window and the next.
	maxShortestSleep = time.Hour
)

// wakeLead is how long before it is wanted a node is woken.
func (n *Node) wakeLead() time.Duration { return n.BootTime + punctualMargin }

// shortestSleep is the least time off that is worth a stop and a wake.
func (c *Cluster) shortestSleep(n *Node) time.Duration {
	return min(max(c.Config.MinOffTime.Duration, n.breakEven()), maxShortestSleep)
}

// sleepLead is how long before its window a node no longer stops: the slowest stop, the shortest
// sleep, and a wake.
func (r *round) sleepLead(node *candidate) time.Duration {
	return silenceBeforeCut(&r.Config.Timeouts) + r.shortestSleep(node.Node) + node.wakeLead()
}

// WhyKeptOn says why a node would now stay up even if it were empty, or returns "".
func (c *Cluster) WhyKeptOn(n *Node) string {
	return cmp.Or(n.Pin, guard.KeptAwake(c.Config, n.Object.Name, c.Now, 0).First())
}

// windowLead is how long before a window that wants a node the planner acts on that.
func (r *round) windowLead(node *candidate) time.Duration {
	switch {
	case node.State == apis.Asleep:
		return node.wakeLead()
	case node.State == apis.Awake && len(node.pods) > 0:
		return r.sleepLead(node) + r.Config.Drain.Timeout.Duration
	}
	return r.sleepLead(node)
}

// windowBlockers returns the blocker of a node that a window names, from its lead on.
func (r *round) windowBlockers(node *candidate) guard.Blockers {
	if len(r.Config.KeepAwake) == 0 {
		return nil
	}
	return guard.KeptAwake(r.Config, node.Object.Name, r.Now, r.windowLead(node))
}

// countWithin returns the largest count of the windows that are open, or open within a time.
func (r *round) countWithin(lead time.Duration) (count int) {
	for i := range r.Config.KeepAwake {
		if w := &r.Config.KeepAwake[i]; w.Count > count && w.OpenWithin(r.Now, lead) {
			count = w.Count
		}
	}
	return count
}

// countToKeep returns the number of nodes below which no drain or sleep may begin.
func (r *round) countToKeep() int {
	if len(r.Config.KeepAwake) == 0 {
		return 0
	}
	var lead time.Duration
	for _, node := range r.candidates {
		if node.Pin == "" {
			lead = max(lead, r.windowLead(node))
		}
	}
	return r.countWithin(lead)
}

// wakeForWindows brings back the nodes that a window names, and then the cheapest that make up a count.
func (r *round) wakeForWindows() {
	if len(r.Config.KeepAwake) == 0 {
		return
	}
	up := 0
	for _, node := range r.candidates {
		if why := r.windowBlockers(node).First(); why != "" && node.canBringUp() {
			r.bringUp(node, why)
		}
		if node.schedulable && node.untainted {
			up++
		}
	}
	if up >= r.keptCount {
		return
	}
	choices := slices.DeleteFunc(r.wakeChoices(need{}, Amount{}, math.MaxInt64), func(node *candidate) bool { return !node.untainted })
	// Each is woken its own boot time ahead of the window. A cheaper node whose time has yet to come
	// still counts towards the window, so that a dearer, slower one is not woken in its place.
	for ahead, node := range choices[:min(len(choices), r.keptCount-up)] {
		if up+ahead < r.countWithin(r.windowLead(node)) {
			r.bringUp(node, "it is needed for power.keepAwake")
		}
	}
}
