package power

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
)

// This file sees a drain through, one step a round. search.go and sleep.go begin them.

// SettleTime lets a pod that a scheduler was already binding show up, before power is cut.
const SettleTime = 5 * time.Second

// continueDrains takes the next step of each drain, unless this round has released its node.
func (r *round) continueDrains() {
	for _, node := range r.candidates {
		if node.State == apis.Draining && !node.claimed {
			r.continueDrain(node)
		}
	}
}

// continueDrain checks again all that began a drain, and then evicts pods or stops the node.
func (r *round) continueDrain(node *candidate) {
	toEvict := slices.DeleteFunc(slices.Clone(node.pods), (*Pod).leaving)
	blockers := r.temporaryBlockers(node)

	// 1. Release the node if it may no longer sleep. Load that is only the trace of the pods
	// which have left is no reason to: step 4 waits for it to fade.
	if why := cmp.Or(node.Pin, r.NoSleep, blockers.Without(guard.LoadSettling).First()); why != "" {
		r.bringUp(node, why)
		return
	}
	if why := r.whyNoDrain(); why != "" && len(toEvict) > 0 {
		r.bringUp(node, why)
		return
	}

	// 2. Abort if the drain cannot end. A fault backs the node off for longer than churn does.
	if why := r.whyFailed(node); why != "" {
		r.abort(node, Action{Reason: why})
		return
	}
	if why := r.whyPodsPreventDrain(node); why != "" {
		r.abort(node, Action{Reason: why, Churn: true})
		return
	}

	// 3. Evict, and wait for the pods to be gone.
	if len(node.pods) > 0 {
		r.evict(node, toEvict)
		return
	}

	// 4. Stop, once the node is quiet and its pods run elsewhere.
	settled := r.Now.Sub(node.Since) >= SettleTime && len(blockers) == 0
	if settled && !r.awaitsReplacement(node) && !r.awaitsTrial(node) {
		r.act(Stop, node, "it is empty")
	}
}

// abort plans the end of a drain that failed. a gives the reason.
func (r *round) abort(node *candidate, a Action) {
	a.Verb = Abort
	a.Node = node.Node
	r.makeSchedulable(node)
	node.claimed = true
	r.plan.Actions = append(r.plan.Actions, a)
}

// whyNoDrain says why no pod may be evicted now, or returns "".
func (r *round) whyNoDrain() string {
	if !r.Config.Drain.Enabled {
		return "power.drain.enabled is false"
	}
	return r.NoDrain
}

// whyFailed names a fault that another try would meet again, or returns "".
func (r *round) whyFailed(node *candidate) string {
	progress := node.Since
	for _, e := range r.history.evictions {
		if e.node == node.Object.Name && e.at.After(progress) {
			progress = e.at
		}
	}
	if r.Now.Sub(progress) > r.Config.Drain.Timeout.Duration+SettleTime {
		return "the drain made no progress for power.drain.timeout"
	}
	left := r.workloadsThatLeft(node)
	for _, p := range node.pods {
		if node.cameDespiteTaint(p) && p.Workload != nil && left[p.Workload.Key] {
			return "pod " + p.String() + " came there despite the taint, as every replacement would"
		}
	}
	return ""
}

// whyPodsPreventDrain says how pods have changed since the drain began so that it cannot end, or returns
// "". It also moves the node's pods on paper, so that later steps count on their room.
func (r *round) whyPodsPreventDrain(node *candidate) string {
	if why := r.pinningPods(node); why != "" {
		return why
	}
	if i := slices.IndexFunc(node.pods, node.cameDespiteTaint); i >= 0 {
		return "pod " + node.pods[i].String() + " came there despite the taint, as its replacement would"
	}
	undo := r.whatIf()
	if unschedulable := r.reschedule(node); unschedulable != nil {
		undo()
		return "pod " + unschedulable.String() + " no longer fits elsewhere"
	}
	return ""
}

// cameDespiteTaint reports whether a pod was created after the drain began, and so tolerates its taint.
func (node *candidate) cameDespiteTaint(p *Pod) bool {
	return !p.leaving() && p.Object.CreationTimestamp.After(node.Since.Add(SettleTime))
}

