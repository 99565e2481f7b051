package backtest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wattpack/wattpack/internal/reference/referencetest"
	"github.com/wattpack/wattpack/pkg/autoscale"
)

func TestHPAByHand(t *testing.T) {
	for name, c := range map[string]struct {
		cores               float64
		wanted, ready, want int
	}{
		"within the tolerance":     {6.5, 10, 10, 10}, // 65/60 = 1.08
		"over it":                  {6.7, 10, 10, 12}, // ⌈6.7/0.6⌉
		"within it, below":         {11, 20, 20, 20},  // 55/60 = 0.92
		"under it":                 {5.3, 10, 10, 9},
		"starting pods would do":   {10, 16, 10, 16}, // 10/16/0.6 = 1.04
		"starting pods are plenty": {10, 30, 10, 30},
		"starting pods are few":    {10, 12, 10, 17},
		"at most double":           {50, 10, 10, 20},
		"or four more":             {50, 2, 2, 6},
		"the minimum":              {0, 5, 5, 2},
	} {
		if got := new(hpa).decide(time.Time{}, autoscale.Sample{CPU: c.cores}, c.wanted, c.ready); got != c.want {
			t.Errorf("%s: got %d replicas, want %d", name, got, c.want)
		}
	}
}

func TestHPAWaitsFiveMinutesToScaleDown(t *testing.T) {
	var h hpa
	got := []int{h.decide(time.Time{}, autoscale.Sample{CPU: 6}, 10, 10)}
	for range 20 {
		got = append(got, h.decide(time.Time{}, autoscale.Sample{CPU: 2}, 10, 10))
	}
	if want := append(slices.Repeat([]int{10}, 20), 4); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReplayByHand(t *testing.T) {
	// 25 cores start on 42 replicas. 15 s after they become 40 the HPA wants 67, ready 60 s later.
	var r Result
	if err := r.replay(t.Context(), &hpa{}, []float64{250, 400, 400}); err != nil {
		t.Fatal(err)
	}
	replicas, response := []float64{42, (42 + 3*67) / 4.0, 67}, []float64{0.05 * 42 / 17, 1.05, (1.05 + 3*0.05*67/27) / 4}
	if !floats.EqualApprox(r.Replicas, replicas, 1e-9) || !floats.EqualApprox(r.Response, response, 1e-9) ||
		r.ViolationMinutes != 2 || math.Abs(r.ReplicaHours-floats.Sum(replicas)/60) > 1e-9 {
		t.Errorf("got %+v, want %v, %v and 2 violations", r, replicas, response)
	}
	if got := serve(5, 2); got != (autoscale.Sample{CPU: 2, Response: 10}) {
		t.Errorf("an overload gave %+v", got)
	}
}

func run(t *testing.T, requests []float64) []Result {
	t.Helper()
	results, err := Run(t.Context(), requests)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestNoPolicySeesALaterSample(t *testing.T) {
	random, load := rand.New(rand.NewPCG(1, 2)), make([]float64, 240)
	for i := range load {
		load[i] = 100 + 50*math.Sin(float64(i)/20) + 20*random.Float64()
	}
	load[0] = 300 // the peak, which sets the scale
	before := run(t, load)
	for _, cut := range []int{61, 100, 175} {
		after := run(t, slices.Concat(load[:cut], slices.Repeat([]float64{300}, len(load)-cut)))
		for i, r := range after {
			if !slices.Equal(r.Replicas[:cut], before[i].Replicas[:cut]) || slices.Equal(r.Replicas, before[i].Replicas) {
				t.Errorf("%s: a change from minute %d must alter the replicas from then on, and only those", r.Policy, cut)
			}
		}
	}
}

// runFortnight replays the first 14 days of a request log that is not shipped.
func runFortnight(t *testing.T, name string) []Result {
	t.Helper()
	requests, err := ReadLoad(referencetest.Path(t, "data/load/"+name))
	if err != nil {
		t.Fatal(err)
	}
	results := run(t, requests[:14*24*60])
	for _, r := range results {
		t.Logf("%s: %d violation minutes on %.0f replica-hours", r.Policy, r.ViolationMinutes, r.ReplicaHours)
	}
	return results
}

func TestCapacityServesASmoothLoad(t *testing.T) {
	results := runFortnight(t, "worldcup-1998.csv")
	if hpa, capacity := results[0], results[2]; 1000*capacity.ViolationMinutes > len(capacity.Replicas) || capacity.ReplicaHours > hpa.ReplicaHours {
		t.Error("want Capacity to have at most one violation minute in 1,000, on no more replica-hours than the HPA")
	}
}

func TestCapacityHalvesTheHPAsViolationsOnNASAsLoad(t *testing.T) {
	results := runFortnight(t, "nasa-1995.csv")
	if hpa, capacity := results[0], results[2]; 2*capacity.ViolationMinutes > hpa.ViolationMinutes || capacity.ReplicaHours > hpa.ReplicaHours {
		t.Error("want Capacity to have at most half the HPA's violation minutes, on no more replica-hours")
	}
}
