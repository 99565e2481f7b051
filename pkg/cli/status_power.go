package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

// drawPower shows each node's state with its reason, and the saving.
func drawPower(p *page, status live.Status) {
	report := status.Power
	if report == nil {
		if !slices.ContainsFunc(status.Nodes, func(n live.NodeStatus) bool { return n.State != apis.Awake }) {
			return
		}
		report = &apis.PowerReport{}
	}
	p.gap()
	var watts float64
	for _, n := range status.Nodes {
		its, state := report.Nodes[n.Name], string(n.State)
		why := cmp.Or(n.StateReason, its.Reason)
		if watts += its.SavingWatts; its.WouldSleep {
			state, why = "Awake, would sleep", its.CannotSleep
		}
		if why != "" {
			state += ": " + why
		}
		p.hang(plain(n.Name)+": ", state)
	}
	p.gap()
	since := report.Since.Format(time.DateOnly)
	switch report.Mode {
	case apis.Active:
		p.linef("Sleeping saves %.0f W now, and has saved %.3f kWh since %s (modelled, against those nodes idling).", watts, report.SavedKWh, since)
	case apis.Observe:
		p.linef("Observing only. Sleeping would save %.0f W now, and would have saved %.3f kWh since %s (modelled).", watts, report.WouldSaveKWh, since)
	}
	if report.Refusal != "" {
		p.linef("Active is refused: %s.", report.Refusal)
	}
}
