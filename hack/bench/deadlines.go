package main

import (
	"context"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// A tightness replaces a scenario's deadlines and boot times.
type tightness struct {
	// Factor times a pod's duration, after its arrival and start-up, is its deadline.
	Factor float64
	Boot   time.Duration
}

func (t *tightness) apply(s simulate.Scenario) {
	for i, node := range s.Nodes {
		s.Nodes[i] = apis.WithAnnotation(node, apis.BootTimeKey, t.Boot.String())
	}
	for i := range s.Pods {
		if p := &s.Pods[i]; p.Deadline > 0 {
			p.Deadline = p.Arrival + p.Startup + apis.Seconds(t.Factor*p.Duration.Seconds()).Round(time.Millisecond)
		}
	}
}

// runDeadlines shows how many deadlines are met while nodes sleep, and for how much energy.
func runDeadlines(ctx context.Context, o options) ([]*table, error) {
	scenarios, err := o.scenarios(hasDeadlines, "deadlines")
	if err != nil {
		return nil, err
	}
	var tables []*table
	for _, s := range scenarios {
		asGiven, err := deadlinesTable(ctx, s)
		if err != nil {
			return nil, err
		}
		varied, err := tightnessTable(ctx, s)
		if err != nil {
			return nil, err
		}
		tables = append(tables, asGiven, varied)
	}
	return tables, nil
}

func hasDeadlines(s simulate.Scenario) bool {
	return slices.ContainsFunc(s.Pods, func(p trace.Pod) bool { return p.Deadline > 0 })
}

// deadlinesTable keeps a scenario's own deadlines and boot times.
func deadlinesTable(ctx context.Context, s scenario) (*table, error) {
	replays := []replay{
		{Scenario: s, Policy: sleepingDefault},
		{Scenario: s, Policy: sleepingMostAllocated},
		{Scenario: s, Policy: sleeping},
		{Scenario: s, Policy: sleeping, NeverSlept: true},
		{Scenario: s, Policy: sleeping, EstimateError: 0.3},
	}
	results, err := replayAll(ctx, replays)
	if err != nil {
		return nil, err
	}
	t := newTable("deadlines", "On "+code(s.Name), "Deadlines met", "kWh", "Times the bound")
	for i, r := range results {
		label := replays[i].Policy.label()
		if replays[i].NeverSlept {
			label += ", on nodes that have never slept"
		}
		if share := replays[i].EstimateError; share > 0 {
			label += cell(", with runtimes out by up to %.0f%%", 100*share)
		}
		t.add(label, shareMet(r), cell("%.2f", r.EnergyKWh)+unplacedNote(r), cell("%.2f", r.EnergyKWh/r.BoundKWh))
	}
	return t, nil
}

// tightnessTable varies the deadlines and boot times, with the deadlines seen and hidden.
func tightnessTable(ctx context.Context, s scenario) (*table, error) {
	hidden := policy{Profile: wattpack, Power: true, IgnoreDeadlines: true}
	boots := []time.Duration{30 * time.Second, 2 * time.Minute}
	t := newTable("tightness", "Factor")
	for _, boot := range boots {
		t.header = append(t.header, cell("%.0f s boot", boot.Seconds()), "Deadlines hidden")
	}
	for _, factor := range []float64{1.1, 2.1, 3.1} {
		var replays []replay
		for _, boot := range boots {
			for _, p := range []policy{sleeping, hidden} {
				replays = append(replays, replay{Scenario: s, Policy: p, Tightness: &tightness{Factor: factor, Boot: boot}})
			}
		}
		results, err := replayAll(ctx, replays)
		if err != nil {
			return nil, err
		}
		row := []string{cell("%.1f", factor)}
		for _, r := range results {
			row = append(row, cell("%s / %.2f", shareMet(r), r.EnergyKWh))
		}
		t.add(row...)
	}
	return t, nil
}

func shareMet(r *simulate.Result) string {
	share := *r.DeadlinesMet
	return cell("%.2f%%", 100*share)
}
