package power

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
)

// This file tells whether a node's pods may be moved. Package mobility judges each pod by itself,
// and this adds what depends on the round: its workload's state, and the other nodes.

// mayDrain reports whether all of a node's pods may be moved at present.
func (r *round) mayDrain(node *candidate) bool {
	stays := func(p *Pod) bool { return p.leaving() || r.isPinned(p, node) }
	return !slices.ContainsFunc(node.pods, stays) && len(r.drainWaits(node)) == 0
}

// drainWaits returns every reason why pods of a node that can move may not do so at present.
func (r *round) drainWaits(node *candidate) (all guard.Blockers) {
	wait := func(message, fix string) {
		all = append(all, apis.Blocker{Reason: guard.Undrainable, Object: "Node " + node.Object.Name, Message: message, Fix: fix})
	}
	if why := r.whyNoDrain(); why != "" && node.workloadPods > 0 {
		wait(why, "wait, or change what that names")
	}
	if len(r.history.evictions)+len(node.pods) > r.Config.Drain.MaxMovesPerHour {
		wait("moving its pods would exceed power.drain.maxMovesPerHour", "wait, or raise power.drain.maxMovesPerHour")
	}
	for _, p := range node.pods {
		all = append(all, r.podWaits(p, node)...)
	}
	return all
}

func (r *round) podWaits(p *Pod, from *candidate) (all []apis.Blocker) {
	wait := func(message, fix string) {
		all = append(all, apis.Blocker{Reason: guard.Undrainable, Object: guard.PodObject(p.Object), Message: message, Fix: fix})
	}
	if p.leaving() {
		wait("a pod is ending", "wait for it to end")
		return all
	}
	if r.isPinned(p, from) {
		return nil
	}
	if r.Now.Sub(p.Workload.Newest) < r.Config.Drain.Cooldown.Duration {
		wait("a workload there is within power.drain.cooldown", "wait, or lower power.drain.cooldown")
	}
	if !p.Workload.fullyReady() {
		wait("the workload of pod "+p.String()+" is not fully Ready", p.facts.Kubectl("get", "pods"))
	}
	if p.Workload.Blocked {
		wait("a PodDisruptionBudget protects pod "+p.String(), p.facts.Kubectl("get", "poddisruptionbudgets"))
	}
	return all
}

// selectsOnly reports whether a pod's node selector and affinity allow it no node but its own. A
// drain finds that out by trying, so this serves only to name the pod.
func (r *round) selectsOnly(p *Pod, own *candidate) bool {
	if p.selection == "" || p.Workload == nil || p.leaving() {
		return false
	}
	return mobility.SelectsOnly(p.Object, own.Object.Name, func(yield func(*v1.Node) bool) {
		for _, node := range r.candidates {
			if !yield(node.Object) {
				return
			}
		}
	})
}

// isPinned reports whether the pod must never be evicted from its node.
func (r *round) isPinned(p *Pod, from *candidate) bool {
	if p.judge().Way == mobility.Never {
		return true
	}
	if len(p.Obstacles.all()) > 0 || len(p.Workload.Obstacles.all()) > 0 {
		return true
	}
	return r.mixedArch && r.mayChangeArch(p, from)
}
