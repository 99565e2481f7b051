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

// planInterval is the planner's timer. It also runs whenever anything happens.
const planInterval = 30 * time.Second

// A powerManager carries out the planner's actions, as the controller and a driver for
// every opted-in node would.
type powerManager struct {
	history power.History
	cluster power.Cluster
	// due is when the planner's timer next fires.
	due time.Duration
}

// plan runs the planner, carries out its actions, and schedules what they allow.
func (r *run) plan(ctx context.Context) error {
	m := r.power
	r.publishTelemetry()
	m.cluster.Now, m.cluster.Telemetry, m.cluster.Pending = r.clock.Now(), r.sampler.snapshot, m.cluster.Pending[:0]
	for _, p := range r.pending {
		m.cluster.Pending = append(m.cluster.Pending, p.view)
	}
	trial := r.placer.Try(ctx, r.Profile)
	plan := power.Decide(&m.cluster, &m.history, trial)
	if err := trial.End(); err != nil {
		return err
	}
	m.due = r.now + planInterval
	r.publishReserves(plan.Reserves)
	for _, action := range plan.Actions {
		if err := r.carryOut(action); err != nil {
			return fmt.Errorf("%s of %s: %w", action.Verb, action.Node.Object.Name, err)
		}
	}
	if slices.ContainsFunc(r.nodes, func(n *node) bool { return n.view.State == apis.Draining }) {
		m.due = r.now + power.SettleTime
	}
	return r.schedule(ctx)
}

func (r *run) carryOut(a power.Action) error {
	n := r.byName[a.Node.Object.Name]
	switch a.Verb {
	case power.Drain:
		r.setState(n, apis.Draining)
	case power.Abort:
		n.view.RetryAfter = r.clock.Now().Add(power.FirstBackOff)
		r.setState(n, apis.Awake)
	case power.Release:
		r.setState(n, apis.Awake)
	case power.Evict:
		r.power.history.Evicted(r.clock.Now(), a)
		return r.evict(n.pods[slices.Index(n.view.Pods, a.Pod)])
	case power.Stop:
		r.transition(n, Stop, apis.Stopping, power.ShutdownTime, apis.Asleep)
	case power.Wake:
		r.tally.wakes++
		r.transition(n, Wake, apis.Waking, n.view.BootTime, apis.Awake)
	}
	return nil
}

func (r *run) transition(n *node, event EventKind, during apis.PowerState, takes time.Duration, after apis.PowerState) {
	r.emit(event, n, nil)
	r.setState(n, during)
	r.agenda.add(r.now+takes.Round(time.Millisecond), func() error {
		r.setState(n, after)
		return nil
	})
}

func (r *run) setState(n *node, state apis.PowerState) {
	r.meter.charge(n, r.now)
	n.view.State, n.view.Since = state, r.clock.Now()
	object := *n.object
	object.Spec.Taints = apis.WithSleepTaint(object.Spec.Taints, state != apis.Awake)
	r.setObject(n, &object)
	r.retry = r.retry || state == apis.Awake
}

func (r *run) setObject(n *node, object *v1.Node) {
	n.object, n.view.Object = object, object
	r.placer.SetNode(object)
}

// evict queues a service again, with the work that it has left.
func (r *run) evict(p *pod) error {
	r.tally.moves++
	p.left = min(p.left, p.ends-r.now)
	if err := r.leave(p, Evict); err != nil {
		return err
	}
	p.tried = false
	p.replace(r.clock.Now())
	r.enqueue(p)
	return nil
}
