package simulate

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// The pace of the controller's rounds.
const (
	// reactionTime is how long a change takes to bring on a round, and so the least time between two.
	reactionTime = time.Second
	// busyInterval is the controller's own timer, which is kept while a pod waits or a node drains.
	busyInterval = 5 * time.Second
	// quietInterval replaces it at other times, so that a trace of weeks takes seconds.
	quietInterval = 30 * time.Second
)

// A powerManager stands in for the controller, with a driver for every node that has opted in.
type powerManager struct {
	history power.History
	cluster power.Cluster
	// last and due are the times of the last round and the next.
	last, due time.Duration
	// changed says that the cluster has changed since the last round began.
	changed bool
}

// withEveryDriver returns the settings as they are simulated: Active, with an entry for each node.
func withEveryDriver(settings *apis.Power, nodes []*v1.Node) *apis.Power {
	simulated := *settings
	simulated.Mode = apis.Active
	simulated.Nodes = nil
	for _, node := range nodes {
		simulated.Nodes = append(simulated.Nodes, apis.NodeDrivers{Name: node.Name})
	}
	return &simulated
}

// planBy brings the next round forward to a time, but no closer than reactionTime to the last round.
func (m *powerManager) planBy(at time.Duration) {
	m.due = min(m.due, max(at, m.last+reactionTime))
	m.changed = true
}

// noteChange has a round follow a change to a pod or a node, as the controller's watches do.
func (r *run) noteChange() {
	if r.power != nil {
		r.power.planBy(r.now + reactionTime)
	}
}

// powerIsSettled reports whether the controller has seen every change, and has no node under way.
func (r *run) powerIsSettled() bool {
	if r.power == nil {
		return true
	}
	return !r.power.changed && !slices.ContainsFunc(r.nodes, (*node).underWay)
}

// round is one round of the controller.
func (r *run) round(ctx context.Context) error {
	m := r.power
	m.last = r.now
	m.due = r.now + quietInterval
	m.changed = false

	// 1. See the nodes under way through.
	for _, n := range r.nodes {
		r.advanceNode(n)
	}

	// 2. Plan.
	r.survey()
	trial := r.placer.Try(ctx, r.Profile)
	plan := power.Decide(&m.cluster, &m.history, trial)
	if err := trial.End(); err != nil {
		return err
	}

	// 3. Act.
	r.publishReserves(plan.Reserves)
	for _, action := range slices.Concat(plan.Actions, plan.Retries) {
		if err := r.carryOut(action); err != nil {
			return fmt.Errorf("%s of %s: %w", action.Verb, action.Node.Object.Name, err)
		}
	}
	if err := r.callOffMoves(); err != nil {
		return err
	}

	draining := slices.ContainsFunc(r.nodes, func(n *node) bool { return n.status.State == apis.Draining })
	if draining || !r.pending.isEmpty() || len(plan.Queued) > 0 {
		m.due = min(m.due, r.now+busyInterval)
	}
	return nil
}

// survey brings the planner's input up to date. A pod counts as pending only a reactionTime
// after it was queued, since a scheduler must first report it unschedulable.
func (r *run) survey() {
	cluster := &r.power.cluster
	cluster.Now = r.clock.Now()
	r.publishTelemetry()
	cluster.Telemetry = r.sampler.snapshot

	cluster.Pending = cluster.Pending[:0]
	needsAll := r.plannerMayFindRoom()
	isNew := func(queuedAt time.Duration) bool { return r.now-queuedAt < reactionTime }
	isRelevant := func(b *block) bool {
		return needsAll || b.hasPrebound || b.mattersWithoutRoom || isNew(b.lastQueued)
	}
	for _, p := range r.pending.podsOf(isRelevant) {
		switch startNode := r.startingNode(p); {
		case startNode != nil:
			startNode.requestWakeFor(p)
		case isNew(p.queuedAt):
			r.noteChange()
		case needsAll || p.mattersWithoutRoom():
			cluster.Pending = append(cluster.Pending, p.view)
		}
	}
}

// plannerMayFindRoom reports whether the planner could place a pod that the scheduler could not: on a node
// that is not awake or has just become so, or in the reserve. If not, it need not be shown the backlog.
func (r *run) plannerMayFindRoom() bool {
	if r.pending.isEmpty() {
		return false
	}
	if r.retry || slices.ContainsFunc(r.nodes, (*node).hasReserve) {
		return true
	}
	notAwake := r.newFitCache(otherNodes)
	return slices.ContainsFunc(r.pending.blocks, notAwake.mayTakeFrom)
}

// mattersWithoutRoom reports whether a pending pod can change a plan that has no node for it.
// A deadline may count towards the reserve, and a drain waits for a replacement.
func (p *pod) mattersWithoutRoom() bool { return p.Deadline > 0 || p.replaces != nil }

// carryOut does one action of the plan.
func (r *run) carryOut(a power.Action) error {
	n := r.byName[a.Node.Object.Name]
	if a.Verb == power.Evict {
		r.power.history.Evicted(r.clock.Now(), a)
		p := n.pods[slices.Index(n.view.Pods, a.Pod)]
		if a.Overlap {
			r.beginMove(p)
			return nil
		}
		return r.evict(p)
	}
	r.setStatus(n, power.Begin(a, n.status, r.clock.Now(), &r.Power.Timeouts))
	return nil
}

// setObject shows a changed Node to the scheduler and the planner.
func (r *run) setObject(n *node, object *v1.Node) {
	n.object = object
	n.view.Object = object
	r.placer.SetNode(object)
	r.noteChange()
}

// evict queues a service again, with the work that it has left.
func (r *run) evict(p *pod) error {
	r.tally.moves++
	p.left = min(p.left, p.ends-r.now)
	if err := r.leave(p, Evict); err != nil {
		return err
	}
	r.enqueue(p.successor(r.clock.Now()))
	return nil
}
