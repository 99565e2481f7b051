package simulate

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A fitCache remembers, for one pass over the queue, where pods cannot go. That spares the
// framework most of a backlog.
//
// To a filter, a trace's pods differ only in size and in whether the reserve is open to them,
// and a pass only fills nodes. So the refusal of one pod holds for every larger pod.
type fitCache struct {
	// nodes may still take a pod.
	nodes []*node
	// mostFree is the most CPU, and the most memory, that any of them has left.
	mostFree resources
	// refused are the pods that the framework turned down although they could take the reserve,
	// and refusedBesideReserve those that could not.
	refused, refusedBesideReserve frontier
	refusals                      int
}

// The nodes that a fitCache can start from.
const (
	awakeNodes = true
	otherNodes = false
)

// newFitCache starts from the nodes that are awake, or from those that are not.
func (r *run) newFitCache(awake bool) *fitCache {
	fits := &fitCache{}
	for _, n := range r.nodes {
		if !n.unschedulable && (n.status.State == apis.Awake) == awake {
			fits.nodes = append(fits.nodes, n)
		}
	}
	fits.updateMostFree()
	return fits
}

// updateMostFree must follow a change to the nodes, or to their pods.
func (fits *fitCache) updateMostFree() {
	fits.mostFree = resources{}
	for _, n := range fits.nodes {
		free := n.allocatable.plus(n.use.requested, -1)
		fits.mostFree = resources{max(fits.mostFree.milliCPU, free.milliCPU), max(fits.mostFree.memory, free.memory)}
	}
}

// mayTake reports whether a pod is worth asking the framework about.
func (fits *fitCache) mayTake(u *use) bool {
	if !u.requested.fitsIn(fits.mostFree) || fits.refused.hasAtMost(u) {
		return false
	}
	return slices.ContainsFunc(fits.nodes, func(n *node) bool { return n.isLargeEnough(n.use.plus(*u, 1)) })
}

// mayTakeFrom reports whether any pod of a block is worth asking about.
func (fits *fitCache) mayTakeFrom(b *block) bool {
	return slices.ContainsFunc(b.smallest, fits.mayTake)
}

// selectNode returns the node that the framework picks for a pod, or "". It does not ask where
// the cache already knows that the pod fits nowhere.
func (r *run) selectNode(ctx context.Context, fits *fitCache, p *pod) (string, error) {
	if !fits.mayTake(&p.use) {
		return "", nil
	}
	refused := &fits.refused
	if r.isKeptFromReserve(p) {
		refused = &fits.refusedBesideReserve
	}
	if refused.hasAtMost(&p.use) {
		return "", nil
	}
	r.publishTelemetry()
	name, err := r.placer.Place(ctx, r.Profile, p.object)
	if name != "" || err != nil {
		return name, err
	}
	refused.add(&p.use)
	fits.refusals++
	if fits.refusals == 1 {
		return "", nil // where pods are alike, one refusal stands for all
	}
	if r.sawEmptyRequest {
		return "", nil // such a pod may fit a node that refuses smallestPod
	}
	return "", r.dropRefusingNodes(ctx, fits)
}

// dropRefusingNodes takes out of the cache the nodes that refuse even the smallest pod, as busy ones do.
func (r *run) dropRefusingNodes(ctx context.Context, fits *fitCache) error {
	unasked := fits.nodes
	names := func(yield func(string) bool) {
		for len(unasked) > 0 {
			name := unasked[0].object.Name
			unasked = unasked[1:]
			if !yield(name) {
				return
			}
		}
	}
	fits.nodes = nil
	trial := r.placer.Try(ctx, r.Profile)
	for len(unasked) > 0 {
		name := trial.FirstFit(smallestPod, names)
		if name == "" {
			break
		}
		fits.nodes = append(fits.nodes, r.byName[name])
	}
	fits.updateMostFree()
	return trial.End()
}

// smallestPod is the least that a filter can be asked to fit. It has requests, since a pod
// without any counts at upstream's defaults.
var smallestPod = &v1.Pod{Spec: v1.PodSpec{Containers: []v1.Container{{Resources: v1.ResourceRequirements{
	Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse("1m"), v1.ResourceMemory: resource.MustParse("1")},
}}}}}
