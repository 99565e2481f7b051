package power

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// This file brings nodes back: it decides which must return, and picks the cheapest for a pod.

// wakeRequired brings back the nodes that must be up although no pending pod asks for them.
func (r *round) wakeRequired() {
	for _, node := range r.candidates {
		if node.State == apis.Failed && node.workloadPods > 0 {
			r.retry(node, node.pods[0])
			continue
		}
		if why := r.whyRequired(node); why != "" && node.canBringUp() {
			r.bringUp(node, why)
		}
	}
}

// whyRequired says why a node must be up whatever the pending pods need, or returns "".
func (r *round) whyRequired(node *candidate) string {
	summons := cmp.Or(guard.Hold(node.Object, r.Now).First(), node.Summons)
	switch {
	case summons != "":
		return summons
	case node.State != apis.Asleep:
		return ""
	case node.workloadPods > 0:
		return "pod " + node.pods[0].String() + " was bound to it"
	case r.Now.Sub(node.Since) >= r.Config.MaxOffTime.Duration:
		return "it has slept for power.maxOffTime"
	}
	return ""
}

// bringUp plans a node's return, and counts on its room from here on. A node that is draining is
// released, and one that is asleep is woken.
func (r *round) bringUp(node *candidate, reason string) {
	verb := Wake
	if node.State == apis.Draining {
		verb = Release
	}
	r.makeSchedulable(node)
	r.act(verb, node, "%s", reason)
}

func (r *round) bringUpFor(p *Pod, node *candidate) {
	why := " is waiting"
	if p.expected {
		why = " is expected"
	}
	r.bringUp(node, "pod "+p.String()+why)
}

// retryFailedFor has the Failed nodes tried again that a pod with nowhere else to go would fit.
// They are not counted on, so the pod stays pending in the plan.
func (r *round) retryFailedFor(p *Pod) {
	for _, node := range r.candidates {
		backedOff := node.State == apis.Failed && r.Now.Before(node.RetryAfter)
		if backedOff && !node.claimed && node.free.holds(p.requests) && r.fitsOnceAwake(p, node) {
			r.retry(node, p)
		}
	}
}

// retry ends the back-off of a Failed node, because a pod needs it.
func (r *round) retry(node *candidate, p *Pod) {
	if r.Now.Before(node.RetryAfter) {
		node.claimed = true
		r.plan.Retries = append(r.plan.Retries, Action{Verb: Retry, Node: node.Node, Reason: "pod " + p.String() + " needs it"})
	}
}

// bootLeft is how long a node would need from now to take pods.
func (r *round) bootLeft(node *candidate) time.Duration {
	switch node.State {
	case apis.Asleep:
		return node.BootTime + wakeMargin
	case apis.Waking:
		return node.BootTime - r.Now.Sub(node.Since)
	}
	return 0
}

// wakeFor brings up the cheapest node that the scheduling framework allows a pod, or returns nil.
// demand is the requests of this pod and of those queued behind it, which the node may take too.
func (r *round) wakeFor(p *Pod, demand Amount) *candidate {
	choices := r.wakeChoices(needOf(p, r.gpuResources), demand, r.slack(p, r.Now))
	// Sleeping nodes are tainted. A copy of the pod that tolerates those taints tries them all in
	// one pass, where untainting each in turn would cost the framework a fresh start every time.
	tolerant, exact := withWakeTolerations(p.Object, choices)
	untried := func(yield func(string) bool) {
		for len(choices) > 0 {
			name := choices[0].Object.Name
			choices = choices[1:]
			if !yield(name) {
				return
			}
		}
	}
	for len(choices) > 0 {
		node := r.firstFit(tolerant, untried)
		if node == nil {
			break
		}
		if exact || r.fitsOnceAwake(p, node) {
			r.bringUpFor(p, node)
			return node
		}
		// Unless a taint of its own refused it, a spread did, and would refuse the rest of its domain.
		if node.State == apis.Asleep && node.untainted {
			choices = slices.DeleteFunc(choices, func(o *candidate) bool { return sameDomains(p.Object, node.Object, o.Object) })
		}
	}
	return nil
}

