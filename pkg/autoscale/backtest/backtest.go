// Package backtest replays a series of request rates against the autoscaler's policies and
// the HPA's algorithm. All that it reports is modelled.
package backtest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
	"github.com/wattpack/wattpack/pkg/autoscale"
)

// The model. A replica is one core.
const (
	period         = 15 * time.Second
	ticksPerMinute = int(time.Minute / period)
	startUp        = time.Minute
	peakReplicas   = 40
	minReplicas    = 2
	maxReplicas    = 1000
	// Response time is idleResponse / (1 − utilisation), in seconds.
	idleResponse, worstResponse, slowResponse = 0.05, 10.0, 0.25
)

// A Result is what one policy made of the load.
type Result struct {
	Policy           string  `json:"policy"`
	ViolationMinutes int     `json:"violationMinutes"`
	ReplicaHours     float64 `json:"replicaHours"`
	// Replicas and Response are means for each minute.
	Replicas, Response []float64 `json:"-"`
}

// A policy is told of the period that has just ended, and returns the replicas it wants.
type policy interface {
	decide(now time.Time, seen autoscale.Sample, wanted, ready int) int
}

// Run replays the requests of each minute under the HPA, Threshold and Capacity.
func Run(ctx context.Context, requests []float64) ([]Result, error) {
	if len(requests) == 0 || slices.Max(requests) == 0 {
		return nil, errors.New("the part to replay has no requests")
	}
	results := []Result{{Policy: "hpa"}, {Policy: v1alpha1.Threshold}, {Policy: v1alpha1.Capacity}}
	for i, p := range []policy{&hpa{}, newForecasting(v1alpha1.Threshold), newForecasting(v1alpha1.Capacity)} {
		if err := results[i].replay(ctx, p, requests); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// replay runs one policy over the load, which is scaled so that its peak needs peakReplicas cores.
func (r *Result) replay(ctx context.Context, p policy, requests []float64) error {
	peak := slices.Max(requests)
	now := time.Unix(0, 0)
	// readyAt holds when each replica is ready, oldest first. All start as the HPA would leave them.
	readyAt := make([]time.Time, max(hpaReplicas(requests[0]/peak*peakReplicas), minReplicas))
	for _, count := range requests {
		var replicas, response float64
		for range ticksPerMinute {
			ready := readyBy(readyAt, now)
			seen := serve(count/peak*peakReplicas, ready)
			seen.Rate = count / 60
			replicas += float64(len(readyAt))
			response += seen.Response
			now = now.Add(period)
			wanted := p.decide(now, seen, len(readyAt), ready)
			for len(readyAt) < wanted {
				readyAt = append(readyAt, now.Add(startUp))
			}
			readyAt = readyAt[:wanted]
		}
		r.add(replicas/float64(ticksPerMinute), response/float64(ticksPerMinute))
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (r *Result) add(replicas, response float64) {
	r.Replicas = append(r.Replicas, replicas)
	r.Response = append(r.Response, response)
	r.ReplicaHours += replicas / 60
	if response > slowResponse {
		r.ViolationMinutes++
	}
}

func readyBy(readyAt []time.Time, now time.Time) int {
	if starting := slices.IndexFunc(readyAt, now.Before); starting >= 0 {
		return starting
	}
	return len(readyAt)
}

// serve shows a policy the CPU that was used, which is less than the demand under overload.
func serve(demand float64, ready int) autoscale.Sample {
	idle := max(1-demand/float64(ready), 0)
	return autoscale.Sample{CPU: min(demand, float64(ready)), Response: min(idleResponse/idle, worstResponse)}
}

// forecasting feeds the real Scaler as the controller does, with the shipped defaults.
type forecasting struct {
	scaler  autoscale.Scaler
	spec    v1alpha1.ForecastScalerSpec
	config  apis.Autoscaling
	history autoscale.History
}

func newForecasting(policy string) *forecasting {
	f := &forecasting{spec: v1alpha1.DefaultSpec(), config: apis.DefaultConfiguration().Autoscaling}
	f.spec.Policy = policy
	f.spec.MinReplicas = minReplicas
	f.spec.MaxReplicas = maxReplicas
	return f
}

func (f *forecasting) decide(now time.Time, seen autoscale.Sample, wanted, _ int) int {
	step := f.config.Step.Duration
	if now.Truncate(step).Equal(now) {
		f.history.Add(now, []autoscale.Sample{seen}, f.config.Samples())
	}
	return int(f.scaler.Decide(&autoscale.Question{
		Now: now, Spec: &f.spec, History: f.history.Until(now, seen), Step: step, MaxLag: f.config.MaxLag, Replicas: int32(wanted), Request: 1,
	}).Replicas)
}
