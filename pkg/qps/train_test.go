package qps_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/qpstest"
)

// samples returns the synthetic runs that keep accepts, as it leaves them.
func samples(keep func(i int, s *qps.Sample) bool) (kept []qps.Sample) {
	for i, s := range qpstest.Samples("resnet", 1, "nano", 100) {
		if keep == nil || keep(i, &s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func edited(edit func(i int, s *qps.Sample)) []qps.Sample {
	return samples(func(i int, s *qps.Sample) bool { edit(i, s); return true })
}

func withoutTemperature(every int) []qps.Sample {
	return edited(func(i int, s *qps.Sample) {
		if i%every == 0 {
			s.Before.Temperature, s.During.Temperature = apis.Maybe{}, apis.Maybe{}
		}
	})
}

func TestTrainingFallsBack(t *testing.T) {
	// The law gives 100 − 30 − 30/4 − (50 − 40)/2 = 57.5 here.
	before := qps.Readings{CPU: 30, Memory: 30, Temperature: apis.Known(50)}
	for name, c := range map[string]struct {
		samples []qps.Sample
		want    float64
		warning string
	}{
		"clean": {samples(nil), 57.5, ""},
		// Temperature counts as its mean, 55.
		"no sensor":         {withoutTemperature(1), 55, ""},
		"few temperatures":  {withoutTemperature(2), 55, "without temperature, which 32 samples lack"},
		"most temperatures": {withoutTemperature(10), 57.5, "leaves out 7 samples"},
		"constant load":     {samples(func(_ int, s *qps.Sample) bool { return s.Before.CPU == 0 }), 87.5, "constant cpu_before"},
		"constant memory":   {samples(func(_ int, s *qps.Sample) bool { return s.Before.Memory == 0 }), 65, ""},
		"collinear":         {samples(func(_ int, s *qps.Sample) bool { return s.Before.CPU == s.Before.Memory }), 57.5, ""},
		"constant QPS":      {edited(func(_ int, s *qps.Sample) { s.QPS = 9 }), 9, "predicts the mean"},
		// Load is clamped to the greatest seen, which stood for 60%.
		"shares":           {edited(func(_ int, s *qps.Sample) { s.Before.CPU /= 100; s.During.CPU /= 100 }), 27.5, "in percent"},
		"saturated device": {edited(func(_ int, s *qps.Sample) { s.During.CPU = 100 }), 57.5, ""},
		"a short pair":     {append(samples(nil), qpstest.Samples("resnet", 1, "pi", 9)[:7]...), 57.5, `"resnet" on "pi" has too few samples`},
	} {
		t.Run(name, func(t *testing.T) {
			training, err := qps.Train(c.samples)
			if err != nil {
				t.Fatal(err)
			}
			if got := training.Model.Named("resnet").Devices["nano"].Predict(before).QPS; math.Abs(got-c.want) > 1e-6 {
				t.Errorf("predicts %g, want %g", got, c.want)
			}
			if got := strings.Join(training.Warnings, "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
				t.Errorf("warns %q, want %q", got, c.warning)
			}
		})
	}
}

func TestTrainingRefuses(t *testing.T) {
	for _, c := range []struct {
		samples []qps.Sample
		want    string
	}{
		{nil, "no samples"},
		{samples(nil)[:7], "it has 7 and needs 8"},
		{slices.Repeat(samples(nil), 80), "over the limit of 5000"},
		{append(samples(nil), edited(func(_ int, s *qps.Sample) { s.QPS = math.NaN() })[0]), `"resnet" on "nano": a value is NaN`},
		{append(samples(nil), edited(func(_ int, s *qps.Sample) { s.Before.Memory = math.Inf(1) })[0]), "NaN or infinite"},
	} {
		if _, err := qps.Train(c.samples); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestHeldOutErrorIsHonest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	result := func(edit func(int, *qps.Sample)) qps.Result {
		training, err := qps.Train(edited(edit))
		if err != nil {
			t.Fatal(err)
		}
		return training.Results[0]
	}
	// The law's spread is √(500 + 31.25 + 31.25) = 23.7.
	if r := result(func(_ int, s *qps.Sample) { s.QPS += 2 * random.NormFloat64() }); r.HeldOutError < 1.5 || r.HeldOutError > 3 || math.Abs(r.BaselineError-24) > 2 {
		t.Errorf("with noise of 2, the errors are %g and %g, want about 2 and 24", r.HeldOutError, r.BaselineError)
	}
	if r := result(func(_ int, s *qps.Sample) { s.QPS = 100 * random.Float64() }); r.HeldOutError < 0.95*r.BaselineError {
		t.Errorf("pure noise is predicted to %g, and by its mean to %g", r.HeldOutError, r.BaselineError)
	}
}

func TestTheOrderOfRowsDoesNotMatter(t *testing.T) {
	rows := edited(func(_ int, s *qps.Sample) { s.QPS = math.Round(s.QPS / 20) }) // so that rows tie
	want := qpstest.JSON(t, qpstest.Model(t, rows))
	slices.Reverse(rows)
	if got := qpstest.JSON(t, qpstest.Model(t, rows)); !bytes.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func BenchmarkTrainAtTheLimit(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	rows := slices.Repeat(samples(nil), 78)
	for i := range rows {
		rows[i].QPS += random.Float64()
	}
	for b.Loop() {
		qpstest.Model(b, rows)
	}
}
