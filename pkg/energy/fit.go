package energy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// What a history must offer.
const (
	minFitSamples = 60
	// minFitSpan is the least range of load. The edgeSamples furthest out at each end do not
	// count towards it, so that one spike does not pass for a busy spell.
	minFitSpan  = 0.4
	edgeSamples = 5
	// minFitRise is the least ratio of full to idle draw. A flat curve, as from a stuck meter,
	// would make every pod look free.
	minFitRise  = 1.05
	maxFitError = 0.2
)

// A Fit is a curve learned from samples.
type Fit struct {
	// Curve has 11 points, above 0 and rising.
	Curve Curve
	// Error is the median distance of a sample from the curve, as a share of the curve.
	Error   float64
	Samples int
}

// RefusalReason tells why samples give no curve.
type RefusalReason string

// The reasons for a Refusal.
const (
	TooFewSamples RefusalReason = "TooFewSamples"
	NarrowLoad    RefusalReason = "NarrowLoad"
	// Unrelated is for watts that CPU load does not explain.
	Unrelated RefusalReason = "Unrelated"
)

// A Refusal is the only error that FitCurve returns.
type Refusal struct {
	Reason  RefusalReason
	Message string
}

func (r *Refusal) Error() string { return r.Message }

func refuse(reason RefusalReason, format string, args ...any) (Fit, error) {
	return Fit{}, &Refusal{reason, fmt.Sprintf(format, args...)}
}

type sample struct{ load, watts float64 }

// FitCurve fits watts[i] against load[i], a share of the CPU. It ignores impossible samples,
// resists outliers, and extends the curve to idle and full load.
func FitCurve(load, watts []float64) (Fit, error) {
	samples := usableSamples(load, watts)
	if len(samples) < minFitSamples {
		return refuse(TooFewSamples, "the history has under %d samples of both watts and CPU load; wait for more", minFitSamples)
	}
	low := samples[edgeSamples].load
	high := samples[len(samples)-1-edgeSamples].load
	if high-low < minFitSpan {
		return refuse(NarrowLoad, "CPU load spanned only %.0f%% to %.0f%%, and a fit needs %.0f percentage points; vary the node's load",
			100*low, 100*high, 100*minFitSpan)
	}
	curve, ok := regress(samples)
	if !ok || curve.At(1) < minFitRise*curve.At(0) || curve.At(high) <= curve.At(low) {
		return refuse(Unrelated, "watts do not rise with CPU load; check the meter")
	}
	curve.forceRising(samples[len(samples)/2].load)
	fit := Fit{Curve: curve, Error: medianError(samples, curve.along(samples)), Samples: len(samples)}
	if !(fit.Error <= maxFitError) { // NaN fails too
		return refuse(Unrelated, "CPU load explains watts only to within %.0f%%, and the limit is %.0f%%; something else, such as a GPU, sets the draw",
			100*fit.Error, 100*maxFitError)
	}
	return fit, nil
}

// usableSamples returns the samples that could be true, in order of load.
func usableSamples(load, watts []float64) []sample {
	var samples []sample
	for i := range min(len(load), len(watts)) {
		if load[i] >= 0 && load[i] <= 1 && watts[i] > 0 && !math.IsInf(watts[i], 0) {
			samples = append(samples, sample{load[i], watts[i]})
		}
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.load, b.load) })
	return samples
}

// forceRising makes every step of a curve rise by at least a tenth of the mean, because Cost would read a
// flat one as free. It works outwards from a well-measured load, so that a bad end cannot move the middle.
func (c Curve) forceRising(anchor float64) {
	steps := len(c) - 1
	least := (c[steps] - c[0]) / Watts(10*steps)
	middle := int(math.Round(anchor * float64(steps)))
	for i := middle + 1; i <= steps; i++ {
		c[i] = max(c[i], c[i-1]+least)
	}
	for i := middle - 1; i >= 0; i-- {
		c[i] = min(c[i], c[i+1]-least)
		if c[i] <= 0 {
			c[i] = c[i+1] / 2
		}
	}
}
