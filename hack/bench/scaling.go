package main

import "context"

// runScaling shows how the simulator's cost grows when a trace is played ten times.
func runScaling(ctx context.Context, o options) ([]*table, error) {
	scenarios, absent := o.scenarios(anyScenario, example, "mixed")
	if len(scenarios) == 0 {
		return nil, absent
	}
	t := newTable("scaling", "Scenario", "Wall time", "CPU time", "Peak memory", "Ten times the pods: wall, CPU", "Peak memory then")
	for _, s := range scenarios {
		once, err := job{Replay: &replay{Scenario: s, Policy: packed}}.spawn(ctx)
		if err != nil {
			return nil, err
		}
		tenfold, err := job{Replay: &replay{Scenario: s, Policy: packed, Repeats: 9}}.spawn(ctx)
		if err != nil {
			return nil, err
		}
		t.add(code(s.Name), cell("%.1f s", once.Seconds), cell("%.1f s", once.CPUSeconds), cell("%.0f MB", once.PeakMB),
			cell("%.1f×, %.1f×", tenfold.Seconds/once.Seconds, tenfold.CPUSeconds/once.CPUSeconds), cell("%.0f MB", tenfold.PeakMB))
	}
	return []*table{t}, absent
}
