package power

import (
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// maxPreviewed bounds the drains that a preview puts to the framework.
const maxPreviewed = 8

// A Preview is where power management would settle if the cluster stayed as it is.
type Preview struct {
	// Sleepers gives, by name, the watts that each node's sleep would save.
	Sleepers map[string]energy.Watts
	// Reasons says why each of the others would stay awake.
	Reasons map[string]string
	// Blockers lists all that would keep each of those awake.
	Blockers map[string][]apis.Blocker
}

// Foresee is the dry run of mode Observe: it returns which nodes would sleep. It plans as Decide
// does, but as though every wait were over, and without swaps. It leaves placement changed, for the
// caller to undo.
func Foresee(c Cluster, history *History, placement Placement) Preview {
	config := *c.Config
	config.Reserve.Percentile = 0 // only Active keeps one
	config.IdleFactor = 0
	config.MinOnTime = apis.For(0)
	config.Drain.Cooldown = apis.For(0)
	c.Config = &config
	c.Explain = true
	history.swapPartner = ""
	r := newRound(&c, history, placement)
	for _, node := range r.candidates {
		withoutTrial := *node.Node
		withoutTrial.Unproven = false
		node.Node = &withoutTrial
	}

	// 1. Count the pending pods and the runs on their nodes. A preview wakes nothing.
	placed := r.placePending()
	history.observe(&c, placed, r.gpuResources)
	r.placeRuns()
	r.plan.Actions = nil

	// 2. The empty nodes would sleep.
	r.explainAwake()
	r.sleepEmpty()
	preview := Preview{Sleepers: map[string]energy.Watts{}, Reasons: r.plan.Reasons, Blockers: r.plan.Blockers}
	for _, a := range r.plan.Actions {
		preview.Sleepers[a.Node.Object.Name] = a.Node.IdleWatts()
	}

	// 3. So would those whose pods fit elsewhere.
	estimates := r.rankMoves(r.drainable(), nil)
	for _, estimate := range estimates[:min(len(estimates), maxPreviewed)] {
		from := estimate.from
		if from.workloadPods != len(from.pods) {
			from.whyNotDrained = "it would take in the pods of another node"
			continue
		}
		if m, pays := r.confirm(estimate); pays {
			preview.Sleepers[from.Object.Name] = m.watts
		}
	}

	// 4. Explain the others again, with what the search has found.
	for _, node := range r.candidates {
		if _, sleeps := preview.Sleepers[node.Object.Name]; sleeps {
			delete(preview.Reasons, node.Object.Name)
		} else if node.State == apis.Awake && node.workloadPods > 0 {
			r.explain(node)
		}
	}
	return preview
}
