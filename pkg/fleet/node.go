package fleet

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// Shares are parts of a node's allocatable CPU and memory.
type Shares struct {
	CPU, Memory float64
}

// Traits is what the Node object alone tells.
type Traits struct {
	Settings apis.NodeSettings
	Machine  energy.Machine
	// ReadySince is zero unless the node is Ready.
	ReadySince time.Time

	node *v1.Node
}

// A Node is an immutable view of a node, its pods and its telemetry.
type Node struct {
	generation int64
	pods       int
	snapshot   *telemetry.Snapshot

	*Traits
	Sample      *telemetry.Sample
	Allocatable telemetry.Requests
	// Requested and Measured are the load under each Basis.
	Requested, Measured Shares
	// Cautious is Measured with every request that the sample has yet to show fully used.
	Cautious     Shares
	CarbonFactor float64
	// Empty says that the node holds only DaemonSet and static pods.
	Empty bool
}

func newNode(traits *Traits, info fwk.NodeInfo, snapshot *telemetry.Snapshot) *Node {
	n := &Node{
		generation:  info.GetGeneration(),
		pods:        len(info.GetPods()),
		snapshot:    snapshot,
		Traits:      traits,
		Sample:      snapshot.Node(traits.node.Name),
		Allocatable: requestsOf(info.GetAllocatable()),
		Empty: !slices.ContainsFunc(info.GetPods(), func(p fwk.PodInfo) bool {
			return !apis.BelongsToNode(p.GetPod())
		}),
	}
	n.Requested = n.SharesOf(requestsOf(info.GetNonZeroRequested()))
	covered := n.SharesOf(n.Sample.Covered)
	n.Measured = Shares{
		CPU:    estimate(n.Sample.CPU, n.Requested.CPU, covered.CPU, snapshot.CPURatio),
		Memory: estimate(n.Sample.Memory, n.Requested.Memory, covered.Memory, snapshot.MemoryRatio),
	}
	n.Cautious = Shares{
		CPU:    estimate(n.Sample.CPU, n.Requested.CPU, covered.CPU, 1),
		Memory: estimate(n.Sample.Memory, n.Requested.Memory, covered.Memory, 1),
	}
	n.CarbonFactor = energy.CarbonFactor(&traits.Settings, n.Sample.GridIntensity, snapshot.WorstGridIntensity)
	return n
}

// estimate brings a sample up to date with the requests that came or went since, so that
// a burst does not herd onto the node that looked idle half a minute ago.
func estimate(sample apis.Maybe, requested, covered, ratio float64) float64 {
	if !sample.Known {
		return ratio * requested
	}
	return max(sample.Value+ratio*(requested-covered), 0)
}

// SharesOf turns amounts into shares of the node. A resource that it lacks has share 0.
func (n *Node) SharesOf(r telemetry.Requests) Shares {
	return Shares{share(r.CPU, n.Allocatable.CPU), share(r.Memory, n.Allocatable.Memory)}
}

func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return max(part/whole, 0)
}

func requestsOf(r fwk.Resource) telemetry.Requests {
	return telemetry.Requests{CPU: float64(r.GetMilliCPU()) / 1000, Memory: float64(r.GetMemory())}
}
