package main

import (
	"context"

	"github.com/wattpack/wattpack/pkg/simulate"
)

// runHolding shows the carbon saved by holding patient pods until the grid is cleaner.
func runHolding(ctx context.Context, o options) ([]*table, error) {
	scenarios, err := o.scenarios(hasGrid, "shifting")
	if err != nil {
		return nil, err
	}
	unheld := policy{Profile: wattpack, Power: true, HoldNone: true}
	policies := []policy{sleepingDefault, sleepingMostAllocated, unheld, sleeping}
	comparisons, err := compare(ctx, o, scenarios, policies)
	if err != nil {
		return nil, err
	}
	var tables []*table
	for _, c := range comparisons {
		t := newTable("holding", "On "+code(c.Name), "kg CO2e", "kWh", "Mean wait beyond the allowance", "Nodes woken")
		for _, p := range policies {
			r := c.results[p]
			carbon := cell("%.2f", *r.CO2eKg)
			if p != unheld {
				carbon += " (" + change(*r.CO2eKg, *c.results[unheld].CO2eKg, 1) + ")"
			}
			t.add(p.label(), carbon, cell("%.1f", r.EnergyKWh)+unplacedNote(r), cell("%.2f s", r.MeanWaitSeconds), cell("%d", r.Wakes))
		}
		tables = append(tables, t)
	}
	return tables, nil
}

func hasGrid(s simulate.Scenario) bool { return len(s.Grid) > 0 }
