package simulate_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattpack/wattpack/internal/reference/referencetest"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
	"github.com/wattpack/wattpack/test/misestimate"
)

// referenceScenario returns the folder of one of the benchmarks' scenarios.
func referenceScenario(t *testing.T, name string) string {
	t.Helper()
	referencetest.Path(t, "bench/"+name+"/nodes.json")
	return filepath.Dir(referencetest.Path(t, "bench/"+name+"/trace.csv"))
}

func TestShippedDefaultsReachTheEnergyTargets(t *testing.T) {
	for name, target := range map[string]float64{"mixed": 1800, "uniform": 1175} {
		t.Run(name, func(t *testing.T) {
			dir := referenceScenario(t, name)
			result, log := replay(t, readScenario(t, dir), shipped(t, ours))
			judged := referee(t, dir, log)
			t.Logf("simulated: %.2f kWh, bound %.2f, mean wait %.3f s; the referee: %.2f kWh, bound %.2f",
				result.EnergyKWh, result.BoundKWh, result.MeanWaitSeconds, judged.EnergyKWh, judged.BoundKWh)
			if judged.EnergyKWh > target {
				t.Errorf("%.1f kWh, want at most %g", judged.EnergyKWh, target)
			}
			wantWithin(t, "kWh", result.EnergyKWh, judged.EnergyKWh, 0.001)
			wantWithin(t, "mean wait", result.MeanWaitSeconds, judged.MeanWaitSeconds, 0.001)
			// Each has its own grid of prices and slices of time.
			wantWithin(t, "bound", result.BoundKWh, judged.BoundKWh, 0.01)
		})
	}
}

func TestShippedPowerDefaultsComeCloseToTheBound(t *testing.T) {
	for name, limit := range map[string]struct{ kWh, waitSeconds float64 }{"mixed": {924.9, 8}, "uniform": {915, 4}} {
		t.Run(name, func(t *testing.T) {
			dir, options := referenceScenario(t, name), shipped(t, ours)
			options.Power = &apis.DefaultConfiguration().Power
			scenario := readScenario(t, dir)
			result, log := replay(t, scenario, options)
			judged := referee(t, dir, log)
			days := result.Seconds / (24 * time.Hour).Seconds()
			atMost := func(what string, got, limit float64) {
				if t.Logf("simulated: %s: %.5g", what, got); !(got > 0 && got <= limit) {
					t.Errorf("%s: %g, want above 0 and at most %g", what, got, limit)
				}
			}
			atMost("kWh", judged.EnergyKWh, limit.kWh)
			atMost("mean wait in seconds", judged.MeanWaitSeconds, limit.waitSeconds)
			atMost("moves", float64(judged.Moves), 1000)
			atMost("wakes a node a day", float64(judged.Wakes)/float64(len(scenario.Nodes))/days, 2)
			t.Logf("simulated: %d wakes", judged.Wakes)
			worst := 0
			for _, node := range scenario.Nodes {
				worst = max(worst, strings.Count(log, ",wake,"+node.Name+","))
			}
			t.Logf("simulated: %.2f kWh; the node woken most has %.2f wakes a day", judged.EnergyKWh, float64(worst)/days)
			wantWithin(t, "kWh", result.EnergyKWh, judged.EnergyKWh, 0.001)
		})
	}
}

// replayWithPower runs a scenario under the shipped defaults, and checks that the referee agrees.
func replayWithPower(t *testing.T, name string) (result, judged *simulate.Result) {
	t.Helper()
	dir := referenceScenario(t, name)
	result, log := replay(t, readScenario(t, dir), powered(t))

	judged = new(referee(t, dir, log))
	t.Logf("simulated: %.2f kWh, bound %.2f, mean wait %.2f s, %d moves, %d wakes",
		judged.EnergyKWh, judged.BoundKWh, judged.MeanWaitSeconds, judged.Moves, judged.Wakes)
	wantWithin(t, "kWh", result.EnergyKWh, judged.EnergyKWh, 0.001)
	wantWithin(t, "mean wait", result.MeanWaitSeconds, judged.MeanWaitSeconds, 0.001)
	wantWithin(t, "bound", result.BoundKWh, judged.BoundKWh, 0.01)
	return result, judged
}

// The long-lived pods of lab start spread over every node, and a third of them can never move.
func TestShippedPowerDefaultsFreeALabsNodes(t *testing.T) {
	result, judged := replayWithPower(t, "lab")
	if judged.EnergyKWh > 255 || judged.MeanWaitSeconds >= 8 {
		t.Error("want at most 255 kWh, at a mean wait under 8 s")
	}
	wantWithin(t, "moves", float64(result.Moves), float64(judged.Moves), 0)
}

