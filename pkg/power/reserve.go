package power

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// ReserveLife is how long a published reserve holds. It is renewed half-way.
const ReserveLife = 2 * time.Minute

func reserved(r apis.Reserve) Amount { return Amount{float64(r.MilliCPU) / 1000, float64(r.Memory)} }

// spare returns the room on the open nodes, or only on those that are up already.
func (r *round) spare(upOnly bool) (sum Amount) {
	for _, s := range r.slots {
		if s.general && s.open && (!upOnly || s.up()) {
			sum = sum.plus(r.usable(s))
		}
	}
	return sum
}

// lacksReserve reports whether the open nodes are short of a share of it, and a closed one would help.
func (r *round) lacksReserve(share float64) bool {
	return r.reserve != (Amount{}) && !r.spare(false).holds(r.reserve.times(share)) &&
		slices.ContainsFunc(r.slots, func(s *slot) bool { return s.general && !s.open && s.size.holds(r.history.urgency.piece) })
}

// usable is a node's free room in whole pods of the size that urgent ones have had.
func (r *round) usable(s *slot) Amount {
	piece := r.history.urgency.piece
	if !s.free.holds(piece) {
		return Amount{}
	}
	if piece.CPU > 0 {
		return Amount{piece.CPU * math.Floor(s.free.CPU/piece.CPU+1e-6), s.free.Memory}
	}
	return s.free
}

// up reports whether an open node needs no boot.
func (s *slot) up() bool { return s.State == apis.Awake || s.State == apis.Draining }

// mustSpareReserve reports whether a pod is to be kept off the nodes that are up, because it
// can wait and they have no room beside the reserve.
func (r *round) mustSpareReserve(p *Pod) bool {
	if r.reserve == (Amount{}) || p.priority() > r.history.urgency.priority || !r.Now.Before(r.terms().OpensTo(p.Object)) {
		return false
	}
	return !r.spare(true).minus(r.reserve).atLeast(Amount{}).holds(p.requests)
}

// terms returns a reserve of no size.
func (r *round) terms() apis.Reserve {
	return apis.Reserve{
		Priority: r.history.urgency.priority, WakeSeconds: r.wakeTime.Seconds(), StartUpSeconds: r.history.StartUp().Seconds(),
		Expires: r.Now.Add(ReserveLife),
	}
}

// spreadReserve lays the reserve over the roomiest nodes that are up. It comes last in a round,
// so that it leaves the pending pods the room that they were given.
func (r *round) spreadReserve() {
	want := map[*slot]Amount{}
	if r.reserve != (Amount{}) && slices.ContainsFunc(r.slots, func(s *slot) bool { return s.available() || s.open && !s.up() }) {
		left := r.reserve
		holders := slices.DeleteFunc(slices.Clone(r.slots), func(s *slot) bool { return !s.general || !s.open || !s.up() })
		slices.SortStableFunc(holders, func(a, b *slot) int { return cmp.Compare(b.free.CPU, a.free.CPU) })
		for _, s := range holders {
			want[s] = left.atMost(r.usable(s)).atLeast(Amount{})
			left = left.minus(want[s])
		}
	}
	for _, s := range r.slots {
		if next, changed := r.nextReserve(s.Reserve, want[s]); changed {
			r.plan.Reserves = append(r.plan.Reserves, Reservation{s.Node, next})
		}
	}
}

func (r *round) nextReserve(now apis.Reserve, want Amount) (next apis.Reserve, changed bool) {
	cpu, memory := int64(math.Round(1000*want.CPU)), int64(want.Memory)
	if cpu > 0 || memory > 0 {
		next = r.terms()
		next.MilliCPU, next.Memory = cpu, memory
	}
	if next.Expires.Sub(now.Expires) < ReserveLife/2 && !next.Expires.IsZero() {
		now.Expires = next.Expires
	}
	return next, next != now
}
