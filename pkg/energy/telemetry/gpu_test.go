package telemetry

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

func readyGPUNode(advertised int64) *v1.Node {
	node := &v1.Node{}
	node.Name = "n"
	node.Status.Allocatable = apis.Devices{apis.DefaultGPUResource: advertised}.RestoredTo(nil)
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}}
	return node
}

// sampleGPUs returns what a reader makes of some figures.
func (r *Reader) sampleGPUs(node *v1.Node, figures map[string]float64, now time.Time) GPUSample {
	if r.gpuNodes == nil {
		r.gpuNodes = map[string]time.Time{}
	}
	samples := map[string]*Sample{"n": {}}
	r.fillGPUs(samples, newIndex([]*v1.Node{node}), map[string]gpuFigures{"n": {0: figures}}, false, now)
	r.podLog.cover(samples, time.Minute)
	return samples["n"].GPUs
}

func twoCardsAt(watts float64) map[string]float64 {
	return map[string]float64{figureCards: 2, figureWatts: 2 * watts, figureHottest: watts}
}

func TestCardsOfUnknownWattsAreIdleOnlyAtALowDraw(t *testing.T) {
	oneRated := twoCardsAt(300)
	oneRated[figureBusy] = 0
	oneRated[figureRated] = 1
	for name, c := range map[string]struct {
		figures map[string]float64
		want    apis.Maybe
	}{
		"a low draw":                  {twoCardsAt(12), apis.Known(0)},
		"a high draw":                 {twoCardsAt(300), apis.Maybe{}},
		"one card has no utilisation": {oneRated, apis.Maybe{}},
	} {
		if got := new(Reader).sampleGPUs(readyGPUNode(2), c.figures, time.Time{}).Active; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSharesCoverTheFewestCardsThatHoldThem(t *testing.T) {
	for name, c := range map[string]struct {
		advertised int64
		replicas   string
		held, want float64
	}{
		"whole cards":            {2, "", 2, 2},
		"shares of one card":     {8, "4", 4, 1},
		"shares of two":          {8, "4", 5, 2},
		"shares without a label": {8, "", 3, 1},
		"MIG slices":             {14, "1", 3, 3},
	} {
		node := readyGPUNode(c.advertised)
		node.Labels = map[string]string{"nvidia.com/gpu.replicas": c.replicas}
		r := &Reader{podLog: podLog{"pod": {node: "n", gpus: c.held}}}
		if got := r.sampleGPUs(node, twoCardsAt(300), time.Time{}).Covered; got != c.want {
			t.Errorf("%s: %g are covered, want %g", name, got, c.want)
		}
	}
}

func TestOnlyCardsThatAreGoneStopBeingMissed(t *testing.T) {
	start := time.Unix(1e9, 0)
	for advertised, missed := range map[int64]bool{0: false, 2: true} {
		r := new(Reader)
		node := readyGPUNode(advertised)
		r.sampleGPUs(node, twoCardsAt(30), start)
		if !r.sampleGPUs(node, nil, start.Add(apis.GPUsGoneAfter-time.Minute)).Missing {
			t.Errorf("with %d advertised they are forgotten too soon", advertised)
		}
		if got := r.sampleGPUs(node, nil, start.Add(apis.GPUsGoneAfter)).Missing; got != missed {
			t.Errorf("with %d advertised, Missing is %t after a day", advertised, got)
		}
	}
}
