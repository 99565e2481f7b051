package plugins_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"pgregory.net/rapid"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
)

// TestMain makes the properties repeatable. Pass -rapid.seed=0 to try other cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	anyValue = rapid.OneOf(
		rapid.SampledFrom([]string{
			"", "0", "-0", "-1", "NaN", "Inf", "1e999", "1e-320", "abc", "0.01", "100", "1000", "5000", "100000",
			"47,156,272", "50,50", "0.01,100000", "272,47", "1,NaN", ",",
		}),
		rapid.Map(rapid.Float64Range(0, 10), func(v float64) string { return fmt.Sprint(v) }),
		rapid.String())
	anyAnnotations = rapid.MapOf(rapid.SampledFrom([]string{
		apis.GreenFactorKey, apis.CarbonPenaltyKey, apis.ClockSpeedKey, apis.PowerCurveKey,
		apis.LearnedPowerCurveKey, apis.StandbyWattsKey, apis.GridIntensityKey, apis.CarbonIntensityKey,
		apis.MemoryNeedKey, apis.WorkloadKey,
	}), anyValue)
	anyAmount = rapid.SampledFrom([]string{"", "0", "1m", "1", "4", "72", "8Gi", "1Pi", "9223372036854775807"})
)

// anyResources leaves each resource out at times, and all of them at times.
var anyResources = rapid.OneOf(rapid.Just(""), rapid.Custom(func(t *rapid.T) string {
	var pairs []string
	for _, name := range []string{"cpu", "memory", "ephemeral-storage", "example.com/gpu"} {
		if amount := anyAmount.Draw(t, name); amount != "" {
			pairs = append(pairs, name+"="+amount)
		}
	}
	return strings.Join(pairs, " ")
}))

var anyPod = rapid.Custom(func(t *rapid.T) *v1.Pod {
	pod := plugintest.Pod(anyResources.Draw(t, "requests"))
	for _, add := range []func(string) func(*v1.Pod){sidecar, initContainer, overhead, podLevel} {
		if requests := anyResources.Draw(t, "more requests"); requests != "" {
			add(requests)(pod)
		}
	}
	if rapid.Bool().Draw(t, "daemon") {
		ownedByDaemonSet(pod)
	}
	pod.Annotations, pod.Labels = anyAnnotations.Draw(t, "annotations"), anyAnnotations.Draw(t, "labels")
	return pod
})

var anyNode = rapid.Custom(func(t *rapid.T) plugintest.Node {
	node := plugintest.NewNode(anyResources.Draw(t, "allocatable")).
		With(rapid.SliceOfN(anyPod, 0, 2).Draw(t, "pods")...).
		Labelled(fmt.Sprintf("%s=%t", apis.MaySleepKey, rapid.Bool().Draw(t, "may sleep"))).
		Ready(v1.ConditionTrue, time.Duration(rapid.Int64().Draw(t, "uptime")))
	node.Annotations = anyAnnotations.Draw(t, "annotations")
	return node
})

func anySnapshot(t *rapid.T, infos []fwk.NodeInfo) *telemetry.Snapshot {
	maybe := func(high float64) apis.Maybe {
		return apis.Maybe{Value: rapid.Float64Range(0, high).Draw(t, "value"), Known: rapid.Bool().Draw(t, "known")}
	}
	s := &telemetry.Snapshot{CPURatio: maybe(10).Or(1), MemoryRatio: maybe(10).Or(1), Nodes: map[string]*telemetry.Sample{}}
	s.HasLoad = rapid.Bool().Draw(t, "has load")
	for _, info := range infos {
		s.Nodes[info.Node().Name] = &telemetry.Sample{
			CPU: maybe(1), Memory: maybe(1), Temperature: maybe(150), GridIntensity: maybe(apis.MaxGridIntensity),
			Covered: telemetry.Requests{CPU: maybe(100).Value, Memory: maybe(1e12).Value},
		}
	}
	return s
}

func TestAnyInputScoresFrom0To100(t *testing.T) {
	model := cubicModel(t, "node-0", "node-1", "node-2")
	rapid.Check(t, func(t *rapid.T) {
		requests := anyResources.Draw(t, "exact fit")
		nodes := append(rapid.SliceOfN(anyNode, 1, 4).Draw(t, "nodes"), plugintest.NewNode(requests), plugintest.NewNode("cpu=0 memory=0"))
		pods := []*v1.Pod{anyPod.Draw(t, "pod"), plugintest.Pod(requests), plugintest.Pod("")}
		infos := plugintest.Infos(nodes...)
		f := plugintest.Fleet()
		f.SetTelemetry(anySnapshot(t, infos))
		f.SetModel(model)
		f.SetPowerActive(rapid.Bool().Draw(t, "power active"))
		for _, s := range scorers {
			plugin := plugintest.New[fwk.ScorePlugin](t, f, s.name, s.args)
			for _, pod := range pods {
				if scores := plugintest.Scores(t, plugin, pod, infos); slices.Min(scores) < 0 || slices.Max(scores) > 100 {
					t.Fatalf("%s scored %v", s.label, scores)
				}
			}
		}
	})
}

func TestAnyExactFitIsTheBestFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := rapid.Int64Range(1, 1<<40)
		requests := fmt.Sprintf("cpu=%dm memory=%d", amount.Draw(t, "cpu"), amount.Draw(t, "memory"))
		plugin := plugintest.New[fwk.ScorePlugin](t, plugintest.Fleet(), "VectorBinPacking", "")
		if got := plugintest.Scores(t, plugin, plugintest.Pod(requests), plugintest.Infos(plugintest.NewNode(requests))); got[0] != 100 {
			t.Fatalf("scored %d, want 100", got[0])
		}
	})
}
