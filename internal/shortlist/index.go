package shortlist

import (
	"fmt"
	"math"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/internal/pinning"
	"github.com/wattpack/wattpack/pkg/fleet"
)

const (
	// maxClasses bounds the index's memory, at 4 bytes a node each. A pod of yet another class starts it afresh.
	maxClasses = 512
	// maxAge is how long a cost is trusted while nothing changes. What a Job pins depends on the time.
	maxAge = time.Minute
)

// An index holds what ranks every node in flat arrays, so that a pod can look at all of them.
type index struct {
	// nodes is the snapshot's list. The other arrays are in its order.
	nodes       []fwk.NodeInfo
	generations []int64
	rooms       []room
	// fullness is from 0 for an empty node to 1.
	fullness []float32

	// changed lists the nodes that have changed since the classes were begun.
	changed []int
	classes map[class]*merits
	// revision and begun tell which telemetry the classes were costed by, and when.
	revision uint64
	begun    time.Time
	// hasGPUs says that some node has been seen with modelled GPUs.
	hasGPUs bool
}

// A room is the millicores and bytes that no pod has requested.
type room struct{ cpu, memory int64 }

// A class is the pods that the cost function treats much alike.
type class struct {
	estimate estimate
	// cores, memory and the stay's runtime are rounded to a power of two. memory costs nothing, and is 0, in a cluster without GPUs.
	cores, memory float64
	stay          pinning.Stay
	extended      string
}

// merits holds, for one class, 1 / the cost on each node. It is 0 where the class cannot run.
type merits struct {
	byNode []float32
	// seen is how much of index.changed it has taken in.
	seen int
}

// rankingFor brings the index up to date, as far as a pod needs it.
func (x *index) rankingFor(nodes []fwk.NodeInfo, cycle *fleet.Cycle, e estimate) ranking {
	x.follow(nodes)
	stale := cycle.Revision() != x.revision || cycle.Now.Sub(x.begun).Abs() > maxAge
	if stale || len(x.changed) > 4*len(nodes) || len(x.classes) >= maxClasses {
		x.changed = x.changed[:0]
		x.classes = map[class]*merits{}
		x.revision = cycle.Revision()
		x.begun = cycle.Now
	}
	needs := cycle.Pod.Exact()
	return ranking{
		index:   x,
		merits:  x.meritsFor(cycle, e),
		needs:   room{needs.GetMilliCPU(), needs.GetMemory()},
		packing: e.packing,
	}
}

// follow notes the nodes that have changed. The scheduler's cache gives every change of a node, or
// of its pods, a generation that no other node has. So a node that moves in the list is noticed too.
func (x *index) follow(nodes []fwk.NodeInfo) {
	if len(nodes) != len(x.nodes) || x.classes == nil {
		*x = index{
			generations: make([]int64, len(nodes)), rooms: make([]room, len(nodes)), fullness: make([]float32, len(nodes)),
			classes: map[class]*merits{},
		}
	}
	x.nodes = nodes
	for i, node := range nodes {
		if generation := node.GetGeneration(); generation != x.generations[i] {
			x.generations[i] = generation
			x.rooms[i] = roomOf(node)
			x.fullness[i] = fullnessOf(node)
			x.changed = append(x.changed, i)
		}
	}
}

// roomOf returns a node's unrequested room. One with no slot for a pod has less than any pod needs.
func roomOf(node fwk.NodeInfo) room {
	has := node.GetAllocatable()
	if len(node.GetPods()) >= has.GetAllowedPodNumber() {
		return room{-1, -1}
	}
	taken := node.GetRequested()
	return room{max(has.GetMilliCPU()-taken.GetMilliCPU(), 0), max(has.GetMemory()-taken.GetMemory(), 0)}
}

// fullnessOf estimates what the packing plugins give a node, from 0 to 1. Like
// ResourceVectorSimilarity, it gives a quarter for holding any pod at all.
func fullnessOf(node fwk.NodeInfo) float32 {
	if len(node.GetPods()) == 0 {
		return 0
	}
	has := node.GetAllocatable()
	taken := node.GetNonZeroRequested()
	cpu := float32(taken.GetMilliCPU()) / float32(max(has.GetMilliCPU(), 1))
	memory := float32(taken.GetMemory()) / float32(max(has.GetMemory(), 1))
	return 0.25 + 0.75*(min(cpu, 1)+min(memory, 1))/2
}

// meritsFor costs a typical pod of the cycle's class, on the nodes that have changed since that was last done.
func (x *index) meritsFor(cycle *fleet.Cycle, e estimate) []float32 {
	hadGPUs := x.hasGPUs
	c := x.classOf(cycle.Pod, e)
	typical := *cycle.Pod
	typical.Requests.CPU = c.cores
	typical.Requests.Memory = c.memory
	typical.Stay = c.stay
	asTypical := *cycle
	asTypical.Pod = &typical

	m := x.classes[c]
	if m == nil {
		m = &merits{byNode: make([]float32, len(x.nodes))}
		x.classes[c] = m
		for i, node := range x.nodes {
			m.byNode[i] = x.meritOf(&asTypical, node, e)
		}
	} else {
		for _, i := range x.changed[m.seen:] {
			m.byNode[i] = x.meritOf(&asTypical, x.nodes[i], e)
		}
	}
	m.seen = len(x.changed)
	if x.hasGPUs != hadGPUs {
		return x.meritsFor(cycle, e) // its class has changed
	}
	return m.byNode
}

func (x *index) classOf(pod *fleet.Pod, e estimate) class {
	c := class{estimate: e, cores: nearestPowerOfTwo(pod.Requests.CPU), stay: pod.Stay}
	c.stay.Runtime = time.Duration(nearestPowerOfTwo(float64(pod.Stay.Runtime)))
	if x.hasGPUs {
		c.memory = nearestPowerOfTwo(pod.Requests.Memory)
	}
	if len(pod.Extended) > 0 {
		c.extended = fmt.Sprint(pod.Extended)
	}
	return c
}

func nearestPowerOfTwo(value float64) float64 { return math.Exp2(math.Round(math.Log2(value))) }

// meritOf returns 1 / the cost of the cycle's pod on a node, or 0 if it cannot run there.
func (x *index) meritOf(cycle *fleet.Cycle, info fwk.NodeInfo, e estimate) float32 {
	node := cycle.Node(info)
	x.hasGPUs = x.hasGPUs || node.Machine.GPUs.Cards > 0
	if node.Allocatable.CPU <= 0 || !hasFree(info, cycle.Pod.Extended) {
		return 0
	}
	const leastCost = 1e-9 // as EnergyAwareEATSVM scores
	return float32(1 / max(cycle.Cost(node, e.load, e.carbon), leastCost))
}

// hasFree reports whether a node has the extended resources left.
func hasFree(node fwk.NodeInfo, extended map[v1.ResourceName]int64) bool {
	for name, wanted := range extended {
		if wanted > node.GetAllocatable().GetScalarResources()[name]-node.GetRequested().GetScalarResources()[name] {
			return false
		}
	}
	return true
}
