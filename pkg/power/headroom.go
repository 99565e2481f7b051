package power

import (
	"math"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A node sleeps only if all the headroom remains, and wakes once under wakeShare of it does.
// The gap keeps one pod's coming and going from cycling a node.
const (
	sleepShare = 1.0
	wakeShare  = 0.8
)

// A shortfall is room that the open nodes lack. Its zero value is none.
type shortfall struct {
	why string
	// piece must fit on one node, and total over all.
	piece, total Amount
}

// shortOf compares the open nodes with a share of the headroom.
func (r *round) shortOf(share float64) shortfall {
	var nodes int
	var free, requested Amount
	typical := r.history.typical.times(share)
	// Room that no closed node could supply is no reason to open one. That is judged by the
	// whole pod at either share, or a node just too small would sleep and wake by turns.
	var fits, couldFit bool
	for _, s := range r.slots {
		if !s.general {
			continue
		}
		couldFit = couldFit || !s.open && s.size.holds(r.history.typical)
		if s.open {
			nodes++
			free, requested = free.plus(s.free), requested.plus(s.size.minus(s.free))
			fits = fits || s.free.holds(typical)
		}
	}
	switch want := requested.times(share * r.Config.Headroom.Percent / 100); {
	case nodes < r.Config.MinAwakeNodes:
		return shortfall{why: "power.minAwakeNodes"}
	case !fits && couldFit:
		return shortfall{"power.headroom.podPercentile", typical, typical}
	case r.lacksReserve(share):
		return shortfall{"power.reserve", r.history.urgency.piece, r.reserve.minus(r.spare(false))}
	case !free.holds(want):
		return shortfall{"power.headroom.percent", Amount{}, want.minus(free)}
	}
	return shortfall{}
}

// keepHeadroom brings up nodes until nothing is short.
func (r *round) keepHeadroom() {
	for {
		short := r.shortOf(wakeShare)
		if short.why == "" {
			return
		}
		candidates := slices.DeleteFunc(r.sleepers(short.piece, short.total, math.MaxInt64), func(s *slot) bool {
			return !s.general || s.State == apis.Asleep && r.Now.Sub(s.Since) < r.Config.MinOffTime.Duration
		})
		if len(candidates) == 0 {
			return
		}
		r.bringUp(candidates[0], "it is needed for "+short.why)
	}
}
