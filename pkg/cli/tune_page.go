package cli

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/simulate/tune"
)

func (o *tuneOutput) draw(p *page, source string) {
	p.linef("Tried %d sets of weights (%d distinct) for %s on %s. All figures are simulated.", o.Evaluations, o.Distinct, o.Profile, source)
	p.gap()
	plugins := slices.Sorted(maps.Keys(o.Start))
	p.table(text("PLUGIN", plugins, func(name string) string { return name }),
		figures("STARTING", plugins, func(name string) string { return fmt.Sprint(o.Start[name]) }),
		figures("TUNED", plugins, func(name string) string { return fmt.Sprint(o.Tuned[name]) }))
	p.gap()
	parts := []*tune.Part{&o.Tuning, &o.HeldOut}
	split := time.Duration(o.SplitSeconds * float64(time.Second)).Round(time.Second)
	names := map[*tune.Part]string{&o.Tuning: fmt.Sprint("tuning, to ", split), &o.HeldOut: "held out"}
	p.table(text("PART", parts, func(t *tune.Part) string { return names[t] }),
		figures("PODS", parts, func(t *tune.Part) string { return fmt.Sprint(t.Pods) }),
		figures("ENERGY\nSTARTING", parts, func(t *tune.Part) string { return fmt.Sprintf("%.3f kWh", t.Start.EnergyKWh) }),
		figures("ENERGY\nTUNED", parts, func(t *tune.Part) string { return fmt.Sprintf("%.3f kWh", t.Tuned.EnergyKWh) }),
		figures("MEAN WAIT\nSTARTING", parts, func(t *tune.Part) string { return fmt.Sprintf("%.1f s", t.Start.MeanWaitSeconds) }),
		figures("MEAN WAIT\nTUNED", parts, func(t *tune.Part) string { return fmt.Sprintf("%.1f s", t.Tuned.MeanWaitSeconds) }),
		figures("MEAN WAIT\nLIMIT", parts, func(t *tune.Part) string { return fmt.Sprintf("%.1f s", t.MaxWaitSeconds) }))
	p.gap()
	for _, t := range parts {
		if t.MinDeadlinesMet != nil {
			p.linef("Deadlines met (%s): %.2f%% starting, %.2f%% tuned, %.2f%% limit.", names[t], 100**t.Start.DeadlinesMet, 100**t.Tuned.DeadlinesMet, 100**t.MinDeadlinesMet)
		}
	}
	p.linef("%s", o.Verdict)
	if o.Adopted {
		p.linef("Wrote them to %s. To put it in the ConfigMap:", o.Out)
		p.WriteString("\n" + o.Command + "\n")
	} else {
		p.linef("Wrote the starting file to %s, unchanged.", o.Out)
	}
	p.notes(o.Notes)
}
