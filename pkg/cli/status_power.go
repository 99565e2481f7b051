package cli

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

// drawPower shows each node's state with its reason, and the saving.
func drawPower(p *page, status live.Status) {
	report := status.Power
	if report == nil {
		if !slices.ContainsFunc(status.Nodes, func(n live.NodeStatus) bool { return n.State != apis.Awake || n.StateLost || n.DriverError != "" }) {
			return
		}
		report = &apis.PowerReport{}
	}
	p.gap()
	var watts float64
	for _, n := range status.Nodes {
		watts += report.Nodes[n.Name].SavingWatts
		state := powerState(n, report.Nodes[n.Name])
		p.hang(plain(n.Name)+": ", state)
		drawBlockers(p, report.Blockers[n.Name], report.BlockersOmitted[n.Name], state)
		errs := report.Errors[n.Name]
		if len(errs) == 0 && n.DriverError != "" {
			errs = []string{n.DriverError}
		}
		for _, text := range errs {
			p.hang("  Error: ", text)
		}
	}
	p.gap()
	since := report.Since.Format(time.DateOnly)
	switch report.Mode {
	case apis.Active:
		savedKWh := report.SavedKWh
		if math.Abs(savedKWh) < 0.0005 {
			savedKWh = 0 // not "-0.000", when the first boot has cost more than has been saved
		}
		p.linef("Sleeping saves %.0f W now, and has saved %.3f kWh since %s (modelled, against those nodes idling).", watts, savedKWh, since)
	case apis.Observe:
		p.linef("Observing only. Sleeping would save %.0f W now, and would have saved %.3f kWh since %s (modelled).", watts, report.WouldSaveKWh, since)
	}
	if report.Refusal != "" {
		p.linef("Active is refused: %s.", report.Refusal)
	}
	for _, problem := range report.Problems {
		p.hang("The controller has a problem: ", problem)
	}
	for _, warning := range report.Warnings {
		p.hang("Warning: ", warning)
	}
}

func powerState(n live.NodeStatus, reported apis.NodeReport) string {
	state := string(n.State)
	why := cmp.Or(n.StateReason, reported.Reason)
	switch {
	case n.StateLost:
		return "its power state is lost, and it may be off; run 'wattpack wake " + n.Name + "'"
	case reported.WouldSleep:
		state = "Awake, would sleep"
		why = reported.CannotSleep
	}
	if why == "" {
		return state
	}
	return state + ": " + why
}
