package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wattpack/wattpack/pkg/chart"
	"github.com/wattpack/wattpack/pkg/simulate"
)

// lines is a chart over time. Positions are percentages of its width and height, so that it
// stretches to any page while its labels keep their size.
type lines struct {
	X, Y   []tick
	Series []series
	// Floor is the outline of the area under the bound, which is FloorOf's.
	Floor, FloorOf string
}

type tick struct {
	At    float64
	Label string
}

type series struct{ Name, Color, Points string }

// A measure picks one figure from a frame.
type measure func(simulate.Frame) float64

// powerLines draws each profile's watts over the lower bound. horizon is the seconds that the chart spans.
func powerLines(results []*simulate.Result, horizon float64) lines {
	var peak float64
	for _, r := range results {
		for _, f := range r.Frames {
			peak = max(peak, f.Watts)
		}
	}
	unit := " W"
	scale := 1.0
	if peak >= 2000 {
		unit = " kW"
		scale = 1000
	}
	step := roundStep(peak / scale)
	top := max(math.Ceil(peak/scale/step), 1) * step
	l := lines{X: timeTicks(horizon), Y: ticks(top, step, unit)}
	l.add(results, horizon, top*scale, func(f simulate.Frame) float64 { return f.Watts })
	// Bounds differ only where profiles keep pods waiting, so one stands for all.
	last := results[len(results)-1]
	bound := points(last.Frames, horizon, top*scale, func(f simulate.Frame) float64 { return f.BoundWatts })
	l.Floor = fmt.Sprintf("0,100 %s %g,100", bound, percent(last.Seconds, horizon))
	l.FloorOf = last.Profile
	return l
}

// gridLines draws the grid's carbon intensity. It has no series unless the scenario has a grid.
func gridLines(results []*simulate.Result, horizon float64) lines {
	longest := slices.MaxFunc(results, func(a, b *simulate.Result) int { return cmp.Compare(a.Seconds, b.Seconds) })
	var peak float64
	for _, f := range longest.Frames {
		peak = max(peak, f.Intensity)
	}
	if peak == 0 {
		return lines{}
	}
	step := roundStep(peak)
	top := math.Ceil(peak/step) * step
	line := points(longest.Frames, horizon, top, func(f simulate.Frame) float64 { return f.Intensity })
	return lines{X: timeTicks(horizon), Y: ticks(top, step, " g"), Series: []series{{"Carbon intensity", gridColor, line}}}
}

// gridColor is a grey, which no profile has.
const gridColor = "#5f6b7e"

// nodeLines draws a count of nodes for each profile.
func nodeLines(c Comparison, horizon float64, count measure) lines {
	nodes := float64(len(c.Nodes))
	l := lines{X: timeTicks(horizon), Y: ticks(nodes, max(roundStep(nodes), 1), "")}
	l.add(c.Results, horizon, nodes, count)
	return l
}

func (l *lines) add(results []*simulate.Result, horizon, top float64, value measure) {
	for i, r := range results {
		l.Series = append(l.Series, series{r.Profile, chart.CSS(chart.Color(i)), points(r.Frames, horizon, top, value)})
	}
}

// points joins the middles of the frames, and carries the line on to both ends of the run.
func points(frames []simulate.Frame, horizon, top float64, value measure) string {
	var all []string
	for i, f := range frames {
		add := func(at float64) {
			all = append(all, fmt.Sprintf("%g,%g", percent(at, horizon), percent(top-value(f), top)))
		}
		if i == 0 {
			add(f.Start)
		}
		add(f.Start + f.Seconds/2)
		if i == len(frames)-1 {
			add(f.Start + f.Seconds)
		}
	}
	return strings.Join(all, " ")
}

func timeTicks(horizon float64) []tick {
	u := unitFor(horizon)
	return ticks(horizon/u.seconds, roundStep(horizon/u.seconds), " "+u.symbol)
}

func ticks(top, step float64, unit string) (all []tick) {
	for i := range int(top/step+1e-9) + 1 {
		value := float64(i) * step
		all = append(all, tick{percent(value, top), fmt.Sprintf("%.6g%s", value, unit)})
	}
	return all
}

// roundStep returns the least 1, 2 or 5 times a power of ten that crosses a range in seven steps.
func roundStep(top float64) float64 {
	if top <= 0 {
		return 1
	}
	least := top / 7
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= least {
			return multiple * power
		}
	}
	return 10 * power
}
