package simulate

import (
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// sampleAge is how far telemetry lags, as with MicroK8s's scrape interval.
const sampleAge = 30 * time.Second

// A sampler stands in for Prometheus. It shows the nodes as they were sampleAge ago.
type sampler struct {
	// unseen are the changes that are too recent to show, oldest first.
	unseen []change
	// seen is each node's use as it shows now, by node index.
	seen []use
	// changed says that seen has changed since snapshot was made.
	changed  bool
	snapshot *telemetry.Snapshot
}

// A change is a node's new use, and the time at which telemetry shows it.
type change struct {
	shows time.Duration
	node  int
	use   use
}

// record notes a node's use after a pod has come or gone.
func (s *sampler) record(now time.Duration, n *node) {
	s.unseen = append(s.unseen, change{now + sampleAge, n.index, n.use})
}

// next returns when the next change shows, or never.
func (s *sampler) next() time.Duration {
	if len(s.unseen) == 0 {
		return never
	}
	return s.unseen[0].shows
}

// catchUp shows the changes that are old enough, and reports whether there were any.
func (s *sampler) catchUp(now time.Duration) (news bool) {
	for s.next() <= now {
		oldest := s.unseen[0]
		s.unseen = s.unseen[1:]
		s.seen[oldest.node] = oldest.use
		s.changed = true
		news = true
	}
	return news
}

// cpuRatio returns the share of their requests that pods are seen to use, or 0 if none is seen.
func (s *sampler) cpuRatio() float64 {
	var all use
	for _, seen := range s.seen {
		all = all.plus(seen, 1)
	}
	return share(all.used.milliCPU, all.nonZeroRequested.milliCPU)
}

// publishTelemetry gives the plugins a snapshot of what the sampler shows. It is called just
// before one is needed, and does nothing if the last is still true.
func (r *run) publishTelemetry() {
	if !r.sampler.changed {
		return
	}
	r.sampler.changed = false
	samples := make([]telemetry.Sample, len(r.nodes))
	byName := make(map[string]*telemetry.Sample, len(r.nodes))
	for i, n := range r.nodes {
		seen := r.sampler.seen[i]
		samples[i] = telemetry.Sample{
			CPU:         apis.Known(share(seen.used.milliCPU, n.allocatable.milliCPU)),
			Memory:      apis.Known(share(seen.used.memory, n.allocatable.memory)),
			Covered:     seen.nonZeroRequested.requests(),
			Allocatable: n.allocatable.requests(),
			GPUs:        gpuSample(&n.machine.GPUs, seen),
		}
		byName[n.object.Name] = &samples[i]
	}
	r.sampler.snapshot = telemetry.NewSnapshot(r.clock.Now(), byName)
	r.placer.Fleet.SetTelemetry(r.sampler.snapshot)
}
