package power

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// SettleTime lets a pod that a scheduler was already binding show up, before power is cut.
const SettleTime = 5 * time.Second

// continueDrains takes the next step of each drain, after checking again all that began it.
func (r *round) continueDrains() {
	for _, s := range r.slots {
		if s.State != apis.Draining || s.taken {
			continue
		}
		staying := slices.DeleteFunc(slices.Clone(s.pods), (*Pod).leaving)
		if why := cmp.Or(s.Pin, r.NoSleep); why != "" {
			r.bringUp(s, why)
		} else if len(staying) > 0 && r.noDrain() != "" {
			r.bringUp(s, r.noDrain())
		} else if why := r.whyStuck(s); why != "" {
			r.open(s)
			r.act(Abort, s, "%s", why)
		} else if len(s.pods) == 0 && !r.awaitsReplacement(s) && r.Now.Sub(s.Since) >= SettleTime {
			r.act(Stop, s, "it is empty")
		} else {
			r.evict(s, staying)
		}
	}
}

func (r *round) noDrain() string {
	if !r.Config.Drain.Enabled {
		return "power.drain.enabled is false"
	}
	return r.NoDrain
}

// whyStuck also moves the node's pods on paper, so that later steps count on their room.
func (r *round) whyStuck(s *slot) string {
	progress := s.Since
	for _, e := range r.history.evictions {
		if e.node == s.Object.Name && e.at.After(progress) {
			progress = e.at
		}
	}
	if r.Now.Sub(progress) > r.Config.Drain.Timeout.Duration+SettleTime {
		return "the drain made no progress for power.drain.timeout"
	}
	if why := r.pinningPods(s); why != "" {
		return why
	}
	for _, p := range s.pods {
		if !p.leaving() && p.Object.CreationTimestamp.After(s.Since.Add(SettleTime)) {
			return "pod " + p.String() + " came there despite the taint, as its replacement would"
		}
	}
	undo := r.whatIf()
	if stranded := r.rehouse(s); stranded != nil {
		undo()
		return "pod " + stranded.String() + " no longer fits elsewhere"
	}
	return ""
}

// rehouse moves a closed node's pods to where the scheduler would put their replacements,
// largest first as they are evicted. It returns one that has nowhere to go, or nil.
func (r *round) rehouse(s *slot) *Pod {
	for _, p := range largestFirst(s.pods) {
		if p.leaving() {
			continue // its replacement exists already
		}
		r.placement.Remove(p.Object)
		to := r.byName[r.placement.Place(p.Object)]
		if to == nil || !to.open {
			return p
		}
		r.placement.Add(p.Object, to.Object.Name)
		to.add(p.requests)
	}
	return nil
}

func largestFirst(pods []*Pod) []*Pod {
	return slices.SortedStableFunc(slices.Values(pods), func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(b.requests.CPU, a.requests.CPU), cmp.Compare(b.requests.Memory, a.requests.Memory))
	})
}

// evict takes one pod of each workload that is whole. While a node boots it takes none,
// since their room may be there.
func (r *round) evict(s *slot, pods []*Pod) {
	if r.booting() {
		return
	}
	for _, p := range largestFirst(pods) {
		if w := p.Workload; w.whole() && !w.Blocked && !r.evicting(w) {
			r.plan.Actions = append(r.plan.Actions, Action{Evict, s.Node, p, "its node is being emptied to sleep"})
		}
	}
}

func (r *round) booting() bool {
	return slices.ContainsFunc(r.slots, func(s *slot) bool { return s.open && (s.State == apis.Waking || s.State == apis.Asleep) })
}

// evicting reports an eviction that the workload's count of Ready pods does not show yet.
func (r *round) evicting(w *Workload) bool {
	return slices.ContainsFunc(r.plan.Actions, func(a Action) bool { return a.Verb == Evict && a.Pod.Workload.Key == w.Key }) ||
		slices.ContainsFunc(r.history.evictions, func(e eviction) bool {
			from := r.byName[e.node]
			return e.workload == w.Key && from != nil && slices.ContainsFunc(from.pods, func(p *Pod) bool { return p.Object.UID == e.pod && !p.leaving() })
		})
}

// awaitsReplacement reports whether a workload that left the node is not whole again. Until
// it is, the node may be the only place where it works.
func (r *round) awaitsReplacement(s *slot) bool {
	left := map[string]bool{}
	for _, e := range r.history.evictions {
		if e.node == s.Object.Name && !e.at.Before(s.Since) {
			left[e.workload] = true
		}
	}
	// After a restart, any workload with a pod younger than the drain may be one that left.
	forgotten := s.Since.Before(r.history.began)
	short := func(p *Pod) bool {
		w := p.Workload
		return w != nil && !w.whole() && (left[w.Key] || forgotten && !w.Newest.Before(s.Since))
	}
	return (len(left) > 0 || forgotten) && (slices.ContainsFunc(r.Pending, short) ||
		slices.ContainsFunc(r.slots, func(s *slot) bool { return slices.ContainsFunc(s.pods, short) }))
}
