package power

import (
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// maxEffort bounds a round's questions to the framework about pending pods, at 1 each; the
// rest of a longer queue is housed in later rounds. A question costs 1 more for every
// nodesPerFiltering nodes that it filters and, as a spread or an affinity has the whole
// cluster's pods counted, for every nodesPerCounting nodes that there are.
const (
	maxEffort         = 1000
	nodesPerFiltering = 200
	nodesPerCounting  = 100
)

// housePending finds each pending pod a node that is up, is booting, or can be woken, and
// returns those that have one. A pod that would fit nowhere wakes nothing. A round that runs
// out of effort leaves such pods for the next to skip, so that they starve none behind them.
func (r *round) housePending() (housed []*Pod) {
	h := r.history
	pending := slices.DeleteFunc(slices.Clone(r.Pending), func(p *Pod) bool { return h.misfits[p.Object.UID] })
	var unhoused Amount
	for _, p := range pending {
		unhoused = unhoused.plus(p.requests)
	}
	known := len(h.misfits)
	if known == 0 {
		h.misfits = map[types.UID]bool{}
	}
	for _, p := range pending {
		if r.effort >= maxEffort {
			break
		}
		s := r.house(p, unhoused)
		if unhoused = unhoused.minus(p.requests); s == nil {
			h.misfits[p.Object.UID] = true
			continue
		}
		r.placement.Add(p.Object, s.Object.Name)
		s.add(p.requests)
		s.taken, housed = true, append(housed, p)
	}
	// A pass ends with the queue, or when it has no more misfits to get past.
	if r.effort < maxEffort || len(h.misfits) == known {
		clear(h.misfits)
	}
	return housed
}

// firstFit asks the framework, and charges the round for it.
func (r *round) firstFit(pod *v1.Pod, nodes iter.Seq[string]) *slot {
	r.effort++
	if a := pod.Spec.Affinity; len(pod.Spec.TopologySpreadConstraints) > 0 || a != nil && (a.PodAffinity != nil || a.PodAntiAffinity != nil) {
		r.effort += len(r.slots) / nodesPerCounting
	}
	filtered := 0
	fit := r.placement.FirstFit(pod, func(yield func(string) bool) {
		nodes(func(name string) bool { filtered++; return yield(name) })
	})
	r.effort += filtered / nodesPerFiltering
	return r.byName[fit]
}

// house prefers a wake to the reserve, and to a booting node that would come too late. If no
// wake helps, the pod takes either.
func (r *round) house(p *Pod, demand Amount) *slot {
	if p.expected { // it may stay so for hours, and must not keep on a node that could sleep
		if s := r.firstFit(p.Object, r.withRoom(p, func(s *slot) bool { return s.guests > 0 || s.Pin != "" })); s != nil {
			return s
		}
	}
	spare, slack := r.mustSpareReserve(p), r.slack(p, r.Now)
	suits := func(s *slot) bool {
		if s.up() {
			return !spare
		}
		return slack <= r.wakeTime || r.bootLeft(s) <= slack
	}
	if s := r.firstFit(p.Object, r.withRoom(p, suits)); s != nil {
		return s
	}
	if s := r.wakeFor(p, demand); s != nil || !spare && p.deadline.IsZero() {
		return s
	}
	return r.firstFit(p.Object, r.withRoom(p, func(s *slot) bool { return !suits(s) }))
}

// withRoom yields the open nodes that pass by arithmetic.
func (r *round) withRoom(p *Pod, among func(*slot) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range r.slots {
			if s.open && s.free.holds(p.requests) && among(s) && !yield(s.Object.Name) {
				return
			}
		}
	}
}
