package regression

import (
	"encoding/json"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/wattpack/wattpack/internal/reference/referencetest"
)

// A certified problem is a polynomial in one input or, with no degree, linear in several.
type certified struct {
	Degree  int
	Coef, Y []float64
	X       [][]float64
}

// digits returns how many the worst coefficient has right: NIST's log relative error.
func (c certified) digits(t *testing.T) float64 {
	t.Helper()
	design := mat.NewDense(len(c.Y), len(c.Coef), nil)
	for i, x := range c.X {
		row := append([]float64{1}, x...)
		for power := 2; power <= c.Degree; power++ {
			row = append(row, math.Pow(x[0], float64(power)))
		}
		design.SetRow(i, row)
	}
	b, err := LeastSquares(design, mat.NewVecDense(len(c.Y), c.Y))
	if err != nil {
		t.Fatal(err)
	}
	digits := 15.0
	for j, want := range c.Coef {
		digits = min(digits, -math.Log10(math.Abs(b.At(j, 0)/want-1)))
	}
	return digits
}

func TestNISTCertifiedCoefficients(t *testing.T) {
	data := referencetest.Read(t, "data/nist/all.json")
	var sets map[string]certified
	if err := json.Unmarshal(data, &sets); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]float64{
		"Norris": 7, "Pontius": 7, "Longley": 7, "Wampler1": 7, "Wampler2": 7, "Wampler3": 7, "Wampler4": 7, "Wampler5": 5, "Filip": 5,
	} {
		t.Run(name, func(t *testing.T) {
			got := sets[name].digits(t)
			t.Logf("%s: %.1f digits", name, got)
			if got < want || math.IsNaN(got) {
				t.Errorf("want %g digits", want)
			}
		})
	}
}

// Whole numbers this small are exact, and so is the answer.
func TestAnIllConditionedPolynomial(t *testing.T) {
	c := certified{Degree: 5, Coef: []float64{1, 1, 1, 1, 1, 1}}
	for x := range 21 {
		c.X, c.Y = append(c.X, []float64{float64(x)}), append(c.Y, float64(1+x*(1+x*(1+x*(1+x*(1+x))))))
	}
	if got := c.digits(t); got < 8 || math.IsNaN(got) {
		t.Errorf("got %.1f digits, want 8", got)
	}
}

func TestLeastSquaresSolvesEachColumn(t *testing.T) {
	// Through (0, 0), (1, 0), (2, 3): slope Sxy/Sxx = 3/2, intercept 1 − 3/2. The second is 5 − x.
	got, err := LeastSquares(mat.NewDense(3, 2, []float64{1, 0, 1, 1, 1, 2}), mat.NewDense(3, 2, []float64{0, 5, 0, 4, 3, 3}))
	if want := mat.NewDense(2, 2, []float64{-0.5, 5, 1.5, -1}); err != nil || !mat.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestLeastSquaresRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		x, y []float64
		want error
	}{
		"too few rows":    {[]float64{1, 2}, []float64{1}, ErrTooFewRows},
		"column of zeros": {[]float64{1, 0, 1, 0, 1, 0}, []float64{1, 2, 3}, ErrSingular},
		"collinear":       {[]float64{1, 0.1, 2, 0.2, 3, 0.3}, []float64{1, 2, 4}, ErrSingular},
		"NaN":             {[]float64{1, 0, 1, math.NaN(), 1, 2}, []float64{1, 2, 3}, ErrNotFinite},
		"infinite":        {[]float64{1, 0, 1, 1, 1, 2}, []float64{1, math.Inf(1), 3}, ErrNotFinite},
	} {
		if _, err := LeastSquares(mat.NewDense(len(c.y), 2, c.x), mat.NewVecDense(len(c.y), c.y)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
