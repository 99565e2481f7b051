// Package simulate replays a workload in virtual time through the real scheduling
// framework and plugins, and accounts for the energy that the nodes would draw.
//
// [Run] jumps from one moment at which something can happen to the next. At each, it:
//
//  1. fires the timers that are due: pods finish, and machines halt or come up (agenda.go);
//  2. admits the pods that arrive (schedule.go), and shows telemetry that is 30 s old (sampler.go);
//  3. releases the held pods whose time has come (holding.go);
//  4. offers the pending pods to the scheduler (schedule.go);
//  5. if one is due, runs a round of the power controller (power.go), and schedules again.
//
// A meter adds up the energy as it goes (meter.go), beside the least that was possible (bound.go).
//
// Layer: views.
package simulate

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	v1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/placement"
	"github.com/wattpack/wattpack/pkg/power"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// A Scenario is a fleet and its workload.
type Scenario struct {
	Nodes []*v1.Node
	// Pods are in order of arrival.
	Pods []trace.Pod
	// Grid, if set, is the carbon intensity of every node, in order of time from 0.
	Grid []trace.GridRow
}

// Options say how a scenario is run.
type Options struct {
	Config *profiles.Config
	// Profile is one of Config's, or a baseline.
	Profile string
	// Power, if set, manages the nodes' power by these settings, whatever their mode.
	Power *apis.Power
	// IgnoreDeadlines hides them from every policy. They are still counted.
	IgnoreDeadlines bool
	// Seed orders the nodes, and so breaks ties between them.
	Seed uint64
	// OnEvent, if set, is told everything that happens, in order.
	OnEvent func(Event)
}

// epoch is the virtual clock's start. Windows are read against it: a Tuesday, at 00:00 UTC.
var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// A run is one simulation under way.
type run struct {
	Options
	placer *placement.Placer
	clock  *clocktesting.FakePassiveClock
	now    time.Duration

	nodes  []*node
	byName map[string]*node
	// arriving are the pods yet to come, of which no policy may know.
	arriving  []trace.Pod
	held      holder
	pending   queue
	running   int
	workloads workloads
	// replacements are the second copies of the only replicas that are moving.
	replacements []*pod
	// retry says that something has changed for the pods that failed to fit before.
	retry bool
	// reserve is one node's, as the last pass over the queue found it.
	reserve apis.Reserve

	// sawEmptyRequest says that some pod has requested no CPU, or no memory.
	sawEmptyRequest bool

	supply  supply
	agenda  agenda
	sampler sampler
	meter   *meter
	tally   tally
	// power is nil while every node stays on.
	power *powerManager
}

// Run replays a scenario. The same arguments give the same result.
func Run(ctx context.Context, scenario Scenario, options Options) (*Result, error) {
	if len(scenario.Nodes) == 0 || len(scenario.Pods) == 0 {
		return nil, errors.New("a simulation needs nodes and pods")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r, err := newRun(ctx, scenario, options)
	if err != nil {
		return nil, err
	}
	for r.advance() {
		if err := errors.Join(ctx.Err(), r.step(ctx)); err != nil {
			return nil, err
		}
	}
	return r.result(), nil
}

// newRun sets up a cluster in which every node is awake and no pod has arrived.
func newRun(ctx context.Context, scenario Scenario, options Options) (*run, error) {
	r := &run{Options: options, clock: clocktesting.NewFakePassiveClock(epoch), byName: map[string]*node{}, arriving: scenario.Pods}
	config, err := configFor(options.Config, options.Profile)
	if err != nil {
		return nil, err
	}
	r.placer, err = placement.New(ctx, config, r.clock)
	if err != nil {
		return nil, err
	}
	r.pending.before = r.comesBefore
	r.supply = scenario.Grid
	for i, object := range scenario.Nodes {
		n := newNode(r.supply.feed(object), i)
		r.nodes = append(r.nodes, n)
		r.byName[object.Name] = n
	}
	for _, i := range rand.New(rand.NewPCG(options.Seed, 0)).Perm(len(r.nodes)) {
		r.placer.SetNode(r.nodes[i].object)
	}
	if err := r.checkStartingNodes(); err != nil {
		return nil, err
	}
	r.workloads = newWorkloads()
	r.sampler = sampler{seen: make([]use, len(r.nodes)), changed: true}
	if options.Power != nil {
		r.power = &powerManager{cluster: power.Cluster{Config: options.Power, LoadRequired: true}}
		r.placer.Fleet.SetPowerActive(true)
		r.placer.Fleet.SetWorkloads(r.workloads.Find, []string{options.Profile})
		r.placer.Fleet.SetPowerSettings(withEveryDriver(options.Power, scenario.Nodes))
		for _, n := range r.nodes {
			r.power.cluster.Nodes = append(r.power.cluster.Nodes, n.view)
		}
	}
	r.meter = newMeter(r.nodes, scenario.Pods, r.supply)
	return r, nil
}

// advance moves the clock to the next moment at which anything can happen, if there is one.
func (r *run) advance() bool {
	if len(r.arriving) == 0 && r.running == 0 && r.pending.isEmpty() && len(r.held.pods) == 0 {
		return false
	}
	next := r.agenda.next()
	if len(r.arriving) > 0 {
		next = min(next, r.arriving[0].Arrival)
	}
	if !r.pending.isEmpty() {
		next = min(next, r.sampler.next()) // a new sample may show headroom
	}
	if len(r.held.pods) > 0 {
		next = min(next, r.held.due)
	}
	if next == never && r.powerIsSettled() {
		return false
	}
	if r.power != nil {
		next = min(next, r.power.due)
	}
	r.now = max(next, r.now)
	r.clock.SetTime(epoch.Add(r.now))
	return true
}

// step does all that is due now, in the order that the package's comment gives.
func (r *run) step(ctx context.Context) error {
	for r.agenda.next() <= r.now {
		if err := r.agenda.pop()(); err != nil {
			return err
		}
	}
	for len(r.arriving) > 0 && r.arriving[0].Arrival <= r.now {
		p := r.newPod(&r.arriving[0])
		r.arriving = r.arriving[1:]
		if err := r.admit(p); err != nil {
			return err
		}
	}
	if r.sampler.catchUp(r.now) {
		r.retry = true
	}
	r.release()
	if err := r.schedule(ctx); err != nil {
		return err
	}
	if r.power == nil || r.now < r.power.due {
		return nil
	}
	if err := r.round(ctx); err != nil {
		return err
	}
	return r.schedule(ctx)
}
