// Package telemetry tells what nodes really do, as immutable snapshots read from
// Prometheus and metrics.k8s.io.
package telemetry

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// A Sample is what is known of one node. Its signals fail independently.
type Sample struct {
	// CPU and Memory are the shares in use, from 0 to 1.
	CPU, Memory apis.Maybe
	// Temperature is the CPU's, in °C.
	Temperature apis.Maybe
	// FreeDisk is the bytes available where images are kept.
	FreeDisk apis.Maybe
	Watts    apis.Maybe
	// UncheckedWatts is what the first source of watts gave, believed or not.
	UncheckedWatts apis.Maybe
	// GridIntensity is in gCO2e/kWh.
	GridIntensity apis.Maybe
	// Covered is the requests whose use CPU and Memory already include. Metrics lag
	// placement; what is requested now, less this, is what they have yet to show.
	Covered Requests
	// CoveredInference counts the inference pods that CPU includes.
	CoveredInference float64
	Allocatable      Requests
	// Origins has a zero Origin for each unknown signal.
	Origins [Signals]Origin
	GPUs    GPUSample
}

// Value returns a signal's reading.
func (s *Sample) Value(signal Signal) apis.Maybe { return *s.field(signal) }

// Fresh returns a signal's reading, unless that was only kept from an earlier poll.
func (s *Sample) Fresh(signal Signal) apis.Maybe {
	if s.Origins[signal].Bridged() {
		return apis.Maybe{}
	}
	return s.Value(signal)
}

func (s *Sample) set(signal Signal, value apis.Maybe, origin Origin) {
	*s.field(signal) = value
	s.Origins[signal] = origin
}

func (s *Sample) field(signal Signal) *apis.Maybe {
	return [Signals]*apis.Maybe{&s.CPU, &s.Memory, &s.Temperature, &s.FreeDisk, &s.Watts, &s.GridIntensity}[signal]
}

// A Snapshot is every node's sample at one time. It is never changed once published.
type Snapshot struct {
	Time  time.Time
	Nodes map[string]*Sample
	// CPURatio and MemoryRatio are the cluster's use per unit requested.
	CPURatio, MemoryRatio float64
	// PodMemory is the bytes in use by those pods that lack a memory request and are measured.
	PodMemory map[types.NamespacedName]float64
	// HasLoad says that some node's CPU load is known.
	HasLoad bool
	// WorstGridIntensity is the highest of any sample.
	WorstGridIntensity apis.Maybe
	Faults             []Fault
	// Unmatched has, for each signal, the labels of up to 100 series that belong to no node.
	Unmatched [Signals][]string
	// Rejected are the readings of watts that were not believed.
	Rejected []Rejection

	forecastIntensity apis.Maybe
}

// WithForecastIntensity returns a copy in which GridIntensityOf and CarbonFactorOf fall back on a provider's figure for the present.
func (s *Snapshot) WithForecastIntensity(intensity apis.Maybe) *Snapshot {
	copied := *s
	copied.forecastIntensity = intensity
	return &copied
}

// Empty returns a snapshot that knows nothing, under which load is the requested share.
func Empty() *Snapshot { return &Snapshot{CPURatio: 1, MemoryRatio: 1} }

// NewSnapshot returns a snapshot of the samples, with the figures that span them.
func NewSnapshot(now time.Time, nodes map[string]*Sample) *Snapshot {
	s := &Snapshot{Time: now, Nodes: nodes}
	var cpu, memory usage
	for _, n := range nodes {
		s.HasLoad = s.HasLoad || n.CPU.Known
		cpu.add(n.CPU, n.Allocatable.CPU*1000, n.Covered.CPU*1000)
		memory.add(n.Memory, n.Allocatable.Memory, n.Covered.Memory)
		if n.GridIntensity.Known && n.GridIntensity.Value >= s.WorstGridIntensity.Value {
			s.WorstGridIntensity = n.GridIntensity
		}
	}
	s.CPURatio = cpu.ratio()
	s.MemoryRatio = memory.ratio()
	return s
}

// usage sums whole millicores or bytes, so that the order of a map cannot change the sum.
type usage struct{ used, requested int64 }

func (u *usage) add(share apis.Maybe, allocatable, covered float64) {
	if share.Known {
		u.used += int64(share.Value * allocatable)
		u.requested += int64(covered)
	}
}

// minRatio keeps new pods weighing something on a cluster whose old ones idle. The upper
// bound is 1, so that a node without a sample never looks fuller than its requests, which
// packing would reward.
const minRatio = 0.2

func (u usage) ratio() float64 {
	if u.requested <= 0 {
		return 1
	}
	return energy.Clamp(float64(u.used)/float64(u.requested), minRatio, 1)
}

var unknown Sample

// Node returns a node's sample, which is never nil.
func (s *Snapshot) Node(name string) *Sample {
	if sample := s.Nodes[name]; sample != nil {
		return sample
	}
	return &unknown
}
