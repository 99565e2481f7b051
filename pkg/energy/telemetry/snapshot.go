// Package telemetry tells what nodes really do, as immutable snapshots.
package telemetry

import "github.com/wattpack/wattpack/pkg/apis"

// A Sample is what is known of one node. Its signals fail independently.
type Sample struct {
	// CPU and Memory are the shares in use, from 0 to 1.
	CPU, Memory apis.Maybe
	// GridIntensity is in gCO2e/kWh.
	GridIntensity apis.Maybe
	// Covered is the requests whose use CPU and Memory already include. Metrics lag
	// placement; what is requested now, less this, is what they have yet to show.
	Covered Requests
}

// A Snapshot is every node's sample at one time. It is never changed once published.
type Snapshot struct {
	Nodes map[string]*Sample
	// CPURatio and MemoryRatio are the cluster's use per unit requested.
	CPURatio, MemoryRatio float64
	// WorstGridIntensity is the highest of any sample.
	WorstGridIntensity apis.Maybe
}

// Empty returns a snapshot that knows nothing, under which load is the requested share.
func Empty() *Snapshot { return &Snapshot{CPURatio: 1, MemoryRatio: 1} }

var unknown Sample

// Node returns a node's sample, which is never nil.
func (s *Snapshot) Node(name string) *Sample {
	if sample := s.Nodes[name]; sample != nil {
		return sample
	}
	return &unknown
}
