package telemetry

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// fillFromMetricsAPI supplies the CPU and memory that Prometheus did not. A cluster without
// that API is no fault.
func (r *Reader) fillFromMetricsAPI(ctx context.Context, samples map[string]*Sample, nodes *index, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, r.config.Timeout.Duration)
	defer cancel()
	body, err := r.cluster.Get().AbsPath("/apis/metrics.k8s.io/v1beta1/nodes").SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	var list metricsv1.NodeMetricsList
	if err := json.Unmarshal(body, &list); err != nil {
		return err
	}
	for _, item := range list.Items {
		sample := samples[item.Name]
		if sample == nil || now.Sub(item.Timestamp.Time) > r.config.MaxAge.Duration {
			continue
		}
		// A kubelet's clock may be ahead of ours, and no pod is known to run later than now.
		origin := Origin{Source: MetricsAPI, Time: now.Add(min(item.Timestamp.Sub(now), 0))}
		status := nodes.byKey[item.Name].Status
		for signal, name := range map[Signal]v1.ResourceName{CPU: v1.ResourceCPU, Memory: v1.ResourceMemory} {
			used, reported := item.Usage[name]
			capacity := status.Capacity[name]
			allocatable := status.Allocatable[name]
			whole := cmp.Or(capacity.AsApproximateFloat64(), allocatable.AsApproximateFloat64())
			// A saturated node reads slightly over its capacity.
			share := used.AsApproximateFloat64() / whole
			believable := reported && share >= 0 && share < 1.1
			if believable && !sample.Value(signal).Known {
				sample.set(signal, apis.Known(min(share, 1)), origin)
			}
		}
	}
	return nil
}
