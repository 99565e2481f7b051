package backtest

import (
	"math"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/autoscale"
)

// The HPA's defaults, and the target that it is given.
const (
	hpaTarget     = 0.6
	hpaTolerance  = 0.1
	stabilisation = int(5 * time.Minute / period)
)

// hpa is the algorithm of the HorizontalPodAutoscaler on CPU utilisation.
type hpa struct{ recent []int }

func hpaReplicas(cores float64) int { return int(math.Ceil(cores / hpaTarget)) }

func (h *hpa) decide(_ time.Time, seen autoscale.Sample, wanted, ready int) int {
	desired := hpaReplicas(seen.CPU)
	ratio := seen.CPU / float64(ready) / hpaTarget
	if ratio > 1 {
		ratio = max(seen.CPU/float64(wanted)/hpaTarget, 1) // on the way up, pods that are not ready count as idle
	}
	if math.Abs(ratio-1) <= hpaTolerance {
		desired = wanted
	}
	h.recent = append(h.recent[max(len(h.recent)-stabilisation+1, 0):], desired)
	if desired < wanted {
		desired = min(slices.Max(h.recent), wanted)
	}
	return max(min(desired, max(2*wanted, wanted+4), maxReplicas), minReplicas)
}
