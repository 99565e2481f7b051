package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// Pairs are predictions, each with the value that came true.
type Pairs struct {
	Name              string
	Actual, Predicted []float64
}

// Len implements plotter.XYer.
func (p Pairs) Len() int { return len(p.Actual) }

// XY implements plotter.XYer.
func (p Pairs) XY(i int) (x, y float64) { return p.Actual[i], p.Predicted[i] }

// Agreement plots predicted against actual values, over the diagonal on which a perfect
// prediction would lie.
func Agreement(title, unit string, series ...Pairs) (*plot.Plot, error) {
	p := New(title, "Actual "+unit, "Predicted "+unit)
	diagonal := plotter.NewFunction(func(x float64) float64 { return x })
	diagonal.Color = Muted
	diagonal.Dashes = []vg.Length{4, 3}
	p.Add(diagonal)
	for i, pairs := range series {
		points, err := plotter.NewScatter(pairs)
		if err != nil {
			return nil, err
		}
		points.GlyphStyle = Glyph(i)
		p.Add(points)
		p.Legend.Add(pairs.Name, points)
	}
	low := min(p.X.Min, p.Y.Min)
	high := max(p.X.Max, p.Y.Max)
	pad := max(high-low, high/100) / 20
	p.X.Min = low - pad
	p.X.Max = high + pad
	p.Y.Min = low - pad
	p.Y.Max = high + pad
	return p, nil
}
