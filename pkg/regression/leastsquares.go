// Package regression fits models by least squares.
// Layer: basics, pure.
package regression

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Why a fit fails.
var (
	ErrTooFewRows = errors.New("too few rows for the number of coefficients")
	ErrSingular   = errors.New("an input is constant, or follows from the others")
	ErrNotFinite  = errors.New("a value is NaN or infinite")
)

// maxCondition leaves about four good digits in the worst case. NIST's hardest set, Filip,
// is near 1e10 once scaled.
const maxCondition = 1e12

// LeastSquares returns the b that minimises ‖x·b − y‖ for each column of y. It uses QR on
// columns scaled to unit length; the normal equations would square the condition number.
func LeastSquares(x, y mat.Matrix) (*mat.Dense, error) {
	rows, columns := x.Dims()
	if rows < columns {
		return nil, ErrTooFewRows
	}
	if sum := mat.Sum(x) + mat.Sum(y); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, ErrNotFinite
	}
	scaled := mat.NewDense(rows, columns, nil)
	scales := make([]float64, columns)
	column := make([]float64, rows)
	for j := range columns {
		norm := floats.Norm(mat.Col(column, j, x), 2)
		if norm == 0 {
			return nil, ErrSingular
		}
		_, exponent := math.Frexp(norm)
		scales[j] = math.Ldexp(1, -exponent) // a power of two scales without rounding
		floats.Scale(scales[j], column)
		scaled.SetCol(j, column)
	}
	var qr mat.QR
	qr.Factorize(scaled)
	var b mat.Dense
	if qr.Cond() > maxCondition || qr.SolveTo(&b, false, y) != nil {
		return nil, ErrSingular
	}
	b.Apply(func(i, _ int, v float64) float64 { return v * scales[i] }, &b)
	return &b, nil
}
