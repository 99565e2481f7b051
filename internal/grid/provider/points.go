package provider

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/pkg/apis"
)

// Every provider's step lies within these. The shorter also bounds the size of a forecast.
const (
	shortestStep = 5 * time.Minute
	longestStep  = time.Hour
)

// A point is a value that holds from a time on. It is nil where the provider has none.
type point struct {
	at    time.Time
	value *float64
}

// A quantity is what is forecast, with the values that it can have.
type quantity struct {
	unit      string
	low, high float64
}

var (
	intensity = quantity{grid.Grams, 0, apis.MaxGridIntensity}
	// Europe's day-ahead markets are capped near -0.5 and 4 EUR a kWh, and the caps can move.
	marketPrice = quantity{apis.MarketCurrency, -2, 10}
)

// forecast turns points into spans from now to the Horizon. One impossible point there discredits them all.
func (q quantity) forecast(source string, points []point, now time.Time) (grid.Forecast, error) {
	slices.SortFunc(points, func(a, b point) int { return a.at.Compare(b.at) })
	var series grid.Series
	step := longestStep
	for i, p := range points {
		// The last point lasts as long as the one before it.
		if i+1 < len(points) {
			step = min(points[i+1].at.Sub(p.at), longestStep)
		}
		from := p.at.UTC()
		to := p.at.UTC().Add(step)
		if p.value == nil || !to.After(now) || from.After(now.Add(grid.Horizon)) {
			continue
		}
		if step < shortestStep {
			return grid.Forecast{}, fmt.Errorf("its answer has values only %s apart, at %s", step, from.Format(time.RFC3339))
		}
		if *p.value < q.low || *p.value > q.high {
			return grid.Forecast{}, fmt.Errorf("its answer has the impossible value %g %s/kWh, at %s", *p.value, q.unit, from.Format(time.RFC3339))
		}
		series = append(series, grid.Span{From: from, To: to, Value: *p.value})
	}
	if len(series) == 0 {
		return grid.Forecast{}, errors.New("its answer has no value for the hours ahead")
	}
	return grid.Forecast{Source: source, Unit: q.unit, Series: series}, nil
}
