package main

import (
	"context"
	"io"
)

// policies are the rows of the energy table. The first is what the others are compared with.
var policies = []policy{
	{Profile: "default-scheduler"},
	{Profile: "most-allocated"},
	{Profile: "wattpack-classic"},
	{Profile: wattpack},
	{Profile: wattpack, Power: true},
}

func printEnergy(ctx context.Context, w io.Writer, o options) error {
	t := newTable("Energy (simulated)", "Scenario\tProfile\tkWh\tvs default\tBound kWh\tMean wait s\tMoves\tWakes\tUnplaced\tWall s\tCPU s\tPeak MB")
	for _, scenario := range o.scenarios {
		var baseline float64
		for i, p := range policies {
			got, err := job{Replay: &replay{Scenario: scenario, Policy: p, Events: o.events}}.spawn(ctx)
			if err != nil {
				return err
			}
			s := got.Simulated
			if i == 0 {
				baseline = s.EnergyKWh
			}
			t.add("%s\t%s\t%.2f\t%+.1f%%\t%.2f\t%.1f\t%d\t%d\t%d\t%.1f\t%.1f\t%.0f", scenarioName(scenario), p.name(),
				s.EnergyKWh, 100*(s.EnergyKWh/baseline-1), s.BoundKWh, s.MeanWaitSeconds, s.Moves, s.Wakes, len(s.Unplaced), got.Seconds, got.CPUSeconds, got.PeakMB)
		}
	}
	return t.print(w)
}

func printScaling(ctx context.Context, w io.Writer, o options) error {
	t := newTable("Simulator cost with ten times the pods", "Scenario\tPods\tWall s\tRatio\tCPU s\tRatio\tPeak MB")
	for _, scenario := range o.scenarios {
		var once outcome
		for _, repeats := range []int{0, 9} {
			got, err := job{Replay: &replay{Scenario: scenario, Policy: policy{Profile: wattpack}, Repeats: repeats}}.spawn(ctx)
			if err != nil {
				return err
			}
			if repeats == 0 {
				once = got
			}
			t.add("%s\t%d\t%.2f\t%.1f\t%.2f\t%.1f\t%.0f", scenarioName(scenario), got.Pods,
				got.Seconds, got.Seconds/once.Seconds, got.CPUSeconds, got.CPUSeconds/once.CPUSeconds, got.PeakMB)
		}
	}
	return t.print(w)
}
