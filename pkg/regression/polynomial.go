package regression

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Limits that let a polynomial be evaluated without allocating.
const (
	MaxInputs = 4
	MaxDegree = 3
)

// A Point holds a polynomial's inputs. Those beyond its own number are ignored.
type Point [MaxInputs]float64

// A Range is the least and the greatest value seen in training.
type Range struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

func (r Range) clamp(v float64) float64 {
	if v > r.Min { // and so NaN becomes Min
		return min(v, r.Max)
	}
	return r.Min
}

// scale maps the range onto −1 to 1, where powers are well conditioned.
func (r Range) scale(v float64) float64 {
	if r.Max == r.Min {
		return 0
	}
	return 2*(r.clamp(v)-r.Min)/(r.Max-r.Min) - 1
}

// A Term is a coefficient times each scaled input to a power.
type Term struct {
	Coefficient float64        `json:"coefficient"`
	Powers      [MaxInputs]int `json:"powers"`
}

// A Polynomial predicts one value. A polynomial runs wild outside the data that it was
// fitted to, so its inputs and its output are held within the ranges seen.
type Polynomial struct {
	Inputs []Range `json:"inputs"`
	Output Range   `json:"output"`
	Terms  []Term  `json:"terms"`
}

// At evaluates the polynomial.
func (p *Polynomial) At(x Point) float64 {
	var table powers
	table.fill(p.Inputs, &x)
	var sum float64
	for i := range p.Terms {
		sum += p.Terms[i].Coefficient * table.product(&p.Terms[i])
	}
	return p.Output.clamp(sum)
}

// powers holds each scaled input to each power, so that a term takes no loop. That is what
// keeps scoring a node under a microsecond.
type powers [MaxInputs][MaxDegree + 1]float64

func (p *powers) fill(inputs []Range, x *Point) {
	for i := range p {
		var v float64
		if i < len(inputs) {
			v = inputs[i].scale(x[i])
		}
		p[i][0] = 1
		p[i][1] = v
		p[i][2] = v * v
		p[i][3] = v * v * v
	}
}

func (p *powers) product(t *Term) float64 {
	return p[0][t.Powers[0]] * p[1][t.Powers[1]] * p[2][t.Powers[2]] * p[3][t.Powers[3]]
}

// Degree returns the highest degree of any term.
func (p *Polynomial) Degree() (degree int) {
	for _, t := range p.Terms {
		degree = max(degree, t.degree())
	}
	return degree
}

func (t Term) degree() (degree int) {
	for _, power := range t.Powers {
		degree += power
	}
	return degree
}

// Check says why a polynomial that was read from a file cannot serve for so many inputs.
func (p *Polynomial) Check(inputs int) error {
	const maxTerms = 100
	const maxMagnitude = 1e100
	if len(p.Inputs) != inputs || len(p.Terms) == 0 || len(p.Terms) > maxTerms {
		return fmt.Errorf("it has %d inputs and %d terms, and needs %d and 1 to %d", len(p.Inputs), len(p.Terms), inputs, maxTerms)
	}
	for _, r := range append([]Range{p.Output}, p.Inputs...) {
		if r.Min > r.Max || r.Min < -maxMagnitude || r.Max > maxMagnitude {
			return fmt.Errorf("%g to %g is not a range", r.Min, r.Max)
		}
	}
	for _, t := range p.Terms {
		if slices.Min(t.Powers[:]) < 0 || slices.Max(t.Powers[:]) > MaxDegree || math.Abs(t.Coefficient) > maxMagnitude {
			return errors.New("a term has a power or a coefficient out of range")
		}
	}
	return nil
}

// Data is rows of inputs, each with its output.
type Data struct {
	// Inputs is how many of each Point's values count.
	Inputs int
	X      []Point
	Y      []float64
}

// Fit returns the least-squares polynomial of a degree in the listed inputs.
func Fit(d Data, degree int, inputs ...int) (*Polynomial, error) {
	if degree > MaxDegree {
		return nil, fmt.Errorf("degree %d is over the limit of %d", degree, MaxDegree)
	}
	p := &Polynomial{Terms: terms(degree, inputs)}
	if len(d.Y) < len(p.Terms) {
		return nil, ErrTooFewRows
	}
	p.Output = Range{slices.Min(d.Y), slices.Max(d.Y)}
	for i := range d.Inputs {
		r := Range{math.Inf(1), math.Inf(-1)}
		for _, x := range d.X {
			r = Range{min(r.Min, x[i]), max(r.Max, x[i])}
		}
		if width := r.Max - r.Min; math.IsNaN(width) || math.IsInf(width, 0) {
			return nil, ErrNotFinite
		}
		p.Inputs = append(p.Inputs, r)
	}
	design := mat.NewDense(len(d.X), len(p.Terms), nil)
	for i, x := range d.X {
		var table powers
		table.fill(p.Inputs, &x)
		for j := range p.Terms {
			design.Set(i, j, table.product(&p.Terms[j]))
		}
	}
	b, err := LeastSquares(design, mat.NewVecDense(len(d.Y), d.Y))
	if err != nil {
		return nil, err
	}
	for j := range p.Terms {
		p.Terms[j].Coefficient = b.At(j, 0)
	}
	return p, nil
}

// terms lists every product of the inputs up to a degree.
func terms(degree int, inputs []int) []Term {
	all := []Term{{}}
	for _, input := range inputs {
		for _, t := range all {
			for t.Powers[input] = 1; t.degree() <= degree; t.Powers[input]++ {
				all = append(all, t)
			}
		}
	}
	return all
}
