package power

import (
	"iter"
	"math"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file keeps headroom: free room on the awake nodes, so that the next pod need not wait for a boot.

// A node sleeps only if all the headroom remains, and wakes once under wakeShare of it does. With
// a headroom of 10 cores, a sleep must leave 10 free, and a wake comes at under 8. The gap keeps one
// pod's coming and going from cycling a node.
const (
	sleepShare = 1.0
	wakeShare  = 0.8
)

// By default, room is kept for the median pod of the last day. While pods keep coming, which is at
// least minRecentArrivals within recentWindow, it is also kept for one at their recentPercentile.
// The very largest is always left out, as it may be a nightly backup: of 10, the second largest counts.
const (
	recentWindow      = 3 * time.Hour
	recentPercentile  = 95
	minRecentArrivals = 10
)

// headroomPods returns the sizes of pod that must each fit on some node. Pods with each kind of GPU,
// and those with none, are sized apart, because room for one is no use to another.
func headroomPods(config apis.Headroom, day, recent []arrival, gpuResources []v1.ResourceName) (sizes []need) {
	// GPUs come first: a node woken for them has CPU to spare too.
	for _, resource := range append(slices.Clone(gpuResources), "") {
		otherKind := func(a arrival) bool { return a.gpuResource != resource }
		dayOfKind := slices.DeleteFunc(slices.Clone(day), otherKind)
		recentOfKind := slices.DeleteFunc(slices.Clone(recent), otherKind)
		// GPUs idle too dearly to be kept up all day after one job.
		if resource != "" && len(recentOfKind) < minRecentArrivals {
			continue
		}
		sizes = append(sizes, headroomSizes(config, dayOfKind, recentOfKind)...)
	}
	return sizes
}

// headroomSizes returns the sizes for one kind of pod, the largest first. The median is kept
// beside the recent size, which may be more than any sleeping node could hold.
func headroomSizes(config apis.Headroom, day, recent []arrival) []need {
	if config.PodPercentile != apis.AutoPercentile {
		return []need{percentile(day, config.PodPercentile)}
	}
	median := percentile(day, 50)
	if len(recent) < minRecentArrivals {
		return []need{median}
	}
	secondLargest := len(recent) - 2
	large := sizeAtRank(recent, min(len(recent)*recentPercentile/100, secondLargest))
	large.Amount = large.atLeast(median.Amount)
	large.gpus = max(large.gpus, median.gpus)
	return []need{large, median}
}

// lacksRoomFor reports whether another node is needed to keep room for a pod of some size. That is
// so if the given share of the pod fits no schedulable node, and a node that can return would hold it.
//
// The returning node must hold the whole pod, whatever the share. Otherwise, for a pod of 10 cores,
// a node of 9 would be woken as holding 8, and put back to sleep as not holding 10.
func (r *round) lacksRoomFor(pod need, share float64) bool {
	anotherWouldHelp := false
	for _, node := range r.candidates {
		// No node sleeps on the strength of GPUs that may never register.
		gpusInDoubt := share == sleepShare && node.awaitedDevices[pod.gpuResource] > 0
		if !node.offersHeadroomFor(pod) || gpusInDoubt {
			continue
		}
		if node.schedulable && node.fits(pod.share(share)) {
			return false
		}
		if !node.schedulable && !anotherWouldHelp {
			anotherWouldHelp = node.canReturn() && node.fitsWhenEmpty(pod)
		}
	}
	return anotherWouldHelp
}

// offersHeadroomFor reports whether a node's room counts for a pod. GPUs that failed to register do
// not, although the node sleeps with them on record: it would be woken for them again and again.
func (n *Node) offersHeadroomFor(pod need) bool {
	return n.untainted && n.failedDevices[pod.gpuResource] == 0
}

// A shortfall is room that the schedulable nodes lack. Its zero value is none.
type shortfall struct {
	why string
	// podSize must fit on one node, and total over all.
	podSize need
	total   Amount
}

// shortfalls compares the schedulable nodes with a share of the headroom, and yields all that they
// lack. Each is worked out only when it is asked for, since a search mostly needs just the first.
func (r *round) shortfalls(share float64) iter.Seq[shortfall] {
	return func(yield func(shortfall) bool) {
		nodes, free, requested := r.schedulableTotals()
		if nodes < r.Config.MinAwakeNodes {
			if !yield(shortfall{why: "power.minAwakeNodes"}) {
				return
			}
		}
		// This one only prevents a sleep. wakeForWindows times the wakes.
		if share == sleepShare && nodes < r.keptCount {
			if !yield(shortfall{why: "power.keepAwake"}) {
				return
			}
		}
		for _, pod := range r.history.headroomPods {
			if !r.lacksRoomFor(pod, share) {
				continue
			}
			if !yield(shortfall{why: "power.headroom.podPercentile", podSize: pod.share(share), total: pod.times(share)}) {
				return
			}
		}
		if r.lacksReserve(share) {
			missing := r.reserve.minus(r.freeRoom())
			if !yield(shortfall{why: "power.reserve", podSize: need{Amount: r.history.urgency.podSize}, total: missing}) {
				return
			}
		}
		wanted := requested.times(share * r.Config.Headroom.Percent / 100)
		if !free.holds(wanted) {
			yield(shortfall{why: "power.headroom.percent", total: wanted.minus(free)})
		}
	}
}

// schedulableTotals sums up the nodes that would take a pod without tolerations.
func (r *round) schedulableTotals() (nodes int, free, requested Amount) {
	for _, node := range r.candidates {
		if node.untainted && node.schedulable {
			nodes++
			free = free.plus(node.free)
			requested = requested.plus(node.size.minus(node.free))
		}
	}
	return nodes, free, requested
}

// firstShortfall returns the first of the shortfalls, or none.
func (r *round) firstShortfall(share float64) shortfall {
	for short := range r.shortfalls(share) {
		return short
	}
	return shortfall{}
}

// keepHeadroom brings up nodes until nothing is short that a node could help with.
func (r *round) keepHeadroom() {
	for {
		node, why := r.nextForHeadroom()
		if node == nil {
			return
		}
		r.bringUp(node, "it is needed for "+why)
	}
}

// nextForHeadroom returns the best node for the first shortfall that has one, or nil.
func (r *round) nextForHeadroom() (_ *candidate, why string) {
	for short := range r.shortfalls(wakeShare) {
		for _, node := range r.wakeChoices(short.podSize, short.total, math.MaxInt64) {
			resting := node.State == apis.Asleep && r.Now.Sub(node.Since) < r.Config.MinOffTime.Duration
			if node.offersHeadroomFor(short.podSize) && !resting {
				return node, short.why
			}
		}
	}
	return nil, ""
}
