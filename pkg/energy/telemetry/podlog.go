package telemetry

import (
	"math"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// A podLog remembers when pods ran, so that a sample can be set against the requests that it
// saw. It learns that a pod has left from its absence in a later poll.
type podLog map[types.UID]*podRun

// A podRun is one pod's time on a node.
type podRun struct {
	node      string
	requests  Requests
	gpus      float64
	inference bool
	start     time.Time
	// lastSeen is, once the pod has gone, the last time that it was known to run.
	lastSeen time.Time
}

// update records the pods that run now, and forgets those that left before horizon.
func (l podLog) update(pods []*v1.Pod, now, horizon time.Time) {
	for _, pod := range pods {
		// A pod that is still pulling its image uses nothing, so no sample covers it.
		if pod.Spec.NodeName != "" && pod.Status.Phase == v1.PodRunning {
			l[pod.UID] = &podRun{
				node:      pod.Spec.NodeName,
				requests:  RequestsOf(pod),
				gpus:      gpusRequestedBy(pod),
				inference: apis.IsInference(pod),
				start:     startOf(pod),
				lastSeen:  now,
			}
		}
	}
	for uid, s := range l {
		if s.lastSeen.Before(horizon) {
			delete(l, uid)
		}
	}
}

// startOf returns when the last of a pod's containers first started, as far as its status tells.
func startOf(pod *v1.Pod) time.Time {
	start := pod.CreationTimestamp.Time
	if pod.Status.StartTime != nil {
		start = pod.Status.StartTime.Time
	}
	for _, c := range pod.Status.ContainerStatuses {
		if running := c.State.Running; running != nil && c.RestartCount == 0 && running.StartedAt.After(start) {
			start = running.StartedAt.Time
		}
	}
	return start
}

// cover sets each sample's Covered: the requests of the pods whose use its readings include.
func (l podLog) cover(samples map[string]*Sample, window time.Duration) {
	for _, s := range l {
		sample := samples[s.node]
		if sample == nil {
			continue
		}
		// A GPU's exporter adds a lag of its own, so a pod counts for as long as it is remembered.
		sample.GPUs.Covered += s.gpus
		// CPU is a mean over the window.
		share := s.share(sample.Origins[CPU].Time, window)
		sample.Covered.CPU += s.requests.CPU * share
		if s.inference {
			sample.CoveredInference += share
		}
		// Memory is read at an instant, by which a pod that has gone is wholly out of it.
		// A new pod is given the window to grow into its request.
		if at := sample.Origins[Memory].Time; !s.lastSeen.Before(at) {
			sample.Covered.Memory += s.requests.Memory * s.share(at, window)
		}
	}
	// Pods that share GPUs may all be on the same ones, so that any other that works is no pod's.
	for _, sample := range samples {
		if gpus := &sample.GPUs; gpus.sharesPerGPU > 1 {
			gpus.Covered = math.Ceil(gpus.Covered / gpus.sharesPerGPU)
		}
	}
}

// share is the part of the window up to end for which the pod ran.
func (s *podRun) share(end time.Time, window time.Duration) float64 {
	from := max(s.start.Sub(end).Seconds(), -window.Seconds())
	to := min(s.lastSeen.Sub(end).Seconds(), 0)
	return energy.Clamp((to-from)/window.Seconds(), 0, 1)
}
