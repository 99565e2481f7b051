package report

import (
	"fmt"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate"
)

// BoundNote says what the bound is, for whoever shows it.
const BoundNote = "The bound is the least energy with divisible pods, free moves and instant switching. It assumes that nodes labelled " +
	apis.MaySleepKey + "=true sleep whenever they are not needed."

// none stands in a cell that has no figure.
const none = "-"

// A Column is one figure, written for each profile.
type Column struct {
	Heading string
	Cells   []string
}

// Summary returns the figures that compare results, less those that none of them has.
func Summary(results []*simulate.Result) (columns []Column) {
	type result = *simulate.Result
	add := func(heading string, cell func(result) string) {
		c := Column{Heading: heading}
		for _, r := range results {
			c.Cells = append(c.Cells, cell(r))
		}
		if slices.ContainsFunc(c.Cells, func(cell string) bool { return cell != none && cell != "0" }) {
			columns = append(columns, c)
		}
	}
	add("Energy", func(r result) string { return figure(r.EnergyKWh) + " kWh" })
	add("Saving", func(r result) string { return optional(saving(results[0], r), "%.1f%%", 100) })
	add("CO2e", func(r result) string {
		if r.CO2eKg == nil {
			return none
		}
		return figure(*r.CO2eKg) + " kg"
	})
	add("Bound", func(r result) string { return figure(r.BoundKWh) + " kWh" })
	add("Mean wait", func(r result) string { return fmt.Sprintf("%.1f s", r.MeanWaitSeconds) })
	add("p99 wait", func(r result) string { return fmt.Sprintf("%.1f s", r.P99WaitSeconds) })
	add("Awake nodes", func(r result) string { return fmt.Sprintf("%.1f", r.MeanAwakeNodes) })
	add("Busy nodes", func(r result) string { return fmt.Sprintf("%.1f", r.MeanBusyNodes) })
	add("Moves", func(r result) string { return fmt.Sprint(r.Moves) })
	add("Wakes", func(r result) string { return fmt.Sprint(r.Wakes) })
	add("Deadlines met", func(r result) string { return optional(r.DeadlinesMet, "%.2f%%", 100) })
	add("Unplaced pods", func(r result) string { return fmt.Sprint(len(r.Unplaced)) })
	return columns
}

// saving returns the share of base's energy that r does without, or nil if there is nothing to compare.
func saving(base, r *simulate.Result) *float64 {
	if r == base || base.EnergyKWh == 0 {
		return nil
	}
	return new(1 - r.EnergyKWh/base.EnergyKWh)
}

func optional(value *float64, format string, scale float64) string {
	if value == nil {
		return none
	}
	return fmt.Sprintf(format, *value*scale)
}

// figure writes a number with enough digits to compare a board's hour as well as a rack's month.
func figure(v float64) string {
	switch {
	case v >= 100:
		return fmt.Sprintf("%.1f", v)
	case v >= 1:
		return fmt.Sprintf("%.2f", v)
	}
	return fmt.Sprintf("%.4f", v)
}

// Span writes seconds in the unit that suits them, as in "3.0 days".
func Span(seconds float64) string {
	u := unitFor(seconds)
	return fmt.Sprintf("%.1f %s", seconds/u.seconds, u.name)
}

type timeUnit struct {
	name, symbol string
	seconds      float64
}

func unitFor(seconds float64) timeUnit {
	for _, u := range []timeUnit{{"days", "d", 86400}, {"hours", "h", 3600}, {"minutes", "min", 60}} {
		if seconds >= 2*u.seconds {
			return u
		}
	}
	return timeUnit{"seconds", "s", 1}
}
