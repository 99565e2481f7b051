package main

import (
	"context"
	"slices"

	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// runGPUs compares the profiles, each with the planner, on pods that request GPUs.
func runGPUs(ctx context.Context, o options) ([]*table, error) {
	scenarios, err := o.scenarios(hasGPUPods, "gpu")
	if err != nil {
		return nil, err
	}
	comparisons, err := compare(ctx, o, scenarios, sleepingPolicies)
	if err != nil {
		return nil, err
	}
	var tables []*table
	for _, c := range comparisons {
		t := newTable("gpus", "On "+code(c.Name), "kWh", "Bound", "Mean wait", "Pods moved", "Nodes woken")
		for _, p := range sleepingPolicies {
			r := c.results[p]
			t.add(p.label(), cell("%.0f", r.EnergyKWh)+unplacedNote(r), cell("%.0f", r.BoundKWh),
				cell("%.1f s", r.MeanWaitSeconds), cell("%d", r.Moves), cell("%d", r.Wakes))
		}
		tables = append(tables, t)
	}
	return tables, nil
}

func hasGPUPods(s simulate.Scenario) bool {
	return slices.ContainsFunc(s.Pods, func(p trace.Pod) bool { return p.GPUs > 0 })
}