// workloadsThatLeft returns the keys of the workloads that the node's present drain has evicted a pod of.
func (r *round) workloadsThatLeft(node *candidate) map[string]bool {
	left := map[string]bool{}
	for _, e := range r.history.evictions {
		if e.node == node.Object.Name && !e.at.Before(node.Since) {
			left[e.workload] = true
		}
	}
	return left
}

// reschedule moves a draining node's pods to where the scheduler would put their replacements,
// largest first as they are evicted. It returns one that has nowhere to go, or nil.
func (r *round) reschedule(node *candidate) *Pod {
	for _, p := range largestFirst(node.pods) {
		if p.leaving() && !p.awaitsSuccessor() {
			continue // its replacement exists already
		}
		if p.judge().Way != mobility.Overlap {
			r.placement.Remove(p.Object)
		}
		replacement := p.replacement()
		to := r.byName[r.placement.Place(replacement)]
		if to == nil || !to.schedulable || !r.takeIfMemoryAllows(to, p) {
			return p
		}
		replacement.UID += "/replacement" // the pod itself may still be there
		r.placement.Add(replacement, to.Object.Name)
	}
	return nil
}

func largestFirst(pods []*Pod) []*Pod {
	return slices.SortedStableFunc(slices.Values(pods), func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(b.requests.CPU, a.requests.CPU), cmp.Compare(b.requests.Memory, a.requests.Memory))
	})
}

// evict plans the evictions of this round: at most one pod of each workload, and only while all
// its replicas are Ready. While a node boots it plans none, since their room may be there.
func (r *round) evict(node *candidate, pods []*Pod) {
	if r.movesMustWait() || r.needsAwaitedDevices(pods) {
		return
	}
	for _, p := range largestFirst(pods) {
		if !p.Workload.fullyReady() || p.Workload.Blocked || r.evicting(p.Workload) {
			continue
		}
		r.plan.Actions = append(r.plan.Actions, Action{
			Verb: Evict, Node: node.Node, Pod: p, Reason: "its node is being emptied to sleep",
			Overlap: p.judge().Way == mobility.Overlap,
		})
	}
}

func (r *round) anyBooting() bool {
	return slices.ContainsFunc(r.candidates, (*candidate).isBooting)
}

// evicting reports whether a workload has an eviction that its count of Ready pods does not show yet:
// one planned in this round, or an earlier one whose pod still looks untouched in the cache.
func (r *round) evicting(w *Workload) bool {
	planned := func(a Action) bool { return a.Verb == Evict && a.Pod.Workload.Key == w.Key }
	unseen := func(e eviction) bool {
		from := r.byName[e.node]
		if e.workload != w.Key || from == nil {
			return false
		}
		// An earlier drain's pod may be there because its move was called off.
		if from.State != apis.Draining || e.at.Before(from.Since) {
			return false
		}
		return slices.ContainsFunc(from.pods, func(p *Pod) bool { return p.Object.UID == e.pod && !p.leaving() })
	}
	return slices.ContainsFunc(r.plan.Actions, planned) || slices.ContainsFunc(r.history.evictions, unseen)
}

// awaitsReplacement reports whether a workload that left the node is not fully Ready again. Until
// it is, the node may be the only place where it works.
func (r *round) awaitsReplacement(node *candidate) bool {
	left := r.workloadsThatLeft(node)
	// After a restart, any workload with a pod younger than the drain may be one that left.
	forgotten := node.Since.Before(r.history.began)
	if len(left) == 0 && !forgotten {
		return false
	}
	short := func(p *Pod) bool {
		w := p.Workload
		if w == nil || w.fullyReady() {
			return false
		}
		mayHaveLeft := forgotten && !w.Newest.Before(node.Since)
		return left[w.Key] || mayHaveLeft
	}
	return slices.ContainsFunc(r.Pending, short) ||
		slices.ContainsFunc(r.candidates, func(node *candidate) bool { return slices.ContainsFunc(node.pods, short) })
}
