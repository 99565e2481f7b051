package backtest

import (
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/wattpack/wattpack/pkg/chart"
)

const page = `<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Wattpack backtest</title>
<style>
  body { max-width: 1100px; margin: 24px auto; padding: 0 16px; color: #172033; font: 14px/1.45 system-ui, sans-serif; }
  th, td { padding: 2px 24px 2px 0; text-align: right; }
  th:first-child, td:first-child { text-align: left; }
  svg { width: 100%; height: auto; }
</style>
<h1>Backtest of {{.Name}}</h1>
<p>All figures are modelled. A minute over 250 ms, the grey line, is a violation. Each point is the mean of {{.Span}} min, and for response time the worst.</p>
<table>
<tr><th>Policy<th>Violation minutes<th>Replica-hours
{{range .Results}}<tr><td>{{.Policy}}<td>{{.ViolationMinutes}}<td>{{printf "%.0f" .ReplicaHours}}
{{end}}</table>
{{.Plots}}
</html>
`

// maxPoints is about what a plot's width can show.
const maxPoints = 700

// WriteHTML plots the load, and each policy's replicas and response time, on a page that needs no network.
func WriteHTML(w io.Writer, name string, requests []float64, results []Result) error {
	span := (len(requests) + maxPoints - 1) / maxPoints
	mean := func(values []float64) float64 { return stat.Mean(values, nil) }
	worst := func(values []float64) float64 { return 1000 * slices.Max(values) }
	load := chart.New("Load", "Day", "Requests/min")
	replicas := chart.New("Replicas", "Day", "Replicas")
	plots := []*plot.Plot{load, replicas}
	addLine(load, len(results), summarise(requests, span, mean))
	for i, r := range results {
		replicas.Legend.Add(r.Policy, addLine(replicas, i, summarise(r.Replicas, span, mean)))
		response := chart.New("Response time: "+r.Policy, "Day", "ms")
		addLine(response, i, summarise(r.Response, span, worst))
		limit := plotter.NewFunction(func(float64) float64 { return 1000 * slowResponse })
		limit.Color = chart.Muted
		response.Add(limit)
		response.Y.Scale = plot.LogScale{}
		response.Y.Tick.Marker = plot.LogTicks{Prec: -1}
		response.Y.Min = 1000 * idleResponse
		response.Y.Max = 1000 * worstResponse
		plots = append(plots, response)
	}
	load.Y.Min = 0
	replicas.Y.Min = 0
	replicas.Y.Max *= 1.5 // room for the legend
	for _, p := range plots {
		p.Y.Tick.Marker = padded(p.Y.Tick.Marker)
	}
	drawn, err := chart.Stacked(plots...)
	if err != nil {
		return err
	}
	return template.Must(template.New("page").Parse(page)).Execute(w, map[string]any{"Name": name, "Span": span, "Results": results, "Plots": drawn})
}

// padded gives labels one width, with spaces as wide as a digit, so that the plots' days line up.
func padded(ticker plot.Ticker) plot.TickerFunc {
	return func(low, high float64) []plot.Tick {
		ticks := ticker.Ticks(low, high)
		for i, tick := range ticks {
			if !tick.IsMinor() {
				ticks[i].Label = strings.ReplaceAll(fmt.Sprintf("%6.6g", tick.Value), " ", "\u2007")
			}
		}
		return ticks
	}
}

func summarise(minutes []float64, span int, by func([]float64) float64) (points plotter.XYs) {
	for part := range slices.Chunk(minutes, span) {
		points = append(points, plotter.XY{X: float64(len(points)*span) / (24 * 60), Y: by(part)})
	}
	return points
}

func addLine(p *plot.Plot, series int, points plotter.XYs) *plotter.Line {
	line := &plotter.Line{XYs: points, LineStyle: plotter.DefaultLineStyle}
	line.Color = chart.Color(series)
	p.Add(line)
	return line
}
