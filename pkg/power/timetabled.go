package power

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file has nodes up in time for pods that will be created at a known time.

// A Run is a set of pods that will be created at a known time, as a CronJob's are.
type Run struct {
	// Of names its source for people, as in "CronJob shop/backup".
	Of   string
	Due  time.Time
	Pods []*v1.Pod
}

// Notice returns how far ahead a run matters. From stay on, a node that it needs begins no
// sleep, since that could not end in time or would be too short to pay. From wake on, one is woken for it.
func (c *Cluster) Notice() (stay, wake time.Duration) {
	for _, n := range c.Nodes {
		if n.Pin != "" {
			continue
		}
		stop := ShutdownTime + c.Config.Timeouts.Silence.Duration
		if c.Config.OnPlug(n.Object.Name) {
			stop = silenceBeforeCut(&c.Config.Timeouts)
		}
		stay = max(stay, SettleTime+stop+c.shortestSleep(n)+n.wakeLead())
		wake = max(wake, n.wakeLead())
	}
	return stay, wake
}

// placeRuns finds the pods of each run a node, and keeps that up. It follows keepHeadroom, so that
// a pod which fits an awake node does not wake another by using up the headroom.
func (r *round) placeRuns() {
	if len(r.Runs) == 0 {
		return
	}
	_, wake := r.Notice()
	staying := r.rankByStaying()
	for _, run := range r.Runs {
		for i, object := range run.Pods {
			if r.effort >= maxEffort {
				return
			}
			p := NewExpectedPod(object)
			node := r.firstWithRoom(p, staying)
			if node == nil {
				node = r.placeWithoutWaking(p)
			}
			if node == nil && run.Due.Sub(r.Now) <= wake {
				node = r.wakeFor(p, p.requests.times(float64(len(run.Pods)-i)))
			}
			if node == nil {
				break // its other pods are alike
			}
			r.placement.Add(object, node.Object.Name)
			node.take(p)
			node.promised = node.promised.plus(p.requests)
			node.awaitedRun = cmp.Or(node.awaitedRun, run.Of)
		}
	}
}

// releasePromises frees the room that runs were given. No scheduler keeps it for them, so the
// reserve must still cover it.
func (r *round) releasePromises() {
	for _, node := range r.candidates {
		node.free = node.free.plus(node.promised)
	}
}

// firstWithRoom returns the first of some nodes that takes pods and fits this one, or nil.
func (r *round) firstWithRoom(p *Pod, nodes []*candidate) *candidate {
	return r.firstFit(p.Object, func(yield func(string) bool) {
		for _, node := range nodes {
			if node.schedulable && node.free.holds(p.requests) && !yield(node.Object.Name) {
				return
			}
		}
	})
}

// rankByStaying returns the nodes that cannot sleep now, and then those in use, the least wasteful first.
// The node that a run gets is not drained, so it takes the one whose drain is the least likely.
func (r *round) rankByStaying() []*candidate {
	ranked := []*candidate{}
	waste := map[*candidate]float64{}
	for _, node := range r.candidates {
		switch {
		case node.Pin != "" || len(r.windowBlockers(node)) > 0:
			waste[node] = -1
		case node.workloadPods == 0:
			continue
		case r.pinningPods(node) == "":
			waste[node] = float64(node.weigh(node.IdleWatts())) / max(node.size.CPU-node.free.CPU, 0.001)
		}
		ranked = append(ranked, node)
	}
	slices.SortStableFunc(ranked, func(a, b *candidate) int { return cmp.Compare(waste[a], waste[b]) })
	return ranked
}

// placeWithoutWaking finds a pod a node that has yet to stop, or returns nil.
func (r *round) placeWithoutWaking(p *Pod) *candidate {
	if node := r.firstWithRoom(p, r.candidates); node != nil {
		return node
	}
	for _, node := range r.candidates {
		if node.State == apis.Draining && node.canBringUp() && node.free.holds(p.requests) && r.fitsOnceAwake(p, node) {
			r.bringUp(node, "pod "+p.String()+" is expected")
			return node
		}
	}
	return nil
}
