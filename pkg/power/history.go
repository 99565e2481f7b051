package power

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// arrivalWindow spans a day's rhythm of work.
	arrivalWindow = 24 * time.Hour
	maxArrivals   = 500
)

// History is what a planner remembers between rounds; its zero value is ready for use.
// Losing it is safe: every wait starts again.
type History struct {
	// began is the time of the first round.
	began time.Time
	nodes map[string]*nodeHistory
	// seen holds the creation times of the pods younger than newFor, so that each arrives only once.
	seen      map[types.UID]time.Time
	arrivals  []arrival
	evictions []eviction
	urgency   urgency
	overruns  overruns
	// headroomPods are the sizes of pod to keep room for. recent is how many arrivals were within
	// recentWindow when those were worked out.
	headroomPods []need
	recent       int
	// nextSearch spaces out the searches for a node to drain, which cost the most.
	nextSearch time.Time
	// swapPartner names the node woken for a swap, which must not sleep before the next search.
	swapPartner string
	// unplaceable are the signatures of pods found to fit nowhere, while a queue takes more than one round.
	unplaceable map[podSignature]bool
	// bookings are the nodes that the last round gave to pending pods, and cutShort says that it ran out of effort.
	bookings map[types.UID]booking
	cutShort bool
	// skipped says that it passed over pods that an earlier round had no place for.
	skipped bool
}

// A nodeHistory is what History remembers of one node.
type nodeHistory struct {
	// emptySince is when its idle timer started, or zero. fitted holds the pods that have come
	// since, and would have fitted elsewhere.
	emptySince time.Time
	fitted     map[types.UID]bool
	// whyNotDrained is why the last search passed the node over. No search tries it before skipUntil.
	whyNotDrained string
	skipUntil     time.Time
}

// An arrival is the requests of a new pod, and when it was first seen.
type arrival struct {
	at       time.Time
	requests Amount
	priority int32
	// gpus is how much it requested of gpuResource, if that is not empty.
	gpuResource v1.ResourceName
	gpus        float64
}

// An eviction is remembered for an hour, for power.drain.maxMovesPerHour and for its drain's progress.
type eviction struct {
	at       time.Time
	node     string
	pod      types.UID
	workload string
}

// Evicted records an eviction that the API server accepted.
func (h *History) Evicted(now time.Time, a Action) {
	h.evictions = append(h.evictions, eviction{at: now, node: a.Node.Object.Name, pod: a.Pod.Object.UID, workload: a.Pod.Workload.Key})
}

func (h *History) node(name string) *nodeHistory {
	if h.nodes[name] == nil {
		if h.nodes == nil {
			h.nodes = map[string]*nodeHistory{}
		}
		h.nodes[name] = &nodeHistory{}
	}
	return h.nodes[name]
}

// newFor is how long after its creation a pod can still be news. It allows for a slow cache.
const newFor = 2 * time.Minute

// observe learns from the pods that are new since the last round, and forgets what is too old to
// matter. It returns the new pods that have a deadline.
//
// Of the pending pods only those that were placed count: headroom for one that fits nowhere would wake a node.
func (h *History) observe(c *Cluster, placed []*Pod, gpuResources []v1.ResourceName) (withDeadline []*Pod) {
	arrived := h.newPods(c, placed)
	for _, p := range arrived {
		want := needOf(p, gpuResources)
		h.arrivals = append(h.arrivals, arrival{at: c.Now, requests: want.Amount, gpuResource: want.gpuResource, gpus: want.gpus})
		if !p.deadline.IsZero() {
			withDeadline = append(withDeadline, p)
		}
	}
	countBefore := len(h.arrivals)
	h.arrivals = latestArrivals(h.arrivals, maxArrivals, c.Now, arrivalWindow)
	recent := arrivedSince(h.arrivals, c.Now.Add(-recentWindow))

	// The sizes take several sorts, so they are worked out only on a change.
	if len(arrived) > 0 || len(h.arrivals) != countBefore || len(recent) != h.recent {
		h.recent = len(recent)
		h.headroomPods = headroomPods(c.Config.Headroom, h.arrivals, recent, gpuResources)
	}
	h.evictions = slices.DeleteFunc(h.evictions, func(e eviction) bool { return c.Now.Sub(e.at) > time.Hour })
	if len(h.nodes) > 2*len(c.Nodes) {
		h.nodes = nil // most are of deleted nodes
	}
	return withDeadline
}

// newPods returns the young pods, bound or placed, that no earlier round has seen. Daemon pods are left out.
func (h *History) newPods(c *Cluster, placed []*Pod) (arrived []*Pod) {
	if h.seen == nil {
		h.began = c.Now
		h.seen = map[types.UID]time.Time{}
	}
	horizon := c.Now.Add(-newFor)
	note := func(pods []*Pod) {
		for _, p := range pods {
			created := p.Object.CreationTimestamp.Time
			if !created.After(horizon) || p.daemon {
				continue
			}
			if _, seen := h.seen[p.Object.UID]; !seen {
				h.seen[p.Object.UID] = created
				arrived = append(arrived, p)
			}
		}
	}
	for _, n := range c.Nodes {
		note(n.Pods)
	}
	note(placed)
	for uid, created := range h.seen {
		if !created.After(horizon) {
			delete(h.seen, uid)
		}
	}
	return arrived
}

// latestArrivals drops the oldest arrivals, until at most so many are left and all are within a window.
func latestArrivals(arrivals []arrival, most int, now time.Time, window time.Duration) []arrival {
	arrivals = keepLast(arrivals, most)
	for len(arrivals) > 0 && now.Sub(arrivals[0].at) > window {
		arrivals = arrivals[1:]
	}
	return arrivals
}

// keepLast returns at most so many items, from the end of a list.
func keepLast[T any](list []T, most int) []T { return list[max(len(list)-most, 0):] }

// arrivedSince returns the arrivals from a time on.
func arrivedSince(arrivals []arrival, since time.Time) []arrival {
	first, _ := slices.BinarySearchFunc(arrivals, since, func(a arrival, t time.Time) int { return a.at.Compare(t) })
	return arrivals[first:]
}

// percentile returns the size of pod at a percentile of some arrivals, or nothing for a percent of 0.
// CPU, memory and GPUs are each ranked apart.
func percentile(arrivals []arrival, percent float64) need {
	if len(arrivals) == 0 || percent == 0 {
		return need{}
	}
	return sizeAtRank(arrivals, min(int(percent/100*float64(len(arrivals))), len(arrivals)-1))
}

// sizeAtRank returns the CPU, the memory and the GPUs at a place among the arrivals', where 0 is the
// smallest. They must all ask for the same kind of GPU, or for none.
func sizeAtRank(arrivals []arrival, rank int) need {
	values := make([]float64, len(arrivals))
	atRank := func(value func(arrival) float64) float64 {
		for i, a := range arrivals {
			values[i] = value(a)
		}
		slices.Sort(values)
		return values[rank]
	}
	size := need{gpuResource: arrivals[0].gpuResource}
	size.CPU = atRank(func(a arrival) float64 { return a.requests.CPU })
	size.Memory = atRank(func(a arrival) float64 { return a.requests.Memory })
	size.gpus = atRank(func(a arrival) float64 { return a.gpus })
	return size
}
