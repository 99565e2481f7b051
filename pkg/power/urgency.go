package power

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file sizes the reserve. A pod is urgent if it arrives so near its deadline that no wake could
// be in time, so room for it must be awake already. reserve.go lays that room over the nodes.

const (
	// wakeMargin allows for a round of planning, and for the scheduler's back-off.
	wakeMargin  = 5 * time.Second
	maxDemands  = 2000
	maxPodSizes = 100
	// The median of fewer start-ups would follow one slow image pull.
	minStartUps = 5
	maxStartUps = 51
)

// urgency is what History remembers of the pods that no wake could have been in time for.
type urgency struct {
	// demands has an entry for each such pod: the requests of all urgent pods together when it arrived.
	demands []arrival
	// level is power.reserve.percentile of the demands, and priority the highest among them.
	level    Amount
	priority int32
	// podSizes are the requests of the latest urgent pods, and podSize is their median.
	podSizes []arrival
	podSize  Amount
	// startUps are the latest times from binding to running, and startUp is their median.
	startUps []time.Duration
	startUp  time.Duration
	// resumed says that the last leader's reserve has been taken over.
	resumed bool
}

// Started records how long a pod with a deadline took from being bound to running.
func (h *History) Started(took time.Duration) {
	u := &h.urgency
	took = min(max(took, 0), time.Hour)
	u.startUps = keepLast(append(u.startUps, took), maxStartUps)
	u.startUp = slices.Sorted(slices.Values(u.startUps))[len(u.startUps)/2]
}

// StartUp returns the median of the latest start-up times.
func (h *History) StartUp() time.Duration {
	if len(h.urgency.startUps) < minStartUps {
		return apis.DefaultStartUp
	}
	return h.urgency.startUp
}

// wakeTime is the least time in which a node could be woken, or 0 if none ever sleeps. A quick
// node that is up already is no help, so those that are down count first.
func (c *Cluster) wakeTime() time.Duration {
	var quickestAwake, quickestDown time.Duration
	for _, n := range c.Nodes {
		if n.Pin != "" {
			continue
		}
		wake := n.BootTime + wakeMargin
		if n.State == apis.Awake {
			quickestAwake = min(cmp.Or(quickestAwake, wake), wake)
		} else {
			quickestDown = min(cmp.Or(quickestDown, wake), wake)
		}
	}
	return cmp.Or(quickestDown, quickestAwake)
}

// slack returns how long after a time a pod can still be bound and meet its deadline.
func (r *round) slack(p *Pod, from time.Time) time.Duration {
	if p.deadline.IsZero() {
		return math.MaxInt64
	}
	return p.deadline.WithOverrun(r.history.overruns.allowedFor(p)).LatestStart(r.history.StartUp()).Sub(from)
}

// arrivedUrgent reports whether a pod could not have waited for a wake when it was created.
func (r *round) arrivedUrgent(p *Pod) bool {
	return r.slack(p, p.Object.CreationTimestamp.Time) <= r.wakeTime
}

// sizeReserve sets the room to keep free for urgent pods. If they have lately needed up to 8 cores
// together, and hold 3 now, that is 5.
func (r *round) sizeReserve() {
	u := &r.history.urgency
	u.resume(r.Cluster)
	if r.wakeTime > 0 && r.Config.Reserve.Percentile > 0 && len(u.demands) > 0 {
		r.reserve = u.level.minus(r.urgentDemand()).atLeast(Amount{})
	} else {
		r.reserve = Amount{}
	}
}

// noteUrgentArrivals takes in the urgent pods among those that have arrived, and forgets the old ones.
func (r *round) noteUrgentArrivals(arrived []*Pod) {
	u := &r.history.urgency
	urgent := slices.DeleteFunc(arrived, func(p *Pod) bool { return !r.needsReserve(p) })
	if len(urgent) > 0 {
		demand := r.urgentDemand()
		for _, p := range urgent {
			u.demands = append(u.demands, arrival{at: r.Now, requests: demand, priority: p.priority()})
			u.podSizes = keepLast(append(u.podSizes, arrival{requests: p.requests}), maxPodSizes)
		}
		u.podSize = percentile(u.podSizes, 50).Amount
	}

	countBefore := len(u.demands)
	u.demands = latestArrivals(u.demands, maxDemands, r.Now, r.Config.Reserve.Window.Duration)
	if len(urgent) == 0 && len(u.demands) == countBefore {
		return
	}
	u.level = percentile(u.demands, r.Config.Reserve.Percentile).Amount
	u.priority = math.MinInt32
	for _, demand := range u.demands {
		u.priority = max(u.priority, demand.priority)
	}
	r.sizeReserve()
}

// needsReserve reports whether the reserve is for a pod: it could not have waited for a wake, and
// some node is large enough for it.
func (r *round) needsReserve(p *Pod) bool {
	return r.arrivedUrgent(p) && slices.ContainsFunc(r.candidates, func(node *candidate) bool { return node.untainted && node.size.holds(p.requests) })
}

// urgentDemand returns the requests of all urgent pods, bound or pending.
func (r *round) urgentDemand() (sum Amount) {
	add := func(pods []*Pod) {
		for _, p := range pods {
			if r.needsReserve(p) {
				sum = sum.plus(p.requests)
			}
		}
	}
	for _, node := range r.candidates {
		add(node.pods)
	}
	add(r.Pending)
	return sum
}

// resume starts a new leader from the reserve that the last one published.
func (u *urgency) resume(c *Cluster) {
	if u.resumed {
		return
	}
	u.resumed = true
	published := arrival{at: c.Now}
	for _, n := range c.Nodes {
		if c.Now.Before(n.Reserve.Expires) {
			published.requests = published.requests.plus(reserved(n.Reserve))
			published.priority = n.Reserve.Priority
		}
	}
	if published.requests != (Amount{}) {
		u.demands = []arrival{published}
		u.level = published.requests
		u.priority = published.priority
	}
}
