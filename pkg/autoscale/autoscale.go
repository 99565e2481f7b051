// Package autoscale sizes a workload from a forecast of its load. It is pure: samples go in
// and a number of replicas comes out, so the controller and the backtest decide alike.
// Layer: planners, pure.
package autoscale

import (
	"math"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
)

// A Sample is a workload's load at one time. NaN is unknown.
type Sample struct {
	// CPU is the cores that all its pods use, Response is in seconds, and Rate is requests a second.
	CPU, Response, Rate float64
}

// A Question is all that a decision is made from.
type Question struct {
	Now  time.Time
	Spec *v1alpha1.ForecastScalerSpec
	// History has a sample for each Step, and ends with the present.
	History []Sample
	Step    time.Duration
	MaxLag  int
	// Replicas is how many are wanted now, and Request the cores that each asks for.
	Replicas int32
	Request  float64
	// Boot is how long a node takes to wake, or 0 if none sleeps.
	Boot time.Duration
	// Unproven is the cores of the present that pods used which have only just become Ready. They
	// keep replicas, and add none.
	Unproven float64
	// Unmeasured is how many serving pods have no CPU use in the present.
	Unmeasured int32
}

// A Decision is how many replicas a workload is to have, and why.
type Decision struct {
	// Replicas is how many to run now, and Ahead how many nodes should be woken for. Both are
	// within the minimum and the maximum.
	Replicas, Ahead int32
	// Limited says that the maximum is too few.
	Limited bool
	// Reason is Forecast, or why none was used. Message says more.
	Reason, Message string
}

// The reasons.
const (
	Forecast        = "Forecast"
	NoMetrics       = "NoMetrics"
	ShortHistory    = "ShortHistory"
	SingularFit     = "SingularFit"
	WorseThanNaive  = "WorseThanNoChange"
	NoResponseTimes = "NoResponseTimes"
)

// A Scaler decides for one workload. Its zero value is ready, and losing it only delays a
// scale-down.
type Scaler struct {
	forecaster forecaster
	// recommendations are the recent answers, of which the highest holds.
	recommendations []recommendation
	// found are the replicas that recent decisions started from.
	found []recommendation
	// ahead is the highest recent Ahead.
	ahead recommendation
	// stepped is when the Threshold policy last moved.
	stepped time.Time
}

// A recommendation is a number of replicas at a time.
type recommendation struct {
	at       time.Time
	replicas int32
}

// Decide returns the replicas for a workload. Without metrics it holds them as they are, and
// without a forecast it follows the present load.
func (s *Scaler) Decide(q *Question) Decision {
	if len(q.History) == 0 || !usable(q.present().CPU) {
		s.recommendations = nil // time without metrics does not count towards a scale-down
		held := q.Spec.Clamp(q.Replicas)
		return Decision{Replicas: held, Ahead: held, Reason: NoMetrics, Message: "Prometheus has no CPU use for its pods, so the replicas are held"}
	}
	outlook, refusal := s.forecaster.forecast(q)
	var d Decision
	switch {
	case refusal != nil:
		d = s.react(q, refusal)
	case q.Spec.Policy == v1alpha1.Threshold:
		d = s.threshold(q, outlook)
	default:
		d = s.capacity(q, outlook)
	}
	needed := q.allowForUnknownPods(d.Replicas)
	neededAhead := max(q.allowForUnknownPods(d.Ahead), needed)
	d.Limited = needed > q.Spec.MaxReplicas
	d.Replicas = q.Spec.Clamp(s.limitGrowth(q, needed))
	d.Ahead = s.holdAhead(q, q.Spec.Clamp(neededAhead))
	return d
}

func (q *Question) present() Sample { return q.History[len(q.History)-1] }

func usable(v float64) bool { return v >= 0 && !math.IsInf(v, 0) }

// need returns the replicas that carry a demand at a share of their request.
func (q *Question) need(cores, share float64) int32 {
	return int32(min(math.Ceil(cores/(q.Request*share)-1e-9), math.MaxInt32))
}

// stabilize delays a scale-down, as the HPA's stabilization window does: it returns the highest
// recommendation of the last while. A new Scaler counts the replicas that it found as one.
func (s *Scaler) stabilize(q *Question, replicas int32, while time.Duration) int32 {
	if s.recommendations == nil {
		s.recommendations = []recommendation{{q.Now, q.Replicas}}
	}
	s.recommendations = slices.DeleteFunc(s.recommendations, func(w recommendation) bool { return q.Now.Sub(w.at) >= max(while, reactiveDelay) })
	s.recommendations = append(s.recommendations, recommendation{q.Now, replicas})
	for _, w := range s.recommendations {
		if q.Now.Sub(w.at) < while {
			replicas = max(replicas, min(w.replicas, q.Replicas))
		}
	}
	return replicas
}

// holdAhead keeps a peak for a boot's time, so that one low forecast does not put back to sleep
// the node that was woken for it.
func (s *Scaler) holdAhead(q *Question, ahead int32) int32 {
	if ahead >= s.ahead.replicas || q.Now.Sub(s.ahead.at) >= q.Boot {
		s.ahead = recommendation{q.Now, ahead}
	}
	return q.Spec.Clamp(s.ahead.replicas)
}
