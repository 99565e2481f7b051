package fleet

import (
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/internal/pinning"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// Shares are fractions of a node's allocatable CPU and memory, where 1 is all of it.
// Node.SharesOf makes them from an amount in cores and bytes, which is a [telemetry.Requests].
type Shares struct {
	CPU, Memory float64
}

// Traits are the facts of a node that come from its Node object alone, without its pods or telemetry.
type Traits struct {
	Settings apis.NodeSettings
	Machine  energy.Machine
	// ReadySince is zero unless the node is Ready.
	ReadySince time.Time
	Reserve    apis.Reserve

	node   *v1.Node
	status *apis.PowerStatus
}

// A Node is an immutable view of a node, its pods and its telemetry.
type Node struct {
	// generation and podCount are those of the NodeInfo that the view was made from.
	generation int64
	podCount   int
	// revision is the Cycle.Revision that it was made under. A pointer to the snapshot would serve
	// too, but would keep that in memory for as long as no cycle visits the node.
	revision uint64
	// committed is Requested with each pod raised to its MEM_REQ, which is how Sample.Covered counts pods.
	committed Shares
	// inferencePods counts its inference pods.
	inferencePods float64
	// powerEdits is the powerFacts.edits that it was made under.
	powerEdits uint64
	// dependsOnOwners says that pins was worked out from its pods' owners. Those may change while
	// the node does not, so such a view is made from scratch for each snapshot.
	dependsOnOwners bool

	Allocatable telemetry.Requests
	// Requested and Measured are the load under each Basis.
	Requested, Measured Shares
	// PromisedMemory is the bytes that pods asked for, by request or by MEM_REQ, without
	// upstream's defaults for those that name neither. UnseenMemory is the part of it that
	// only MEM_REQ tells of.
	PromisedMemory, UnseenMemory float64
	// NewInference counts the inference pods that the sample has yet to show.
	NewInference float64
	// Cautious is a high estimate of the load, for filters. It is Measured, but takes the pods that
	// are too new for the sample to use all that they request.
	Cautious Shares
	// CarbonFactor is what its watts are multiplied by, to rank it by carbon.
	CarbonFactor float64
	// HeldGPUs is what pods have requested of Machine.GPUs.
	HeldGPUs float64
	// Empty says that the node holds only DaemonSet and static pods.
	Empty bool
	// CanSleep says that it is put to sleep once it is empty. KeptOn says why not, if it has opted in.
	CanSleep bool
	KeptOn   string
	// pins sums up the pods that keep it awake and that no drain can move.
	pins pinning.Holds
	// windows are those of power.keepAwake that name it.
	windows []*apis.AwakeWindow

	// curve backs Machine.Curve. It and the fields below are copies: in a large cluster, following a
	// pointer is a cache miss for every node in every cycle.
	curve [11]energy.Watts
	Traits
	Sample telemetry.Sample
}

// newNode returns a view that has yet to be given its power facts and its telemetry.
func newNode(traits *Traits, info fwk.NodeInfo) *Node {
	n := &Node{
		generation:  info.GetGeneration(),
		podCount:    len(info.GetPods()),
		Traits:      *traits,
		Allocatable: requestsOf(info.GetAllocatable()),
	}
	n.Machine.Curve = append(n.curve[:0], n.Machine.Curve...)
	n.Requested = n.SharesOf(requestsOf(info.GetNonZeroRequested()))
	n.committed = n.Requested
	if n.Machine.GPUs.Units > 0 {
		n.HeldGPUs = apis.CountGPUs(info.GetRequested().GetScalarResources(), n.Machine.GPUs.Resource)
	}
	n.countPods(info.GetPods())
	n.PromisedMemory = float64(info.GetRequested().GetMemory()) + n.UnseenMemory
	return n
}

// clone returns a copy that can be given new telemetry.
func (n *Node) clone() *Node {
	twin := *n
	twin.Machine.Curve = append(twin.curve[:0], n.Machine.Curve...)
	return &twin
}

// noteTelemetry sets the fields that come from a snapshot.
func (n *Node) noteTelemetry(snapshot *telemetry.Snapshot) {
	n.Sample = *snapshot.Node(n.node.Name)
	n.NewInference = n.inferencePods - n.Sample.CoveredInference
	n.Measured = n.estimate(snapshot.CPURatio, snapshot.MemoryRatio)
	n.Cautious = n.estimate(1, 1)
	n.CarbonFactor = snapshot.CarbonFactorOf(n.node.Name, &n.Settings)
}

// countPods sets the fields that come from the node's pods.
func (n *Node) countPods(pods []fwk.PodInfo) {
	n.Empty = true
	for _, info := range pods {
		pod := info.GetPod()
		n.Empty = n.Empty && apis.BelongsToNode(pod)
		if apis.IsInference(pod) {
			n.inferencePods++
			need := apis.MemoryNeed(pod)
			resources := info.CalculateResource()
			n.committed.Memory += share(need-float64(resources.Non0Mem), n.Allocatable.Memory)
			n.UnseenMemory += max(need-float64(resources.Resource.GetMemory()), 0)
		}
	}
}

// estimate returns the node's present load, if pods use the given ratios of their requests.
func (n *Node) estimate(cpuRatio, memoryRatio float64) Shares {
	covered := n.SharesOf(n.Sample.Covered)
	return Shares{
		CPU:    estimate(n.Sample.CPU, n.committed.CPU, covered.CPU, cpuRatio),
		Memory: estimate(n.Sample.Memory, n.committed.Memory, covered.Memory, memoryRatio),
	}
}

// estimate returns the present load of one resource: the sample, corrected for the requests that came
// or went since. Otherwise a burst of pods would all go to the node that looked idle half a minute ago.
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
