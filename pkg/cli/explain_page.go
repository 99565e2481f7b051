package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/placement"
	"github.com/wattpack/wattpack/pkg/qps"
)

// wordBreak is where a plugin's name is folded, to keep its column narrow.
var wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)

func drawExplanation(p *page, e *live.Explanation, config live.File) {
	p.hang("Pod:      ", e.Pod)
	p.hang("Profile:  ", fmt.Sprintf("%s, from %s", e.Profile, config))
	if e.Class != "" {
		p.hang("Class:    ", e.Class)
	}
	if d := e.Deadline; d != nil {
		left := fmt.Sprint("in ", apis.Seconds(d.SlackSeconds))
		if d.SlackSeconds < 0 {
			left = fmt.Sprint(apis.Seconds(-d.SlackSeconds), " ago")
		}
		p.hang("Deadline: ", fmt.Sprintf("%s; its latest start is %s (%s)", d.Due.Format(time.RFC3339), d.LatestStart.Format(time.RFC3339), left))
	}
	if e.Held != nil {
		p.hang("Waits:    ", e.Held.String())
	}
	if e.CurrentNode != "" {
		p.hang("Now on:   ", e.CurrentNode+" (explained as if it were placed anew)")
	}
	fitting := slices.DeleteFunc(slices.Clone(e.Nodes), func(v placement.Verdict) bool { return !v.Fits })
	p.hang("Goes to:  ", outcome(e, fitting))
	if len(fitting) > 0 {
		p.gap()
		drawScores(p, e, fitting)
		drawPredictions(p, fitting)
	}
	if rejected := e.Nodes[len(fitting):]; len(rejected) > 0 {
		p.gap()
		p.table(
			text("  NODE", rejected, func(v placement.Verdict) string { return "  " + v.Node }),
			text("REJECTED BY", rejected, func(v placement.Verdict) string { return v.RejectedBy }),
			text("REASON", rejected, func(v placement.Verdict) string { return v.Reason }))
	}
	p.notes(e.Notes)
}

func outcome(e *live.Explanation, fitting []placement.Verdict) string {
	switch {
	case len(e.Nodes) == 0:
		return "no node: the cluster has none"
	case len(fitting) == 0:
		return "no node: it stays Pending, unless it can preempt other pods"
	case len(e.Best) == 1 && e.Best[0] != fitting[0].Node:
		return e.Best[0] + ", the best of the shortlist"
	case len(e.Best) > 1:
		return fmt.Sprintf("any of %s, which tie", live.Some(e.Best))
	case len(fitting) == 1:
		return e.Best[0] + ", the only node that fits"
	}
	return fmt.Sprintf("%s, ahead of %s by %d", e.Best[0], fitting[1].Node, fitting[0].Total-fitting[1].Total)
}

// drawScores gives a column to each plugin that tells the nodes apart, and lists the rest.
func drawScores(p *page, e *live.Explanation, fitting []placement.Verdict) {
	columns := []column{
		figures("TOTAL", fitting, func(v placement.Verdict) string { return fmt.Sprint(v.Total) }),
		figures("ADDED", fitting, func(v placement.Verdict) string { return addedWatts(v.AddedWatts, v.Curve) }),
		figures("COST", fitting, func(v placement.Verdict) string { return addedWatts(v.CostWatts, v.Curve) }),
	}
	pins := slices.ContainsFunc(fitting, func(v placement.Verdict) bool { return v.PinnedWatts > 0 })
	if pins {
		columns = append(columns, figures("PINS", fitting, func(v placement.Verdict) string { return addedWatts(v.PinnedWatts, v.Curve) }))
	}
	gpus := slices.ContainsFunc(fitting, func(v placement.Verdict) bool { return v.GPUs != nil })
	if gpus {
		columns = append(columns, gpuCostColumns(fitting)...)
	}
	var tied []string
	for _, plugin := range e.Plugins {
		if plugin.Tied {
			tied = append(tied, fmt.Sprintf("%s=%d", plugin.Name, fitting[0].Scores[plugin.Name]))
			continue
		}
		heading := fmt.Sprintf("%s\nx%d", wordBreak.ReplaceAllString(plugin.Name, "$1\n$2"), plugin.Weight)
		columns = append(columns, figures(heading, fitting, func(v placement.Verdict) string { return fmt.Sprint(v.Scores[plugin.Name]) }))
	}
	p.wideTable(text("  NODE", fitting, func(v placement.Verdict) string {
		if v.Total == fitting[0].Total {
			return "* " + v.Node
		}
		return "  " + v.Node
	}), columns...)
	p.gap()
	p.linef("Scores are weighted. ADDED is the modelled rise in draw; COST is the pod's share once the node has filled.")
	if pins {
		p.linef("PINS is the part of COST that pays for keeping the node from sleeping.")
	}
	if gpus {
		p.linef("IDLE GPUS is the part of COST that pays for GPUs which the pod leaves idle, strands or keeps awake.")
	}
	if slices.ContainsFunc(fitting, func(v placement.Verdict) bool { return v.Curve == energy.Guessed }) {
		p.linef("~ is a guess: the node has no power curve. Annotate it with %s=IDLE,HALF,FULL in watts.", apis.PowerCurveKey)
	}
	if len(tied) > 0 {
		p.hang("Tied on every node: ", strings.Join(tied, ", "))
	}
}

func gpuCostColumns(fitting []placement.Verdict) []column {
	cost := func(v placement.Verdict) string {
		if v.GPUs == nil {
			return "-"
		}
		return fmt.Sprintf("%.2f W", v.GPUs.CostWatts)
	}
	free := func(v placement.Verdict) string {
		if v.GPUs == nil {
			return "-"
		}
		return fmt.Sprintf("%.4g/%.4g", v.GPUs.Free, v.GPUs.Total)
	}
	return []column{figures("IDLE\nGPUS", fitting, cost), figures("FREE\nGPUS", fitting, free)}
}

func drawPredictions(p *page, fitting []placement.Verdict) {
	var nodes []string
	var predictions []qps.Prediction
	for _, v := range fitting {
		if v.Prediction != nil {
			nodes = append(nodes, v.Node)
			predictions = append(predictions, *v.Prediction)
		}
	}
	if len(nodes) == 0 {
		return
	}
	p.gap()
	p.wideTable(text("  NODE", nodes, func(node string) string { return "  " + node }), append(readingColumns(predictions),
		figures("PREDICTED\nQPS", predictions, func(p qps.Prediction) string { return rate(p.QPS) }))...)
}

func addedWatts(watts energy.Watts, curve energy.CurveSource) string {
	if curve == energy.Guessed {
		return fmt.Sprintf("~%.2f W", watts)
	}
	return fmt.Sprintf("%.2f W", watts)
}
