package power

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// This file counts the memory of pods that request none. To a scheduler they fit anywhere, so it
// would let a drain fill a node until the kernel kills something.

// maxMemoryShare is how full a drain may leave a node, as the shipped profile's NodeHeadroom has it.
const maxMemoryShare = 0.95

// takeIfMemoryAllows counts a pod that a drain would move to a node, and reports whether the node has the memory.
// The scheduler knows none of this, so there is no use in looking for a node that has.
func (r *round) takeIfMemoryAllows(to *candidate, p *Pod) bool {
	to.take(p)
	to.movedIn = append(to.movedIn, p)
	pods := slices.Concat(to.pods, to.movedIn)
	if !slices.ContainsFunc(pods, func(p *Pod) bool { return p.lacksMemoryRequest }) {
		return true
	}
	// Such pods count as though they had requested what they use.
	promised := to.size.Memory - to.free.Memory
	for _, p := range pods {
		bytes, _ := r.memoryOf(p)
		promised += bytes - p.requests.Memory
	}
	if promised > to.size.Memory {
		return false
	}
	used, known := r.usedMemory(to)
	return !known || used+r.memoryMovedIn(to) <= maxMemoryShare*memoryCapacity(to)
}

// memoryOf returns the bytes that a pod counts at. known is false if that is only upstream's default.
func (r *round) memoryOf(p *Pod) (bytes float64, known bool) {
	if !p.lacksMemoryRequest {
		return p.requests.Memory, true
	}
	if used, measured := r.Telemetry.PodMemory[types.NamespacedName{Namespace: p.Object.Namespace, Name: p.Object.Name}]; measured {
		return max(used, p.requests.Memory), true
	}
	return telemetry.RequestsOf(p.Object).Memory, false
}

// memoryMovedIn returns the most that the pods moved to a node can bring. Those that are not
// measured may hold all that their present node uses, but together no more than that.
func (r *round) memoryMovedIn(to *candidate) (total float64) {
	// Both are by the node that the pods come from.
	brought := map[string]float64{}
	unmeasured := map[string]bool{}
	for _, p := range to.movedIn {
		bytes, known := r.memoryOf(p)
		from := p.Object.Spec.NodeName
		brought[from] += bytes
		unmeasured[from] = unmeasured[from] || !known
	}
	for name, bytes := range brought {
		// Once pods are on the move both nodes' figures include them, which would call a sound drain off.
		if from := r.byName[name]; unmeasured[name] && from != nil && from.State == apis.Awake {
			used, _ := r.usedMemory(from)
			bytes = max(bytes, used)
		}
		total += bytes
	}
	return total
}

func (r *round) usedMemory(node *candidate) (bytes float64, known bool) {
	share := r.Telemetry.Node(node.Object.Name).Memory
	return share.Value * memoryCapacity(node), share.Known
}

func memoryCapacity(node *candidate) float64 {
	return cmp.Or(node.Object.Status.Capacity.Memory().AsApproximateFloat64(), node.size.Memory)
}
