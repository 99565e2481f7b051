package main

import (
	"context"
	"slices"

	"github.com/wattpack/wattpack/pkg/simulate"
)

var (
	// baseline is what the other policies are compared with.
	baseline = policy{Profile: "default-scheduler"}
	packed   = policy{Profile: wattpack}
	sleeping = policy{Profile: wattpack, Power: true}
	// The rivals are upstream's profiles with Wattpack's planner, so that they too may switch nodes off.
	sleepingDefault       = policy{Profile: "default-scheduler", Power: true}
	sleepingMostAllocated = policy{Profile: "most-allocated", Power: true}

	awakePolicies    = []policy{baseline, {Profile: "most-allocated"}, {Profile: "wattpack-classic"}, packed}
	sleepingPolicies = []policy{sleepingDefault, sleepingMostAllocated, sleeping}
	allPolicies      = slices.Concat(awakePolicies, sleepingPolicies)
)

// A comparison is what some policies made of one scenario.
type comparison struct {
	scenario
	results map[policy]*simulate.Result
}

// compare replays each scenario under each policy.
func compare(ctx context.Context, o options, scenarios []scenario, policies []policy) ([]comparison, error) {
	var replays []replay
	for _, s := range scenarios {
		for _, p := range policies {
			replays = append(replays, replay{Scenario: s, Policy: p, Events: o.events})
		}
	}
	results, err := replayAll(ctx, replays)
	if err != nil {
		return nil, err
	}
	var comparisons []comparison
	for i, s := range scenarios {
		c := comparison{scenario: s, results: map[policy]*simulate.Result{}}
		for j, p := range policies {
			c.results[p] = results[i*len(policies)+j]
		}
		comparisons = append(comparisons, c)
	}
	return comparisons, nil
}

// runEnergy compares Wattpack's profiles with upstream's, with every node on and with the planner.
func runEnergy(ctx context.Context, o options) ([]*table, error) {
	scenarios, absent := o.scenarios(anyScenario, example, exampleLab, "lab", "mixed", "uniform")
	if len(scenarios) == 0 {
		return nil, absent
	}
	comparisons, err := compare(ctx, o, scenarios, allPolicies)
	if err != nil {
		return nil, err
	}
	waits := byPolicy("waits", comparisons, allPolicies, func(c comparison, p policy) string {
		return cell("%.1f s", c.results[p].MeanWaitSeconds)
	})
	moves := byPolicy("moves", comparisons, sleepingPolicies, func(c comparison, p policy) string {
		return cell("%d / %d", c.results[p].Moves, c.results[p].Wakes)
	})
	return []*table{energyTable(comparisons), waits, moves, resultsTable(comparisons)}, absent
}

// byPolicy makes a table with a row for each policy and a column for each scenario.
func byPolicy(name string, comparisons []comparison, policies []policy, figure func(comparison, policy) string) *table {
	t := newTable(name, "Profile")
	for _, c := range comparisons {
		t.header = append(t.header, code(c.Name))
	}
	for _, p := range policies {
		row := []string{p.label()}
		for _, c := range comparisons {
			row = append(row, figure(c, p))
		}
		t.add(row...)
	}
	return t
}

func energyTable(comparisons []comparison) *table {
	t := byPolicy("energy", comparisons, allPolicies, func(c comparison, p policy) string {
		result := c.results[p]
		text := cell("%.1f", result.EnergyKWh)
		if p != baseline {
			text += " (" + change(result.EnergyKWh, c.results[baseline].EnergyKWh, 1) + ")"
		}
		return text + unplacedNote(result)
	})
	bounds := []string{"Bound"}
	for _, c := range comparisons {
		bounds = append(bounds, cell("%.1f", c.results[sleeping].BoundKWh))
	}
	t.add(bounds...)
	return t
}

// unplacedNote follows the energy of a run that left work undone, which would otherwise look frugal.
func unplacedNote(result *simulate.Result) string {
	if len(result.Unplaced) == 0 {
		return ""
	}
	return cell(", %d pods unplaced", len(result.Unplaced))
}

// headlineFleets describe the scenarios that the README shows.
var headlineFleets = map[string]string{
	"lab":      "`lab`: 9 servers, mostly single replicas",
	exampleLab: "`example-lab`: a generated one like it",
	"mixed":    "`mixed`: 23 servers from 2011 to 2020",
	"uniform":  "`uniform`: 14 identical servers",
}

// resultsTable is the README's summary of the energy table.
func resultsTable(comparisons []comparison) *table {
	t := newTable("results", "Fleet", "Energy, packing alone", "With nodes sleeping", "Mean wait then", "Best stock profile, with nodes sleeping")
	for _, name := range []string{"lab", exampleLab, "mixed", "uniform"} {
		i := slices.IndexFunc(comparisons, func(c comparison) bool { return c.Name == name })
		if i < 0 {
			continue
		}
		results := comparisons[i].results
		saving := func(kWh float64) string { return change(kWh, results[baseline].EnergyKWh, 0) }
		bestRival := min(results[sleepingDefault].EnergyKWh, results[sleepingMostAllocated].EnergyKWh)
		t.add(headlineFleets[name], saving(results[packed].EnergyKWh), saving(results[sleeping].EnergyKWh),
			cell("%.1f s", results[sleeping].MeanWaitSeconds), saving(bestRival))
	}
	return t
}
