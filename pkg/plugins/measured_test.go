package plugins_test

import (
	"slices"
	"testing"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
)

func cpuSample(load, coveredCores float64) *telemetry.Sample {
	return &telemetry.Sample{CPU: apis.Known(load), Covered: telemetry.Requests{CPU: coveredCores}}
}

// Pods use half the CPU that they request, so usualPod adds 0.1 to busy, which has 0.4 requested:
// u = measured + 0.5·(0.4 − covered) + 0.1.
var lagging = &telemetry.Snapshot{CPURatio: 0.5, MemoryRatio: 1, Nodes: map[string]*telemetry.Sample{
	"node-0": cpuSample(0.1, 4),  // up to date: 0.1 + 0 + 0.1 = 0.2
	"node-1": cpuSample(0.1, 0),  // after a burst: 0.1 + 0.2 + 0.1 = 0.4
	"node-2": cpuSample(0.7, 8),  // after departures: 0.7 − 0.2 + 0.1 = 0.6
	"node-3": cpuSample(0.1, 10), // never below idle: max(0.1 − 0.3, 0) + 0.1 = 0.1
	"node-4": cpuSample(1, 4),    // never above full: 1
	// Only memory is known, so u = 0.5·0.4 + 0.1 = 0.3, as on node-6, which has no sample.
	// Memory is 0.6 + (0.3 − 0.1) + 0.1 = 0.9 here, and 0.3 + 0.1 = 0.4 on the others.
	"node-5": {Memory: apis.Known(0.6), Covered: telemetry.Requests{Memory: 1 << 30}},
}}

func TestMeasuredLoad(t *testing.T) {
	for _, c := range []struct {
		name, args string
		want       []int64
	}{
		{"EnergyAwareEATSVM", "load: Measured", []int64{80, 60, 40, 90, 0, 70, 70}},                          // 100·(1 − u)
		{"EnergyAwareUsage", "{load: Measured, defaultGreenFactor: 2}", []int64{35, 45, 55, 30, 75, 40, 40}}, // 25·(2u + 1)
		{"DensePackingDPM", "{load: Measured, uptimeWeight: 0}", []int64{30, 40, 50, 25, 70, 60, 35}},        // 50·(u + memory)
		// The default ignores telemetry: the load is (0.6, 0.4) everywhere.
		{"EnergyAwareEATSVM", "", slices.Repeat([]int64{40}, 7)},
		{"EnergyAwareUsage", "", slices.Repeat([]int64{40}, 7)},
		{"DensePackingDPM", "", slices.Repeat([]int64{25}, 7)},
	} {
		f := plugintest.Fleet()
		f.SetTelemetry(lagging)
		nodes := plugintest.Infos(slices.Repeat([]plugintest.Node{busy}, 7)...)
		if got := plugintest.Scores(t, plugintest.New[fwk.ScorePlugin](t, f, c.name, c.args), usualPod, nodes); !slices.Equal(got, c.want) {
			t.Errorf("%s %s: got %v, want %v", c.name, c.args, got, c.want)
		}
	}
}

func TestMeasuredCost(t *testing.T) {
	const args = "{objective: AddedPower, load: Measured}"
	half := r730.Holding("cpu=36")
	snapshot := &telemetry.Snapshot{CPURatio: 1, MemoryRatio: 1, Nodes: map[string]*telemetry.Sample{
		"node-1": cpuSample(0.8, 36),
		"node-2": cpuSample(0, 36),
	}}
	check(t, "EnergyAwareEATSVM", []worked{
		{name: "the slope starts at the measured load", args: args, telemetry: snapshot, want: scored{
			{half, 100}, // unknown, so at 0.5: (171 − 156)/7.2 = 2.083 W a core
			{half, 54},  // 2.083 / ((243 − 215)/7.2)
			{half, 69},  // idle, and can reach only 0.5: 2.083 / ((156 − 46.9)/36)
		}},
		{name: "no telemetry means requests", args: args, want: scored{{half, 100}, {r730, 73}}}, // 2.083/2.859
	})
}

func TestScoresFollowChangesBetweenCycles(t *testing.T) {
	f := plugintest.Fleet()
	plugin := plugintest.New[fwk.ScorePlugin](t, f, "EnergyAwareUsage", "load: Measured")
	info := plugintest.Infos(ten)[0].(*framework.NodeInfo)
	expect := func(when string, want int64) {
		t.Helper()
		if got := plugintest.Scores(t, plugin, usualPod, []fwk.NodeInfo{info})[0]; got != want {
			t.Errorf("%s: got %d, want %d", when, got, want)
		}
	}
	expect("empty", 30) // 25·(0.2 − 1 + 2)
	info.AddPod(plugintest.Pod("cpu=4"))
	expect("after a pod", 40) // 25·(0.6 − 1 + 2)
	info.SetNode(plugintest.Infos(ten.Annotated("greenFactor=2"))[0].Node())
	expect("after an annotation", 55) // 25·(1.2 − 1 + 2)
	f.SetTelemetry(lagging)
	expect("after a snapshot", 35) // 25·(0.4 − 1 + 2)
}

func TestACycleReadsOneSnapshot(t *testing.T) {
	f := plugintest.Fleet()
	plugin := plugintest.New[fwk.ScorePlugin](t, f, "EnergyAwareUsage", "load: Measured")
	state := framework.NewCycleState()
	for _, info := range plugintest.Infos(busy, busy, busy, busy) {
		if got, _ := plugin.Score(t.Context(), state, usualPod, info); got != 40 { // 25·(0.6 − 1 + 2)
			t.Errorf("%s scored %d, want 40", info.Node().Name, got)
		}
		f.SetTelemetry(lagging)
	}
}
