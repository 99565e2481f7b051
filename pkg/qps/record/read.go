package record

import (
	"context"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
)

// Read returns a node's present sample, or an error if that lacks CPU or memory.
type Read func(ctx context.Context, node string) (*telemetry.Sample, error)

// ReadFrom returns a Read that measures as the scheduler does. It makes a new reader each time: one that is kept
// bridges a gap with its last value, which here belongs to another load.
func ReadFrom(cluster *live.Cluster, nodes []*v1.Node, config apis.Telemetry, clock clock.PassiveClock) Read {
	return func(ctx context.Context, node string) (*telemetry.Sample, error) {
		state := &live.State{Nodes: nodes}
		if _, err := cluster.Measure(ctx, state, config, clock.Now()); err != nil {
			return nil, err
		}
		if sample := state.Telemetry.Node(node); sample.CPU.Known && sample.Memory.Known {
			return sample, nil
		}
		why := "'wattpack doctor' says what to do"
		if len(state.Notes) > 0 {
			why = strings.Join(state.Notes, " ")
		}
		return nil, fmt.Errorf("the node's CPU and memory are not measured; %s", why)
	}
}
