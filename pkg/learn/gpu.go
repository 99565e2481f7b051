package learn

import (
	"math"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// planGPUs returns the annotations to set about a node's GPUs, and whether their watts are known once that is done.
func planGPUs(settings *apis.GPUSettings, history *telemetry.History) (changes map[string]string, modelled bool) {
	changes = map[string]string{}
	if history.GPUCards > 0 && history.GPUCards != settings.LearnedCards {
		changes[apis.LearnedGPUCountKey] = strconv.Itoa(history.GPUCards)
	}
	if settings.Watts.Known() {
		return changes, true
	}
	fit := energy.FitGPU(history.GPUs)
	changed := hasMoved(settings.Learned.Idle, fit.Idle) || hasMoved(settings.Learned.Busy, fit.Busy)
	if fit.Known() && changed {
		changes[apis.LearnedGPUWattsKey] = format(energy.Curve{energy.Watts(fit.Idle), energy.Watts(fit.Busy)})
	}
	return changes, fit.Known() || settings.Learned.Known()
}

// forgetGPUs drops from a history the readings of cards that a node no longer shows, so that they
// are not learned again. It returns the annotations to remove once the cards are surely gone.
func forgetGPUs(node *v1.Node, history *telemetry.History, now time.Time) (removals map[string]string) {
	if apis.ShowsNoGPUs(node, history.GPUsLastSeen, now) {
		history.GPUs = nil
		history.GPUCards = 0
	}
	if !apis.GPUsAreGone(node, history.GPUsLastSeen, now) {
		return nil
	}
	removals = map[string]string{}
	for _, key := range []string{apis.LearnedGPUCountKey, apis.LearnedGPUWattsKey} {
		if _, written := node.Annotations[key]; written {
			removals[key] = ""
		}
	}
	return removals
}

func hasMoved(before, after float64) bool { return math.Abs(after-before) > realChange*before }

// withoutGPUs returns the history of the host alone, from the times at which its GPUs were measured too.
func withoutGPUs(history telemetry.History) telemetry.History {
	host := history
	host.Load = nil
	host.Watts = nil
	for i, gpus := range history.GPUWatts {
		if gpus.Known {
			host.Load = append(host.Load, history.Load[i])
			host.Watts = append(host.Watts, history.Watts[i]-gpus.Value)
		}
	}
	return host
}
