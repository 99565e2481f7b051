// Package report compares simulated profiles, as a table's columns and as one HTML page
// that needs no network and runs no script.
package report

import (
	_ "embed" // for the page's template
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"

	"github.com/wattpack/wattpack/pkg/chart"
	"github.com/wattpack/wattpack/pkg/simulate"
)

//go:embed page.html
var pageSource string

// A Comparison is what several profiles made of one scenario.
type Comparison struct {
	// Subject says what was simulated.
	Subject string
	// Nodes are the names of the scenario's nodes, in its order.
	Nodes []string
	// Results are compared with the first of them.
	Results []*simulate.Result
	Notes   []string
}

// page is all that the template shows.
type page struct {
	Comparison
	Profiles           []profile
	Summary            []Column
	BoundNote          string
	Power, Awake, Busy lines
	Grid               lines
	Maps               maps
	WaitBands          []waitBand
}

type profile struct {
	Name, Color, Energy, Verdict string
	// EnergyBar and BoundBar are percentages of the greatest energy.
	EnergyBar, BoundBar float64
	Waits               waits
}

// WriteHTML writes the page.
func (c Comparison) WriteHTML(w io.Writer) error {
	if len(c.Results) == 0 {
		return errors.New("a report needs a result")
	}
	t, err := template.New("page").Parse(pageSource)
	if err != nil {
		return err
	}
	// Runs end at different times, and share the time axis of the longest.
	var horizon, most float64
	for _, r := range c.Results {
		horizon = max(horizon, r.Seconds)
		most = max(most, r.EnergyKWh)
	}
	p := page{Comparison: c, Summary: Summary(c.Results), BoundNote: BoundNote, WaitBands: waitBands}
	for i, r := range c.Results {
		p.Profiles = append(p.Profiles, profile{
			Name: r.Profile, Color: chart.CSS(chart.Color(i)), Energy: figure(r.EnergyKWh), Verdict: verdict(c.Results[0], r),
			EnergyBar: percent(r.EnergyKWh, most), BoundBar: percent(r.BoundKWh, most), Waits: waitsOf(r.Waits),
		})
	}
	if horizon > 0 {
		p.Power = powerLines(c.Results, horizon)
		p.Grid = gridLines(c.Results, horizon)
		p.Awake = nodeLines(c, horizon, func(f simulate.Frame) float64 { return f.AwakeNodes })
		p.Busy = nodeLines(c, horizon, func(f simulate.Frame) float64 { return f.BusyNodes })
		p.Maps, err = loadMaps(c, horizon)
		if err != nil {
			return err
		}
	}
	return t.Execute(w, p)
}

// verdict words a profile's saving against the first, or returns "" if there is none to give.
func verdict(base, r *simulate.Result) string {
	switch saved := saving(base, r); {
	case saved == nil:
		return ""
	case *saved < 0:
		return fmt.Sprintf("%.1f%% more than %s", -100**saved, base.Profile)
	default:
		return fmt.Sprintf("%.1f%% less than %s", 100**saved, base.Profile)
	}
}

// percent returns part as a percentage of whole, rounded to what a drawing can show.
func percent(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return math.Round(1e4*part/whole) / 100
}
