package power

import (
	"cmp"
	"iter"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
)

// maxPending bounds a round's work. The rest of a longer queue is housed in later rounds.
const maxPending = 1000

// answerSummonses brings back the nodes that are wanted for their own sake.
func (r *round) answerSummonses() {
	for _, s := range r.slots {
		switch {
		case !s.available():
		case s.Summons != "":
			r.bringUp(s, s.Summons)
		case s.State != apis.Asleep:
		case s.guests > 0:
			r.bringUp(s, "pod "+s.pods[0].String()+" was bound to it")
		case r.Now.Sub(s.Since) >= r.Config.MaxOffTime.Duration:
			r.bringUp(s, "it has slept for power.maxOffTime")
		}
	}
}

// available reports whether the node is closed by us, and can be opened by us.
func (s *slot) available() bool {
	return !s.open && (s.State == apis.Draining || s.State == apis.Asleep && !s.Unreachable)
}

func (r *round) bringUp(s *slot, reason string) {
	verb := Wake
	if s.State == apis.Draining {
		verb = Release
	}
	r.open(s)
	r.act(verb, s, "%s", reason)
}

// housePending finds each pending pod a node that is up, is booting, or can be woken. A pod
// that would fit nowhere wakes nothing.
func (r *round) housePending() {
	pending := r.Pending[:min(len(r.Pending), maxPending)]
	var unhoused Amount
	for _, p := range pending {
		unhoused = unhoused.plus(p.requests)
	}
	for _, p := range pending {
		s := r.byName[r.placement.FirstFit(p.Object, r.withRoom(p))]
		if s == nil {
			s = r.wakeFor(p, unhoused)
		}
		if unhoused = unhoused.minus(p.requests); s != nil {
			r.placement.Add(p.Object, s.Object.Name)
			s.add(p.requests)
			s.taken = true
		}
	}
}

// withRoom yields the open nodes that pass by arithmetic.
func (r *round) withRoom(p *Pod) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range r.slots {
			if s.open && s.free.holds(p.requests) && !yield(s.Object.Name) {
				return
			}
		}
	}
}

// wakeFor brings up the best node that the pod really fits.
func (r *round) wakeFor(p *Pod, demand Amount) *slot {
	candidates := r.sleepers(p.requests, demand)
	if len(candidates) == 0 {
		return nil
	}
	// One at a time: opening them all would change what a spread constraint allows.
	for _, s := range candidates {
		mark := r.placement.Mark()
		r.placement.SetNode(apis.AsIfAwake(s.Object))
		fits := r.placement.FirstFit(p.Object, slices.Values([]string{s.Object.Name})) != ""
		if r.placement.Undo(mark); fits {
			r.bringUp(s, "pod "+p.String()+" is waiting")
			return s
		}
	}
	return nil
}

// lookahead is the growth, as a share of what runs now, that a wake allows for. Waking for
// the pods at hand alone picks a row of small, wasteful nodes.
const lookahead = 0.25

// sleepers returns the available nodes with room for a piece of the demand, cheapest first
// for each core of it that they can take. One that is still draining needs no boot.
func (r *round) sleepers(piece, demand Amount) []*slot {
	for _, s := range r.slots {
		demand.CPU += lookahead * (s.size.CPU - s.free.CPU)
	}
	var candidates []*slot
	price := map[*slot]float64{}
	for _, s := range r.slots {
		if !s.available() || !s.free.holds(piece) {
			continue
		}
		candidates = append(candidates, s)
		if s.State == apis.Asleep {
			cores := max(min(demand.CPU, s.free.CPU), 0.001)
			price[s] = float64(r.cost(s, cores)) / cores
		}
	}
	// Equal nodes take turns, which spreads the wear.
	slices.SortStableFunc(candidates, func(a, b *slot) int { return cmp.Or(cmp.Compare(price[a], price[b]), a.Since.Compare(b.Since)) })
	return candidates
}
