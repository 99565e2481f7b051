package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
	"github.com/wattpack/wattpack/test/misestimate"
)

// A policy is a way to run a cluster.
type policy struct {
	Profile string
	// Power manages the nodes' power, by the default settings.
	Power bool
	// HoldNone takes away every pod's allowance.
	HoldNone bool
	// IgnoreDeadlines hides them from the plugins and the planner.
	IgnoreDeadlines bool
}

// label names a policy in a table.
func (p policy) label() string {
	label := code(p.Profile)
	if p.Power {
		label += " + planner"
	}
	if p.HoldNone {
		label += ", no pod held"
	}
	return label
}

// name names a policy in a file's name.
func (p policy) name() string {
	name := p.Profile
	if p.Power {
		name += "+power"
	}
	if p.HoldNone {
		name += "-unheld"
	}
	return name
}

// A replay is one simulation.
type replay struct {
	Scenario scenario
	// Backlog, if set, is generated, and Scenario only names it.
	Backlog *backlog
	Policy  policy
	// Repeats is how often the trace is played again after its end.
	Repeats   int
	Tightness *tightness
	// EstimateError is the share by which declared runtimes may be out, either way.
	EstimateError float64
	// NeverSlept starts the nodes without their trial wakes.
	NeverSlept bool
	// Events is a folder for the event log, or empty.
	Events string
}

// replayAll runs simulations side by side, so it gives their results without their times.
func replayAll(ctx context.Context, replays []replay) ([]*simulate.Result, error) {
	return onEveryCore(ctx, replays, func(ctx context.Context, r replay) (*simulate.Result, error) {
		got, err := job{Replay: &r}.spawn(ctx)
		return got.Simulated, err
	})
}

func (r *replay) run(ctx context.Context) (outcome, error) {
	var result *simulate.Result
	var pods int
	o, err := measure(func() error {
		scenario, err := r.scenario()
		if err != nil {
			return err
		}
		if r.Tightness != nil {
			r.Tightness.apply(scenario)
		}
		if r.EstimateError > 0 {
			misestimate.Runtimes(scenario.Pods, r.EstimateError, seed)
		}
		if r.NeverSlept {
			for i, node := range scenario.Nodes {
				scenario.Nodes[i] = apis.WithPowerStatus(node, apis.PowerStatus{State: apis.Awake})
			}
		}
		scenario.Pods = repeated(scenario.Pods, r.Repeats)
		pods = len(scenario.Pods)
		result, err = r.simulate(ctx, scenario)
		return err
	})
	o.Simulated = result
	o.Pods = pods
	return o, err
}

func (r *replay) scenario() (simulate.Scenario, error) {
	if r.Backlog != nil {
		return r.Backlog.scenario(), nil
	}
	return r.Scenario.read()
}

func (r *replay) simulate(ctx context.Context, scenario simulate.Scenario) (*simulate.Result, error) {
	config, err := shipped()
	if err != nil {
		return nil, err
	}
	options := simulate.Options{Config: config, Profile: r.Policy.Profile, Seed: seed, IgnoreDeadlines: r.Policy.IgnoreDeadlines}
	if r.Policy.Power {
		options.Power = &apis.DefaultConfiguration().Power
	}
	if r.Policy.HoldNone {
		for i := range scenario.Pods {
			scenario.Pods[i].Defer = 0
		}
	}
	if r.Events == "" {
		return simulate.Run(ctx, scenario, options)
	}
	file, err := os.Create(filepath.Join(r.Events, r.Scenario.Name+"-"+r.Policy.name()+".csv"))
	if err != nil {
		return nil, err
	}
	events := simulate.NewEventLog(file)
	options.OnEvent = events.Add
	result, err := simulate.Run(ctx, scenario, options)
	return result, errors.Join(err, events.Flush(), file.Close())
}

// repeated appends copies of a trace end to end, so that the fleet is no fuller than before.
func repeated(pods []trace.Pod, repeats int) []trace.Pod {
	var span time.Duration
	for _, p := range pods {
		span = max(span, p.Arrival+p.Startup+p.Duration)
	}
	original := pods
	for i := 1; i <= repeats; i++ {
		shift := time.Duration(i) * span
		for _, p := range original {
			p.Name = fmt.Sprintf("%s.repeat-%d", p.Name, i)
			p.Arrival += shift
			if p.Deadline > 0 {
				p.Deadline += shift
			}
			pods = append(pods, p)
		}
	}
	return pods
}
