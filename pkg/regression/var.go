package regression

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A VAR is a vector autoregression: each of K series is a constant plus a weighted sum of the
// last Lag values of all of them.
type VAR struct {
	Lag int
	// Coefficients has a column for each series. Its rows are the constant, the K series one
	// step back, the K series two steps back, and so on.
	Coefficients *mat.Dense
	// Covariance is that of the residuals, over their degrees of freedom.
	Covariance *mat.SymDense
	// AIC is ln det(UᵀU/T) + 2(Lag·K² + K)/T, for the T residuals U.
	AIC float64
}

// FitVAR fits a VAR of one order to rows of observations, oldest first.
func FitVAR(rows [][]float64, lag int) (*VAR, error) {
	x, y, err := lagged(rows, lag)
	if err != nil {
		return nil, err
	}
	return fitVAR(x, y, lag)
}

// SelectVAR returns the order from 1 to maxLag with the least AIC. All orders are compared on
// the same observations, and the best is then fitted to every one that it can use.
func SelectVAR(rows [][]float64, maxLag int) (*VAR, error) {
	x, y, err := lagged(rows, maxLag)
	if err != nil {
		return nil, err
	}
	observations, k := y.Dims()
	var best *VAR
	for lag := 1; lag <= maxLag; lag++ {
		model, failure := fitVAR(x.Slice(0, observations, 0, 1+lag*k), y, lag)
		if failure != nil {
			err = cmp.Or(err, failure)
			continue
		}
		if best == nil || model.AIC < best.AIC {
			best = model
		}
	}
	if best == nil {
		return nil, err
	}
	return FitVAR(rows, best.Lag)
}

// VARRows returns the fewest rows from which k series can be fitted to an order.
func VARRows(k, lag int) int { return lag + 1 + lag*k + k }

func lagged(rows [][]float64, lag int) (x, y *mat.Dense, err error) {
	if lag < 1 || len(rows) == 0 || len(rows[0]) == 0 || len(rows) < VARRows(len(rows[0]), lag) {
		return nil, nil, ErrTooFewRows
	}
	k := len(rows[0])
	x = mat.NewDense(len(rows)-lag, 1+lag*k, nil)
	y = mat.NewDense(len(rows)-lag, k, nil)
	for t := lag; t < len(rows); t++ {
		regressors(x.RawRowView(t-lag), rows[:t], lag)
		y.SetRow(t-lag, rows[t])
	}
	return x, y, nil
}

func regressors(into []float64, past [][]float64, lag int) {
	into[0] = 1
	for back := 1; back <= lag; back++ {
		row := past[len(past)-back]
		copy(into[1+(back-1)*len(row):], row)
	}
}

func fitVAR(x mat.Matrix, y *mat.Dense, lag int) (*VAR, error) {
	b, err := LeastSquares(x, y)
	if err != nil {
		return nil, err
	}
	observations, k := y.Dims()
	var residuals mat.Dense
	residuals.Mul(x, b)
	residuals.Sub(y, &residuals)
	t := float64(observations)
	covariance := &mat.SymDense{}
	covariance.SymOuterK(1/t, residuals.T())
	logDet, _ := mat.LogDet(covariance)
	covariance.ScaleSym(t/(t-float64(1+lag*k)), covariance)
	if math.IsNaN(logDet) {
		return nil, ErrNotFinite
	}
	return &VAR{Lag: lag, Coefficients: b, Covariance: covariance, AIC: logDet + 2*float64(lag*k*k+k)/t}, nil
}

// Forecast returns the rows expected to follow past, which must hold at least Lag.
func (v *VAR) Forecast(past [][]float64, steps int) [][]float64 {
	width, k := v.Coefficients.Dims()
	rows := append(make([][]float64, 0, v.Lag+steps), past[len(past)-v.Lag:]...)
	x := make([]float64, width)
	for range steps {
		regressors(x, rows, v.Lag)
		next := make([]float64, k)
		for i, value := range x {
			for j, weight := range v.Coefficients.RawRowView(i) {
				next[j] += value * weight
			}
		}
		rows = append(rows, next)
	}
	return rows[v.Lag:]
}

// Misses returns the error of one series' forecast one step ahead, for each row after the first Lag.
func (v *VAR) Misses(rows [][]float64, series int) []float64 {
	weights := mat.Col(nil, series, v.Coefficients)
	x := make([]float64, len(weights))
	misses := make([]float64, len(rows)-v.Lag)
	for i := range misses {
		regressors(x, rows[:v.Lag+i], v.Lag)
		misses[i] = rows[v.Lag+i][series] - floats.Dot(x, weights)
	}
	return misses
}

// Variance returns, for each step ahead, the variance of each series' forecast error: the
// diagonal of Σ ΦᵢΣᵤΦᵢᵀ over the impulse responses Φ. It takes the coefficients as exact.
//
// carry, if not nil, is for series that are deviations from a level: the share of each deviation
// that stays in the level, which is 1 for differences. The variance is then that of their sum.
func (v *VAR) Variance(steps int, carry []float64) [][]float64 {
	_, k := v.Coefficients.Dims()
	responses := []*mat.Dense{}
	total := make([]float64, k)
	variances := make([][]float64, steps)
	carried := mat.NewDense(k, k, nil)
	effect := mat.NewVecDense(k, nil)
	for step := range steps {
		phi := mat.NewDense(k, k, nil)
		for j := 0; step == 0 && j < k; j++ {
			phi.Set(j, j, 1)
		}
		for back := 1; back <= min(step, v.Lag); back++ {
			var term mat.Dense
			term.Mul(responses[step-back], v.Coefficients.Slice(1+(back-1)*k, 1+back*k, 0, k).T())
			phi.Add(phi, &term)
		}
		responses = append(responses, phi)
		for j := range total {
			effect.AddVec(carried.RowView(j), phi.RowView(j))
			total[j] += mat.Inner(effect, v.Covariance, effect)
			if carry != nil {
				floats.AddScaled(carried.RawRowView(j), carry[j], phi.RawRowView(j))
			}
		}
		variances[step] = append([]float64(nil), total...)
	}
	return variances
}
