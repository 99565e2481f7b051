package energy_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wattpack/wattpack/pkg/energy"
)

var fitTruth = energy.Curve{46.9, 87.8, 107, 124, 141, 156, 171, 191, 215, 243, 272}

// noisyHistory draws n samples between two loads, with 5% noise. 2% are outliers, at
// 0.1 to 5 times the truth.
func noisyHistory(seed uint64, truth func(float64) energy.Watts, n int, low, high float64) (load, watts []float64) {
	random := rand.New(rand.NewPCG(seed, 1))
	for range n {
		u := low + (high-low)*random.Float64()
		factor := 1 + 0.05*random.NormFloat64()
		if random.Float64() < 0.02 {
			factor = 0.1 + 4.9*random.Float64()
		}
		load, watts = append(load, u), append(watts, float64(truth(u))*factor)
	}
	return load, watts
}

// fitError is the mean relative error over all 11 points, extrapolated ones included.
func fitError(curve energy.Curve, truth func(float64) energy.Watts) float64 {
	var sum float64
	for i, w := range curve {
		sum += math.Abs(float64(w/truth(float64(i)/10)) - 1)
	}
	return sum / float64(len(curve))
}

func TestFitRecoversCurves(t *testing.T) {
	for name, truth := range map[string]func(float64) energy.Watts{
		"steep from idle": fitTruth.At,
		"straight":        energy.Curve{100, 200}.At,
		"small board":     energy.Curve{2.7, 5.1, 6.4}.At,
		"smooth":          func(u float64) energy.Watts { return energy.Watts(50 + 60*(1-math.Exp(-8*u)) + 150*u*u) },
	} {
		for seed := range uint64(10) {
			fit, err := energy.FitCurve(noisyHistory(seed, truth, 1000, 0.05, 0.9))
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if got := fitError(fit.Curve, truth); len(fit.Curve) != 11 || got > 0.03 {
				t.Errorf("%s, seed %d: %.1f is %.1f%% off", name, seed, fit.Curve, 100*got)
			}
			// Half of normal noise lies within 0.674 deviations: 3.4%.
			if fit.Samples != 1000 || math.Abs(fit.Error-0.034) > 0.006 {
				t.Errorf("%s, seed %d: error %.3f of %d samples, want about 0.034 of 1000", name, seed, fit.Error, fit.Samples)
			}
		}
	}
}

func TestFitFallsSteeplyToAnUnseenIdle(t *testing.T) {
	fit, err := energy.FitCurve(noisyHistory(1, fitTruth.At, 1000, 0.2, 0.7))
	if c := fit.Curve; err != nil || c[1]-c[0] < 1.5*(c[2]-c[1]) {
		t.Errorf("got %.1f, %v; want a first step well above the second", c, err)
	}
}

func TestFitIgnoresImpossibleSamples(t *testing.T) {
	load, watts := noisyHistory(1, fitTruth.At, 200, 0, 1)
	want, _ := energy.FitCurve(load, watts)
	got, err := energy.FitCurve(
		append(load, math.NaN(), -0.1, 1.1, 0.5, 0.5, 0.5, 0.5),
		append(watts, 100, 100, 100, math.NaN(), math.Inf(1), 0))
	if err != nil || got.Samples != 200 || !slices.Equal(got.Curve, want.Curve) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestFitRefusals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	gpu := func(u float64) energy.Watts { return energy.Watts((50 + 200*u) * (1 + 9*random.Float64())) }
	for name, c := range map[string]struct {
		truth     func(float64) energy.Watts
		n         int
		low, high float64
		want      energy.RefusalReason
	}{
		"nothing":     {fitTruth.At, 0, 0, 1, energy.TooFewSamples},
		"a few":       {fitTruth.At, 50, 0, 1, energy.TooFewSamples},
		"narrow":      {fitTruth.At, 1000, 0.2, 0.4, energy.NarrowLoad},
		"stuck meter": {energy.Curve{246, 246}.At, 1000, 0, 1, energy.Unrelated},
		"falling":     {energy.Curve{200, 100}.At, 1000, 0, 1, energy.Unrelated},
		"a GPU":       {gpu, 1000, 0, 1, energy.Unrelated},
	} {
		load, watts := noisyHistory(1, c.truth, c.n, c.low, c.high)
		// One spike must not widen the range.
		_, err := energy.FitCurve(append(load, 1), append(watts, float64(c.truth(1))))
		if refusal, ok := errors.AsType[*energy.Refusal](err); !ok || refusal.Reason != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestFitAlwaysRises(t *testing.T) {
	random, fitted := rand.New(rand.NewPCG(1, 1)), 0
	for seed := range uint64(300) {
		truth := make(energy.Curve, 2+random.IntN(12))
		for i := range truth {
			truth[i] = energy.Watts(math.Exp(7 * random.Float64()))
		}
		low := random.Float64() / 2
		fit, err := energy.FitCurve(noisyHistory(seed, truth.At, 60+random.IntN(200), low, low+0.5))
		if err != nil {
			continue
		}
		fitted++
		previous := energy.Watts(0)
		for _, w := range fit.Curve {
			if !(w > previous) {
				t.Fatalf("samples of %.1f gave %v", truth, fit.Curve)
			}
			previous = w
		}
	}
	if fitted < 50 {
		t.Errorf("only %d histories gave a curve", fitted)
	}
}
