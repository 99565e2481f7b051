package power

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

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

// bootLeft is how long a node would need from now to take pods.
func (r *round) bootLeft(s *slot) time.Duration {
	switch s.State {
	case apis.Asleep:
		return s.BootTime + wakeMargin
	case apis.Waking:
		return s.BootTime - r.Now.Sub(s.Since)
	}
	return 0
}

// wakeFor brings up the best node that the pod really fits.
func (r *round) wakeFor(p *Pod, demand Amount) *slot {
	candidates := r.sleepers(p.requests, demand, r.slack(p, r.Now))
	// A lenient pod tries them all in one pass, where opening each costs the framework a fresh start.
	lenient := leniently(p.Object)
	untried := func(yield func(string) bool) {
		for len(candidates) > 0 {
			name := candidates[0].Object.Name
			if candidates = candidates[1:]; !yield(name) {
				return
			}
		}
	}
	for len(candidates) > 0 {
		s := r.firstFit(lenient, untried)
		if s == nil {
			break
		}
		if len(lenient.Spec.TopologySpreadConstraints) == len(p.Object.Spec.TopologySpreadConstraints) || r.fitsOnceOpen(p, s) {
			why := " is waiting"
			if p.expected {
				why = " is expected"
			}
			r.bringUp(s, "pod "+p.String()+why)
			return s
		}
		if s.State == apis.Asleep { // a spread refused it, and would refuse the rest of its domain
			candidates = slices.DeleteFunc(candidates, func(o *slot) bool { return sameDomains(p.Object, s.Object, o.Object) })
		}
	}
	return nil
}

// fitsOnceOpen opens one node alone: opening more would change what a spread allows.
func (r *round) fitsOnceOpen(p *Pod, s *slot) bool {
	defer r.placement.Undo(r.placement.Mark())
	r.placement.SetNode(apis.AsIfAwake(s.Object))
	return r.firstFit(p.Object, slices.Values([]string{s.Object.Name})) != nil
}

// sameDomains leaves host names out: a node that sleeps has no pods to skew its own domain.
func sameDomains(pod *v1.Pod, a, b *v1.Node) bool {
	spreads := pod.Spec.TopologySpreadConstraints
	return len(spreads) > 0 && !slices.ContainsFunc(spreads, func(c v1.TopologySpreadConstraint) bool {
		return c.TopologyKey != v1.LabelHostname && a.Labels[c.TopologyKey] != b.Labels[c.TopologyKey]
	})
}

// leniently returns a pod that fits a sleeping node if the given one would once it woke. The
// converse holds too, unless it has lost a spread constraint.
func leniently(pod *v1.Pod) *v1.Pod {
	lenient := *pod
	lenient.Spec.Tolerations = slices.Clone(pod.Spec.Tolerations)
	for _, key := range apis.SleepTaintKeys() {
		lenient.Spec.Tolerations = append(lenient.Spec.Tolerations, v1.Toleration{Key: key, Operator: v1.TolerationOpExists})
	}
	// With those tolerations, a spread that honours taints would count every sleeping node.
	lenient.Spec.TopologySpreadConstraints = slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), func(c v1.TopologySpreadConstraint) bool {
		return c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == v1.NodeInclusionPolicyHonor
	})
	return &lenient
}

// lookahead is the growth, as a share of what runs now, that a wake allows for. Waking for
// the pods at hand alone picks a row of small, wasteful nodes.
const lookahead = 0.25

// sleepers returns the available nodes with room for a piece of the demand, cheapest first
// for each core of it that they can take. One that is still draining needs no boot. Those that
// would not be up within a time come last, quickest first.
func (r *round) sleepers(piece, demand Amount, within time.Duration) []*slot {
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
			watts := r.cost(s, cores)
			if r.reserve != (Amount{}) {
				watts += s.IdleWatts() // beside a reserve, room stands idle and does not fill
			}
			price[s] = float64(watts) / cores
		}
	}
	// Equal nodes take turns, which spreads the wear.
	slices.SortStableFunc(candidates, func(a, b *slot) int {
		return cmp.Or(cmp.Compare(max(r.bootLeft(a), within), max(r.bootLeft(b), within)), cmp.Compare(price[a], price[b]), a.Since.Compare(b.Since))
	})
	return candidates
}
