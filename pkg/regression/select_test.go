package regression

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// noisy has two free inputs from −1 to 1, a constant one, and one that follows from the first.
func noisy(seed uint64, rows int, law func(a, b float64) float64) Data {
	random, d := rand.New(rand.NewPCG(seed, 0)), Data{Inputs: MaxInputs}
	for range rows {
		a, b := 2*random.Float64()-1, 2*random.Float64()-1
		d.X, d.Y = append(d.X, Point{a, b, 7, 3*a + 1}), append(d.Y, law(a, b)+0.1*random.NormFloat64())
	}
	return d
}

func TestSelectFindsTheDegreeAndTheInputs(t *testing.T) {
	for name, c := range map[string]struct {
		law    func(a, b float64) float64
		degree int
		uses   [MaxInputs]bool
	}{
		"noise":     {func(_, _ float64) float64 { return 5 }, 0, [MaxInputs]bool{}},
		"line":      {func(a, _ float64) float64 { return 5 + 2*a }, 1, [MaxInputs]bool{true}},
		"parabola":  {func(_, b float64) float64 { return 3 * b * b }, 2, [MaxInputs]bool{false, true}},
		"product":   {func(a, b float64) float64 { return 3 * a * b }, 2, [MaxInputs]bool{true, true}},
		"two cubic": {func(a, b float64) float64 { return 4*a*a*a - 3*a + b }, 3, [MaxInputs]bool{true, true}},
	} {
		for seed := range uint64(5) {
			p, err := Select(noisy(seed, 150, c.law), 3)
			if err != nil {
				t.Fatal(err)
			}
			var uses [MaxInputs]bool
			for i := range uses {
				uses[i] = slices.ContainsFunc(p.Terms, func(t Term) bool { return t.Powers[i] > 0 })
			}
			if p.Degree() != c.degree || uses != c.uses {
				t.Errorf("%s, seed %d: degree %d in %v, want %d in %v", name, seed, p.Degree(), uses, c.degree, c.uses)
			}
			if got, want := p.At(Point{0.5, -0.5, 7, 2.5}), c.law(0.5, -0.5); math.Abs(got-want) > 0.1 {
				t.Errorf("%s, seed %d: predicts %g, want %g", name, seed, got, want)
			}
		}
	}
}

func TestTheLimitsOfFitting(t *testing.T) {
	if _, err := Select(Data{Inputs: 1}, 3); !errors.Is(err, ErrTooFewRows) {
		t.Errorf("no rows: got %v", err)
	}
	if _, err := Fit(noisy(1, 50, math.Max), MaxDegree+1, 0); err == nil {
		t.Error("a degree over the limit was fitted")
	}
	for rows, mean := range map[int]float64{1: 2, 3: 4} {
		p, err := Select(Data{1, []Point{{1}, {2}, {3}}[:rows], []float64{2, 4, 6}[:rows]}, 3)
		if err != nil || math.Abs(p.At(Point{3})-mean) > 1e-12 {
			t.Errorf("%d rows: got %+v, %v, want the mean", rows, p, err)
		}
	}
}

func TestAPolynomialIsFlatBeyondItsData(t *testing.T) {
	p, err := Fit(Data{1, []Point{{0}, {1}, {3}, {4}}, []float64{4, 1, 1, 4}}, 2, 0) // (x − 2)²
	if err != nil {
		t.Fatal(err)
	}
	// At 2 the parabola is 0, under any output seen.
	for x, want := range map[float64]float64{0.5: 2.25, 2: 1, -9: 4, math.Inf(1): 4, math.NaN(): 4} {
		if got := p.At(Point{x}); math.Abs(got-want) > 1e-12 || math.IsNaN(got) {
			t.Errorf("at %g: got %g, want %g", x, got, want)
		}
	}
}

func TestFoldsHoldOutEachRowOnce(t *testing.T) {
	for _, n := range []int{2, 5, 13} {
		all := make([]int, n)
		for i := range all {
			all[i] = i
		}
		var held []int
		for train, test := range Folds(n) {
			if both := slices.Sorted(slices.Values(slices.Concat(train, test))); !slices.Equal(both, all) {
				t.Errorf("%v and %v are not a split of %d rows", train, test, n)
			}
			held = append(held, test...)
		}
		if slices.Sort(held); !slices.Equal(held, all) {
			t.Errorf("held out %v of %d rows", held, n)
		}
	}
}
