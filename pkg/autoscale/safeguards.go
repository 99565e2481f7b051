package autoscale

import (
	"math"
	"slices"
	"time"
)

// As under the HPA's default behaviour, the replicas may double, or grow by four, in a period.
const (
	growthFactor   = 2
	growthReplicas = 4
	// growthPeriod is the HPA's 15 s, less a second for a decision that comes a little early.
	growthPeriod = 14 * time.Second
)

// allowForUnknownPods corrects an answer towards the present replicas where some pods' CPU use is not known. As
// in the HPA, such pods count as idle on the way up, and as fully busy on the way down.
func (q *Question) allowForUnknownPods(replicas int32) int32 {
	switch {
	case replicas > q.Replicas && q.Unproven > 0:
		proven := 1 - q.Unproven/q.present().CPU
		return max(int32(math.Ceil(float64(replicas)*proven-1e-9)), q.Replicas)
	case replicas < q.Replicas && q.Unmeasured > 0:
		share := q.Spec.Capacity.Share()
		busy := float64(q.Unmeasured) * q.Request * max(share, 1)
		return replicas + min(q.need(busy, share), q.Replicas-replicas)
	}
	return replicas
}

// limitGrowth bounds the replicas by the fewest that there were within the last period.
func (s *Scaler) limitGrowth(q *Question, replicas int32) int32 {
	period := min(growthPeriod, q.Step)
	s.found = slices.DeleteFunc(s.found, func(w recommendation) bool { return q.Now.Sub(w.at) >= period })
	s.found = append(s.found, recommendation{q.Now, q.Replicas})
	fewest := q.Replicas
	for _, w := range s.found {
		fewest = min(fewest, w.replicas)
	}
	return min(replicas, max(growthFactor*fewest, fewest+growthReplicas, q.Replicas))
}
