package simulate_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

func TestShippedDefaultsReachTheEnergyTargets(t *testing.T) {
	shared, err := filepath.Abs("../../../shared")
	must(t, err)
	if _, err := os.Stat(filepath.Join(shared, "referee")); err != nil {
		t.Skip("the benchmark scenarios and their referee are not beside this clone")
	}
	for name, target := range map[string]float64{"mixed": 1800, "uniform": 1175} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(shared, "bench", name)
			result, log := replay(t, readScenario(t, dir), shipped(t, ours))
			judged := referee(t, filepath.Join(shared, "referee"), dir, log)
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
func referee(t *testing.T, source, scenario, log string) (judged simulate.Result) {
	t.Helper()
	events := filepath.Join(t.TempDir(), "events.csv")
	must(t, os.WriteFile(events, []byte(log), 0o600))
	cmd := exec.CommandContext(t.Context(), "go", "run", "-C", source, ".", scenario, events)
	cmd.Stderr = t.Output()
	output, err := cmd.Output()
	must(t, err)
	must(t, json.Unmarshal(output, &judged))
	return judged
}
