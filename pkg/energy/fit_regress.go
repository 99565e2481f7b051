package energy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	fitPoints = 11
	fitRounds = 12
	// cauchyWidth, in standard deviations, halves a sample's weight. It keeps 95% of the
	// efficiency of least squares on normal noise.
	cauchyWidth = 2.385
	// madToSigma turns the median absolute value of normal noise into its standard deviation.
	madToSigma = 1.4826
	// minNoise keeps a meter that repeats itself exactly from turning all else into outliers.
	minNoise = 0.01
)

// expectedBend is the mean and standard deviation of the second difference at point i, as a
// share of the draw there. The figures are rounded from SPECpower results: a server's first
// tenth of load costs far more than its second, and from there the curve is nearly straight.
// They decide the shape only where samples are scarce.
func expectedBend(i int) (mean, sigma float64) {
	if i == 1 {
		return -0.18, 0.15
	}
	return 0.003, 0.02
}

// regress fits a piecewise-linear curve by iteratively reweighted least squares. Errors are
// relative, since a meter's noise grows with its reading. It fails if the samples fix no
// curve above 0.
func regress(samples []sample) (Curve, bool) {
	fitted := runningMedian(samples)
	floor := slices.Min(fitted) / 10 // keeps relative errors finite while a round strays below 0
	curve := make(Curve, fitPoints)
	for i := range curve {
		curve[i] = Watts(fitted[len(fitted)/2])
	}
	for range fitRounds {
		noise := max(madToSigma*medianError(samples, fitted), minNoise)
		system := newLeastSquares()
		for i, s := range samples {
			sigma := noise * fitted[i]
			off := (s.watts - fitted[i]) / (cauchyWidth * sigma)
			position := s.load * (fitPoints - 1)
			left := min(int(position), fitPoints-2)
			share := position - float64(left)
			system.observe(left, []float64{1 - share, share}, s.watts, sigma*math.Hypot(1, off))
		}
		for i := 1; i < fitPoints-1; i++ {
			mean, sigma := expectedBend(i)
			system.observe(i-1, []float64{1, -2, 1}, mean*float64(curve[i]), sigma*float64(curve[i]))
		}
		var points mat.VecDense
		if points.SolveVec(system.normal, system.right) != nil {
			return nil, false
		}
		for i := range curve {
			if math.IsNaN(points.AtVec(i)) || math.IsInf(points.AtVec(i), 0) {
				return nil, false
			}
			curve[i] = Watts(max(points.AtVec(i), floor))
		}
		fitted = curve.along(samples)
	}
	return curve, true
}

// leastSquares holds the normal equations for a curve's points.
type leastSquares struct {
	normal *mat.Dense
	right  *mat.VecDense
}

func newLeastSquares() leastSquares {
	return leastSquares{mat.NewDense(fitPoints, fitPoints, nil), mat.NewVecDense(fitPoints, nil)}
}

// observe adds that the points from first on, times the factors, sum to value ± sigma.
func (l leastSquares) observe(first int, factors []float64, value, sigma float64) {
	weight := 1 / (sigma * sigma)
	for i, a := range factors {
		l.right.SetVec(first+i, l.right.AtVec(first+i)+weight*a*value)
		for j, b := range factors {
			l.normal.Set(first+i, first+j, l.normal.At(first+i, first+j)+weight*a*b)
		}
	}
}

// runningMedian is a first guess at each sample's true watts that outliers cannot move.
func runningMedian(samples []sample) []float64 {
	const reach = 7
	medians := make([]float64, len(samples))
	for i := range samples {
		var window []float64
		for _, s := range samples[max(i-reach, 0):min(i+reach+1, len(samples))] {
			window = append(window, s.watts)
		}
		medians[i] = median(window)
	}
	return medians
}

// along returns the curve's watts at each sample's load.
func (c Curve) along(samples []sample) []float64 {
	watts := make([]float64, len(samples))
	for i, s := range samples {
		watts[i] = float64(c.At(s.load))
	}
	return watts
}

func medianError(samples []sample, fitted []float64) float64 {
	distances := make([]float64, len(samples))
	for i, s := range samples {
		distances[i] = math.Abs(s.watts/fitted[i] - 1)
	}
	return median(distances)
}

// median returns the middle value. It reorders its argument.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
