package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wattpack/wattpack/internal/adopt"
	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

func (r *adoptReport) draw(p *page) {
	r.drawPlans(p)
	p.gap()
	r.drawOutcome(p)
}

// drawPlans shows each namespace's workloads and the warnings, which the user needs in order to answer the
// questions.
func (r *adoptReport) drawPlans(p *page) {
	for i, plan := range r.Namespaces {
		if i > 0 {
			p.gap()
		}
		drawPlan(p, plan)
	}
	p.gap()
	for _, warning := range r.Warnings {
		p.hang("Warning: ", warning)
	}
}

func drawPlan(p *page, plan *adopt.Plan) {
	if plan.Profile == "" {
		p.linef("Namespace %s: its pods may be moved, and keep their scheduler.", plan.Namespace)
	} else {
		p.linef("Namespace %s: its pods may be moved, and new ones get the profile %s.", plan.Namespace, plan.Profile)
	}
	all := plan.Workloads
	if len(all) == 0 {
		p.linef("It has no workloads yet.")
		return
	}
	p.gap()
	p.table(
		text("WORKLOAD", all, func(w adopt.Workload) string { return w.Name }),
		figures("PODS", all, func(w adopt.Workload) string { return fmt.Sprint(w.Replicas) }),
		text("MOVES", all, howItMoves),
		text("COST OR CAUSE", all, costOrCause))

	staying := slices.DeleteFunc(slices.Clone(all), func(w adopt.Workload) bool { return len(w.Pins) == 0 || w.Consent == adopt.Needed })
	if len(staying) > 0 {
		p.gap()
		p.linef("These keep their node awake, which is harmless if it stays on anyway. To free them:")
	}
	for _, w := range staying {
		var fixes []string
		for _, pin := range w.Pins {
			if !slices.Contains(fixes, pin.Fix) {
				fixes = append(fixes, pin.Fix)
				p.pasteable("  "+plain(w.Name)+": ", pin.Fix)
			}
		}
	}
}

func howItMoves(w adopt.Workload) string {
	switch w.Consent {
	case adopt.Needed:
		return "if you consent"
	case adopt.Refused:
		return "no: kept"
	}
	return map[mobility.Way]string{
		mobility.WithNode: "stops with its node",
		mobility.Evict:    "one at a time",
		mobility.Overlap:  "without a gap",
		mobility.Restart:  "with a gap",
		mobility.Never:    "never",
	}[w.Way]
}

func costOrCause(w adopt.Workload) string {
	if w.Consent != "" {
		return strings.Join(w.Costs, "; ")
	}
	var causes []string
	for _, pin := range w.Pins {
		causes = append(causes, pin.Cause)
	}
	return strings.Join(causes, "; ")
}

// warningsOf returns what adoption itself puts at risk, whatever the answers.
func warningsOf(plans []*adopt.Plan) []string {
	warnings := []string{"A moved pod is a new pod: files that a container wrote outside its volumes are lost. To keep a workload " +
		"where it is, annotate it " + apis.DoNotDisruptKey + "=true."}
	for _, plan := range plans {
		var sharing []string
		for _, w := range plan.Workloads {
			if w.MayShareNode {
				sharing = append(sharing, w.Name)
			}
		}
		if len(sharing) > 0 {
			warnings = append(warnings, fmt.Sprintf("In %s, the replicas of %s may come to share a node, and then fail together. "+
				"A required podAntiAffinity, or a topologySpreadConstraint with DoNotSchedule, keeps them apart.", plan.Namespace, strings.Join(sharing, ", ")))
		}
	}
	return warnings
}

func (r *adoptReport) drawOutcome(p *page) {
	done := "Adopted"
	if r.DryRun {
		done = "Would adopt"
	}
	for _, plan := range r.Namespaces {
		p.linef("%s %s: %s.", done, plan.Namespace, tally(plan.Workloads))
	}
	p.notes(r.Notes)
	p.gap()
	if len(r.Needs) == 0 {
		p.linef("'wattpack status' shows when a node sleeps, or what keeps it awake.")
		return
	}
	p.linef("Before a node sleeps:")
	for _, need := range r.Needs {
		p.hang("  ", need.Message)
		p.pasteable("    Fix: ", need.Fix)
	}
}

// tally counts the workloads that can move and those that cannot. It leaves out DaemonSets, which neither move nor
// keep a node awake.
func tally(workloads []adopt.Workload) string {
	var moving, open, staying int
	for _, w := range workloads {
		switch {
		case w.Way == mobility.WithNode:
		case w.Consent == adopt.Needed:
			open++
		case w.Way == mobility.Never:
			staying++
		default:
			moving++
		}
	}
	counts := live.Count(moving, "workload") + " can move"
	if open > 0 {
		counts += fmt.Sprintf(", %d more with consent", open)
	}
	if staying > 0 {
		counts += fmt.Sprintf(", and %d cannot", staying)
	}
	return counts
}

// undoReport is what --undo took back or, in a dry run, would.
type undoReport struct {
	DryRun     bool            `json:"dryRun"`
	Namespaces []adopt.Undoing `json:"namespaces"`
}

func (r undoReport) draw(p *page) {
	removed := "removed"
	if r.DryRun {
		removed = "would remove"
	}
	for _, u := range r.Namespaces {
		if len(u.Removed) == 0 {
			p.linef("%s: there is nothing of this command's to take back.", u.Namespace)
		} else {
			p.linef("%s: %s %s.", u.Namespace, removed, strings.Join(u.Removed, ", "))
		}
		for _, left := range u.Left {
			p.hang("  ", left.Key+" stays, because something else set it.")
			p.pasteable("    To remove it: ", left.Fix)
		}
	}
	if slices.ContainsFunc(r.Namespaces, func(u adopt.Undoing) bool { return slices.Contains(u.Removed, apis.AdoptKey) }) {
		p.linef("Running pods stay where they are. New ones go to the scheduler that they name.")
	}
}