func TestHoldingCutsCarbon(t *testing.T) {
	dir := referenceScenario(t, "shifting")
	scenario := readScenario(t, dir)
	var err error
	scenario.Grid, _, err = trace.ReadGrid(referencetest.Path(t, "bench/shifting/grid.csv"))
	must(t, err)
	options := shipped(t, ours)
	options.Power = &apis.DefaultConfiguration().Power
	result, log := replay(t, scenario, options)

	judged := referee(t, dir, log)
	t.Logf("simulated: %.2f kg on %.2f kWh, mean wait %.2f s, %d wakes", *judged.CO2eKg, judged.EnergyKWh, judged.MeanWaitSeconds, judged.Wakes)
	if *judged.CO2eKg > 39 || judged.MeanWaitSeconds >= 8 {
		t.Error("want at most 39 kg, at a mean wait under 8 s")
	}
	wantWithin(t, "kg", *result.CO2eKg, *judged.CO2eKg, 0.001)
	wantWithin(t, "kWh", result.EnergyKWh, judged.EnergyKWh, 0.001)
	wantWithin(t, "mean wait", result.MeanWaitSeconds, judged.MeanWaitSeconds, 0.001)
	wantWithin(t, "bound", result.BoundKWh, judged.BoundKWh, 0.01)

	for i := range scenario.Pods {
		scenario.Pods[i].Defer = 0
	}
	prompt, _ := replay(t, scenario, options)
	t.Logf("simulated, with no pod held: %.2f kg on %.2f kWh, mean wait %.2f s, %d wakes", *prompt.CO2eKg, prompt.EnergyKWh, prompt.MeanWaitSeconds, prompt.Wakes)
	if *prompt.CO2eKg <= *result.CO2eKg {
		t.Error("holding saved nothing")
	}
}

func readScenario(t *testing.T, dir string) (s simulate.Scenario) {
	t.Helper()
	file, err := objects.Read(filepath.Join(dir, "nodes.json"), nil)
	must(t, err)
	s.Nodes, err = file.Nodes()
	must(t, err)
	s.Pods, err = trace.Read(filepath.Join(dir, "trace.csv"))
	must(t, err)
	return s
}

// referee has an independent program check an event log against the rules, and account for it.
func referee(t *testing.T, scenario, log string) (judged simulate.Result) {
	t.Helper()
	source := referencetest.Path(t, "referee")
	events := filepath.Join(t.TempDir(), "events.csv")
	must(t, os.WriteFile(events, []byte(log), 0o600))
	cmd := exec.CommandContext(t.Context(), "go", "run", "-C", source, ".", scenario, events)
	cmd.Stderr = t.Output()
	output, err := cmd.Output()
	must(t, err)
	must(t, json.Unmarshal(output, &judged))
	return judged
}

// The trace lasts under 17 hours, and the first trial wakes of its 39 nodes take over one of them.
// A cluster pays for those once, so it is judged both with them and after them.
func TestShippedDefaultsMeetDeadlines(t *testing.T) {
	for name, c := range map[string]struct {
		proven        bool
		overBoundUpTo float64
	}{
		"after the trial wakes": {true, 1.33},
		"with the trial wakes":  {false, 1.46},
	} {
		t.Run(name, func(t *testing.T) {
			dir := referenceScenario(t, "deadlines")
			scenario := readScenario(t, dir)
			if !c.proven {
				for i, node := range scenario.Nodes {
					scenario.Nodes[i] = unproven(node)
				}
			}
			options := shipped(t, ours)
			options.Power = &apis.DefaultConfiguration().Power
			result, log := replay(t, scenario, options)

			judged := referee(t, dir, log)
			met := *judged.DeadlinesMet
			overBound := judged.EnergyKWh / judged.BoundKWh
			t.Logf("simulated: %.3f%% met on %.2f kWh, %.4f times the bound", 100*met, judged.EnergyKWh, overBound)
			if met < 0.999 || overBound > c.overBoundUpTo {
				t.Errorf("want at least 99.9%% at no more than %g", c.overBoundUpTo)
			}
			wantWithin(t, "deadlines met", *result.DeadlinesMet, met, 0.0001)
			wantWithin(t, "kWh", result.EnergyKWh, judged.EnergyKWh, 0.001)
		})
	}
}

func TestShippedDefaultsMeetDeadlinesOnPoorEstimates(t *testing.T) {
	scenario := readScenario(t, referenceScenario(t, "deadlines"))
	misestimate.Runtimes(scenario.Pods, 0.3, 1)
	options := shipped(t, ours)
	options.Power = &apis.DefaultConfiguration().Power
	result, _ := replay(t, scenario, options)

	t.Logf("simulated: %.3f%% met on %.2f kWh, %.4f times the bound", 100**result.DeadlinesMet, result.EnergyKWh, result.EnergyKWh/result.BoundKWh)
	if *result.DeadlinesMet < 0.999 {
		t.Error("want at least 99.9%")
	}
}
