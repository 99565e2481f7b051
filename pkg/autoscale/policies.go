package autoscale

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

// Without a forecast, a margin, a tolerance and a slow descent stand in for it, as in the HPA.
const (
	reactiveMargin    = 0.75
	reactiveTolerance = 0.1
	reactiveDelay     = 5 * time.Minute
)

// react sizes to the present load, for when there is no forecast.
func (s *Scaler) react(q *Question, why *refusal) Decision {
	cores := q.present().CPU
	share := reactiveMargin * q.Spec.Capacity.Share()
	needed := q.need(cores, share)
	if ratio := cores / (float64(q.Replicas) * q.Request * share); math.Abs(ratio-1) <= reactiveTolerance {
		needed = q.Replicas
	}
	replicas := s.stabilize(q, needed, max(q.Spec.Capacity.ScaleDownDelay(), reactiveDelay))
	return Decision{Replicas: replicas, Reason: why.reason, Message: why.message + ", so it follows the present load"}
}

// presentMargin leaves room for a jump that the forecast takes for noise to go on rising.
const presentMargin = 1.1

// capacity sizes to an upper quantile of demand until a new replica would be ready, and never
// below the present load and its margin.
func (s *Scaler) capacity(q *Question, o *outlook) Decision {
	spec := &q.Spec.Capacity
	z := distuv.UnitNormal.Quantile(spec.Quantile())
	share := spec.Share()
	cores := max(o.peak(q.steps(q.Spec.StartUp()), z), presentMargin*q.present().CPU)
	return Decision{
		Replicas: s.stabilize(q, q.need(cores, share), spec.ScaleDownDelay()),
		Ahead:    q.need(o.peak(q.steps(q.Spec.StartUp()+q.Boot), z), share),
		Reason:   Forecast, Message: o.describe(),
	}
}

// threshold is the rule of Kim and Kim, which looks one step ahead and so moves once a step.
func (s *Scaler) threshold(q *Question, o *outlook) Decision {
	if !o.hasResponse {
		return s.react(q, &refusal{NoResponseTimes, "The Threshold policy needs a forecast of response time, and has none"})
	}
	s.recommendations = nil // should the forecast be lost, the descent starts from what this rule left
	limits := &q.Spec.Threshold
	cores := o.peak(1, 0)
	percent := 100 * cores / (q.Request * float64(q.Replicas))
	easing := o.responseFalls && cores < q.present().CPU
	d := Decision{Replicas: q.Replicas, Reason: Forecast, Message: o.describe()}
	switch {
	case q.Now.Sub(s.stepped) < q.Step:
		// It has moved in this step already.
	case percent > float64(limits.UpperPercent) && !o.responseFalls:
		d.Replicas++
	case easing && percent < float64(limits.LowerPercent):
		d.Replicas = q.Spec.MinReplicas
	case easing:
		d.Replicas--
	}
	if q.Spec.Clamp(d.Replicas) != q.Replicas {
		s.stepped = q.Now
	}
	d.Ahead = q.need(o.peak(q.steps(q.Spec.StartUp()+q.Boot), 0), float64(limits.UpperPercent)/100)
	return d
}

// maxSteps bounds a forecast, which says little so far ahead.
const maxSteps = 120

// steps returns how many samples span a time.
func (q *Question) steps(d time.Duration) int {
	return min(max(int((d+q.Step-1)/q.Step), 1), maxSteps)
}
