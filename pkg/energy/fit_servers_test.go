package energy_test

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"testing"

	"github.com/wattpack/wattpack/internal/reference/referencetest"
	"github.com/wattpack/wattpack/pkg/energy"
)

// publishedCurves returns SPECpower results, whose last 11 columns are watts.
func publishedCurves(t *testing.T) []energy.Curve {
	t.Helper()
	data := referencetest.Read(t, "data/power/servers.csv")
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("read %d rows: %v", len(rows), err)
	}
	curves := make([]energy.Curve, len(rows)-1)
	for i, row := range rows[1:] {
		for _, field := range row[len(row)-11:] {
			watts, err := strconv.ParseFloat(field, 64)
			if err != nil {
				t.Fatal(err)
			}
			curves[i] = append(curves[i], energy.Watts(watts))
		}
	}
	return curves
}

func TestFitPublishedServers(t *testing.T) {
	const seeds = 20
	curves := publishedCurves(t)
	for _, c := range []struct {
		samples                int
		low, high, worstAtMost float64
	}{
		{1000, 0.05, 0.9, 0.03},
		{200, 0.05, 0.9, 0.05},
		{1000, 0.05, 0.5, 0.15},
		{1000, 0.3, 0.8, 0.15},
	} {
		var sum, worst float64
		for i, truth := range curves {
			for seed := range seeds {
				fit, err := energy.FitCurve(noisyHistory(uint64(i*seeds+seed), truth.At, c.samples, c.low, c.high))
				if err != nil {
					t.Fatalf("%v: %v", truth, err)
				}
				off := fitError(fit.Curve, truth.At)
				sum, worst = sum+off, max(worst, off)
			}
		}
		t.Logf("%d servers, %d samples over loads %g to %g: mean %.2f%%, worst %.2f%%",
			len(curves), c.samples, c.low, c.high, 100*sum/float64(seeds*len(curves)), 100*worst)
		if worst > c.worstAtMost {
			t.Errorf("the worst is over %g%%", 100*c.worstAtMost)
		}
	}
}
