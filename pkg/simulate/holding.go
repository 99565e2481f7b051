package simulate

import (
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/hold"
	"github.com/wattpack/wattpack/internal/hold/allowance"
	"github.com/wattpack/wattpack/pkg/apis"
)

// A holder keeps the pods that may be deferred out of the queue, until the start that its planner chooses.
type holder struct {
	planner hold.Planner
	// pods are in order of arrival.
	pods []*pod
	// due is when to plan again, if there are pods.
	due time.Duration
}

// holdOrEnqueue queues a new pod, unless it may be deferred. Such a pod is held for the next
// plan, which follows in the same step.
func (r *run) holdOrEnqueue(p *pod) {
	if p.Defer <= 0 || p.Node != "" || len(r.supply) == 0 || isBaseline(r.Profile) {
		r.enqueue(p)
		return
	}
	r.held.pods = append(r.held.pods, p)
	r.held.due = r.now
}

// release plans if that is due, and queues the held pods whose time has come.
func (r *run) release() {
	h := &r.held
	if len(h.pods) == 0 || r.now < h.due {
		return
	}
	starts := h.planner.Plan(r.holdCluster())
	h.due = min(r.now+hold.Revision, r.supply.endOf(r.supply.rowAt(r.now)))
	kept := h.pods[:0]
	for _, p := range h.pods {
		at := starts[p.object.UID].At.Sub(epoch)
		if at <= r.now {
			r.enqueue(p)
			continue
		}
		kept = append(kept, p)
		h.due = min(h.due, at)
	}
	h.pods = kept
}

// holdCluster returns the cluster as the hold planner sees it.
func (r *run) holdCluster() *hold.Cluster {
	c := &hold.Cluster{Now: r.clock.Now(), Cost: r.supply.outlook(r.now), CPURatio: r.sampler.cpuRatio()}
	c.Sleeps = func(node *v1.Node) bool { return r.power != nil && r.byName[node.Name].settings.MaySleep }
	for _, n := range r.nodes {
		if n.unschedulable {
			continue
		}
		c.Nodes = append(c.Nodes, n.object)
		for _, p := range n.pods {
			c.Active = append(c.Active, p.object)
		}
	}
	for _, p := range r.pending.podsOf(func(b *block) bool { return b.hasUntried }) {
		if !p.tried { // in a cluster the others are marked unschedulable
			c.Active = append(c.Active, p.object)
		}
	}
	for _, p := range r.held.pods {
		c.Waiting = append(c.Waiting, hold.Request{Pod: p.object, Latest: r.latestStart(p)})
	}
	return c
}

// latestStart is the end of a pod's allowance, or sooner if its deadline needs that.
func (r *run) latestStart(p *pod) time.Time {
	latest := epoch.Add(p.Arrival + p.Defer)
	deadline := apis.DeadlineOf(p.object)
	if deadline.IsZero() {
		return latest
	}
	startUp := apis.DefaultStartUp
	if r.power != nil {
		startUp = r.power.history.StartUp()
	}
	if needed := allowance.BeforeDeadline(deadline, startUp); needed.Before(latest) {
		return needed
	}
	return latest
}
