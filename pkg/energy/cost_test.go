package energy_test

import (
	"math"
	"testing"

	"github.com/wattpack/wattpack/pkg/energy"
)

// r730 has 72 threads, so each step of its curve is 7.2 cores.
var r730 = energy.Machine{Curve: energy.Curve{46.9, 87.8, 107, 124, 141, 156, 171, 191, 215, 243, 272}, Standby: 5}

const fourCores = 4.0 / 72

func near[T ~float64](got, want T) bool { return math.Abs(float64(got-want)) < 1e-6 }

func TestCost(t *testing.T) {
	for name, c := range map[string]struct {
		step energy.Step
		want energy.Watts
	}{
		"half loaded":              {energy.Step{Load: 0.5, Added: fourCores, Reach: 1}, 4 * (171 - 156) / 7.2},                // 8.3
		"empty, cannot sleep":      {energy.Step{Added: fourCores, Reach: 1}, 4 * (191 - 46.9) / 50.4},                         // 11.4
		"empty, can sleep":         {energy.Step{Added: fourCores, Reach: 1, FromStandby: true}, 4*(215-5)/57.6 + (46.9-5)/10}, // 18.8
		"between two points":       {energy.Step{Load: 0.15, Added: fourCores, Reach: 1}, 4 * (171 - 97.4) / 32.4},             // from midway between 87.8 and 107
		"the best is out of reach": {energy.Step{Added: fourCores, Reach: 0.25}, 4 * (115.5 - 46.9) / 18},                      // to midway between 107 and 124
		"the pod itself reaches":   {energy.Step{Added: 0.1}, 87.8 - 46.9},
		"full":                     {energy.Step{Load: 1, Added: fourCores, Reach: 1}, 4 * (272 - 243) / 7.2},
		"overloaded":               {energy.Step{Load: 3, Added: fourCores, Reach: 3}, 4 * (272 - 243) / 7.2},
		"no work":                  {energy.Step{Load: 0.5, Reach: 1}, 0},
		"no work still wakes":      {energy.Step{Reach: 1, FromStandby: true}, (46.9 - 5) / 10},
	} {
		if got := r730.Cost(c.step); !near(got, c.want) {
			t.Errorf("%s: got %v W, want %v W", name, got, c.want)
		}
	}
}

func TestDrawIsTheStepItself(t *testing.T) {
	if got := r730.Draw(energy.Step{Added: 0.1}); !near(got, 87.8-46.9) {
		t.Errorf("from idle: got %v W, want 40.9 W", got)
	}
	if got := r730.Draw(energy.Step{Added: 0.1, FromStandby: true}); !near(got, 87.8-5) {
		t.Errorf("from standby: got %v W, want 82.8 W", got)
	}
}

func TestCurveAt(t *testing.T) {
	curve := energy.Curve{40, 160, 200}
	for load, want := range map[float64]energy.Watts{0: 40, 0.25: 100, 0.5: 160, 0.75: 180, 1: 200, -1: 40, 2: 200, math.NaN(): 40} {
		if got := curve.At(load); !near(got, want) {
			t.Errorf("At(%v) = %v, want %v", load, got, want)
		}
	}
}