// fitsOnceAwake asks the framework whether a pod would fit a node if that alone came back. Waking
// others with it would change what a topology spread allows.
func (r *round) fitsOnceAwake(p *Pod, node *candidate) bool {
	defer r.placement.Undo(r.placement.Mark())
	r.placement.SetNode(apis.AsIfAwake(node.Object))
	return r.firstFit(p.Object, slices.Values([]string{node.Object.Name})) != nil
}

// sameDomains reports whether a pod has topology spread constraints, and two nodes are in the same
// domain for each. Host names are left out: a node that sleeps has no pods to skew its own domain.
func sameDomains(pod *v1.Pod, a, b *v1.Node) bool {
	spreads := pod.Spec.TopologySpreadConstraints
	return len(spreads) > 0 && !slices.ContainsFunc(spreads, func(c v1.TopologySpreadConstraint) bool {
		return c.TopologyKey != v1.LabelHostname && a.Labels[c.TopologyKey] != b.Labels[c.TopologyKey]
	})
}

// withWakeTolerations returns a pod that fits any of the sleeping nodes that the given one would
// fit once it woke. exact says that it fits no others.
func withWakeTolerations(pod *v1.Pod, nodes []*candidate) (_ *v1.Pod, exact bool) {
	keys := apis.SleepTaintKeys()
	common := len(keys)
	for _, node := range nodes {
		for _, key := range node.startupTaints {
			if !slices.Contains(keys, key) {
				keys = append(keys, key) // on another node the same key may be there to stay
			}
		}
	}
	tolerant := *pod
	tolerant.Spec.Tolerations = slices.Clone(pod.Spec.Tolerations)
	for _, key := range keys {
		tolerant.Spec.Tolerations = append(tolerant.Spec.Tolerations, v1.Toleration{Key: key, Operator: v1.TolerationOpExists})
	}
	// With those tolerations, a spread that honours taints would count every sleeping node.
	tolerant.Spec.TopologySpreadConstraints = slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), func(c v1.TopologySpreadConstraint) bool {
		return c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == v1.NodeInclusionPolicyHonor
	})
	toleratesStartupTaints := len(keys) > common
	droppedSpreads := len(tolerant.Spec.TopologySpreadConstraints) < len(pod.Spec.TopologySpreadConstraints)
	return &tolerant, !toleratesStartupTaints && !droppedSpreads
}

// lookahead is the growth, as a share of what runs now, that a wake allows for. Waking for
// the pods at hand alone picks a row of small, wasteful nodes.
const lookahead = 0.25

// wakeChoices returns the nodes that can be brought back and have room for a pod, the best first.
//
// The best costs the fewest watts for each core of the demand that it can take. One that is still
// draining is free. Those that would not be up within the given time come last, quickest first.
func (r *round) wakeChoices(pod need, demand Amount, within time.Duration) []*candidate {
	for _, node := range r.candidates {
		demand.CPU += lookahead * (node.size.CPU - node.free.CPU)
	}
	var choices []*candidate
	price := map[*candidate]float64{}
	for _, node := range r.candidates {
		if !node.canBringUp() || !node.fits(pod) {
			continue
		}
		choices = append(choices, node)
		if node.State == apis.Asleep {
			price[node] = r.wattsPerCoreIfWoken(node, pod, demand)
		}
	}
	slices.SortStableFunc(choices, func(a, b *candidate) int {
		return cmp.Or(
			cmp.Compare(max(r.bootLeft(a), within), max(r.bootLeft(b), within)),
			cmp.Compare(price[a], price[b]),
			a.Since.Compare(b.Since), // equal nodes take turns, which spreads the wear
		)
	})
	return choices
}

// wattsPerCoreIfWoken prices a sleeping node by as much of the demand as it can take.
func (r *round) wattsPerCoreIfWoken(node *candidate, pod need, demand Amount) float64 {
	work := pod
	// A pod with GPUs is priced alone. To allow for more would break up the largest nodes first.
	if pod.gpus == 0 {
		work.Amount = Amount{CPU: min(demand.CPU, node.free.CPU)}
	}
	work.CPU = max(work.CPU, 0.001)
	watts := r.cost(node, work)
	if r.reserve != (Amount{}) {
		// The cost function spreads a node's idle watts over the pods that will fill it. Room
		// that is kept for a reserve stays empty, so they are charged in full.
		watts += node.weigh(node.Machine.PinCharge(energy.Step{Pinned: 1, GPUs: node.gpuStep(work)}))
	}
	return float64(watts) / work.CPU
}
