package regression

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	folds = 5
	// worthwhile is the share of a simpler candidate's error that a richer one must beat.
	// Among dozens of candidates, one always wins a little by luck.
	worthwhile = 0.9
	// rowsPerTerm keeps a fit from merely passing through its data.
	rowsPerTerm = 2
)

// Folds splits n rows for cross-validation, and yields each fold's rows to train on and to
// hold out. The shuffle is fixed, so the same data always gives the same model.
func Folds(n int) iter.Seq2[[]int, []int] {
	order := rand.New(rand.NewPCG(1, 1)).Perm(n)
	return func(yield func(train, test []int) bool) {
		k := min(folds, n)
		for fold := range k {
			from := fold * n / k
			to := (fold + 1) * n / k
			if !yield(slices.Concat(order[:from], order[to:]), order[from:to]) {
				return
			}
		}
	}
}

// Pick returns the items at the given positions.
func Pick[T any](items []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = items[at]
	}
	return picked
}

type candidate struct {
	degree, terms int
	inputs        []int
}

// Select chooses the degree, up to maxDegree, and the inputs by cross-validation, and
// returns that fit to all the data. A constant or collinear input makes its candidates
// singular, and so drops out. If no input helps, the result is the mean.
func Select(d Data, maxDegree int) (*Polynomial, error) {
	best, err := Fit(d, 0)
	if err != nil {
		return nil, err
	}
	least := heldOutError(d, candidate{})
	exact := 1e-9 * (math.Abs(stat.Mean(d.Y, nil)) + least) // below this, errors differ by rounding alone
	for _, c := range candidates(d, maxDegree) {
		if e := heldOutError(d, c); least > exact && e < least*worthwhile {
			if p, err := Fit(d, c.degree, c.inputs...); err == nil {
				best = p
				least = e
			}
		}
	}
	return best, nil
}

// candidates lists those that the data can bear, simplest first and then by earlier input.
func candidates(d Data, maxDegree int) []candidate {
	var all []candidate
	for subset := 1; subset < 1<<d.Inputs; subset++ {
		var inputs []int
		for i := range d.Inputs {
			if subset>>i&1 == 1 {
				inputs = append(inputs, i)
			}
		}
		for degree := 1; degree <= maxDegree; degree++ {
			if n := len(terms(degree, inputs)); n*rowsPerTerm <= len(d.Y) {
				all = append(all, candidate{degree, n, inputs})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.terms, b.terms) })
	return all
}

// heldOutError returns a candidate's root-mean-square error, or +Inf if it cannot be fitted.
func heldOutError(d Data, c candidate) float64 {
	var squares float64
	for train, test := range Folds(len(d.Y)) {
		p, err := Fit(Data{d.Inputs, Pick(d.X, train), Pick(d.Y, train)}, c.degree, c.inputs...)
		if err != nil {
			return math.Inf(1)
		}
		for _, i := range test {
			miss := p.At(d.X[i]) - d.Y[i]
			squares += miss * miss
		}
	}
	return math.Sqrt(squares / float64(len(d.Y)))
}
