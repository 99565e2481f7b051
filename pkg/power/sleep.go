package power

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// sleepEmpty drains the empty nodes that have idled long enough, the most wasteful first, for as
// long as the headroom remains. A later round stops them.
func (r *round) sleepEmpty() {
	idle := r.idleLongEnough()
	slices.SortStableFunc(idle, func(a, b *candidate) int { return cmp.Compare(r.idleWaste(b), r.idleWaste(a)) })

	// A node that boots may never arrive, so its room does not count until this function returns.
	for _, node := range r.candidates {
		if node.State == apis.Waking && node.schedulable && !node.awaitsOnlyDevices() {
			node.schedulable = false
			defer func() { node.schedulable = true }()
		}
	}
	for _, node := range idle {
		if r.awaitsTrial(node) { // one may have begun in this loop
			r.setReason(node, r.whyAwake(node))
			continue
		}
		// Take it away on paper, and put it back if the others then lack room.
		node.schedulable = false
		if short := r.firstShortfall(sleepShare); short.why != "" {
			node.schedulable = true
			r.setReason(node, "it is needed for "+short.why)
			continue
		}
		r.placement.SetNode(node.withSleepTaint())
		r.act(Drain, node, "it is empty, and sleeping saves %.0f W", node.IdleWatts())
	}
}

// idleLongEnough returns the empty nodes that have no blocker, and have idled for power.idleFactor
// times their break-even time. It notes the reason of those that must wait.
func (r *round) idleLongEnough() (idle []*candidate) {
	for _, node := range r.candidates {
		if node.State != apis.Awake || node.workloadPods > 0 || r.whyAwake(node) != "" {
			continue
		}
		wait := time.Duration(r.Config.IdleFactor * float64(node.breakEven()))
		switch {
		case node.Object.Name == r.history.swapPartner:
			r.setReason(node, "it was woken to replace a more wasteful node")
		case r.Now.Sub(node.emptySince) < wait:
			r.setReason(node, "it is empty, and sleeps once it has idled past its break-even time")
		default:
			idle = append(idle, node)
		}
	}
	return idle
}
