package plugins_test

import (
	"testing"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
)

func TestNodeHeadroom(t *testing.T) {
	known := apis.Known
	capped := ten.Annotated("wattpack.io/power-cap-watts=150")
	curved := capped.Annotated("wattpack.io/power-curve=100,200")
	estimated := telemetry.Sample{Watts: known(246)}
	estimated.Origins[telemetry.Watts].Source = telemetry.KeplerEstimate
	for _, c := range []struct {
		name, args string
		node       plugintest.Node
		sample     telemetry.Sample
		code       fwk.Code
		reason     string
	}{
		{name: "unknown passes, whatever is requested", node: ten.Holding("cpu=9 memory=9Gi")},
		{name: "at the threshold", node: ten, sample: telemetry.Sample{CPU: known(0.8), Memory: known(0.8)}},
		{name: "CPU", node: ten, sample: telemetry.Sample{CPU: known(0.81)}, code: fwk.Unschedulable, reason: "CPU load is 81%, over 80%"},
		{name: "memory", args: "maxMemoryPercent: 50", node: ten, sample: telemetry.Sample{Memory: known(0.6)}, code: fwk.Unschedulable, reason: "memory load is 60%, over 50%"},
		// 0.5 + (4 − 0)/10
		{name: "a new pod counts in full", node: ten.Holding("cpu=4"), sample: telemetry.Sample{CPU: known(0.5)}, code: fwk.Unschedulable, reason: "CPU load is 90% (50% measured, the rest just placed), over 80%"},
		// 0.5 + (4 − 4)/10
		{name: "a sampled pod counts once", node: ten.Holding("cpu=4"), sample: telemetry.Sample{CPU: known(0.5), Covered: telemetry.Requests{CPU: 4}}},
		// 0.95 + (0 − 4)/10, which is also how a victim makes room
		{name: "a pod that left is taken off", node: ten, sample: telemetry.Sample{CPU: known(0.95), Covered: telemetry.Requests{CPU: 4}}},
		{name: "disk", node: ten, sample: telemetry.Sample{CPU: known(1), FreeDisk: known(1.5e9)}, code: fwk.UnschedulableAndUnresolvable, reason: "free disk is 1.50 GB, under 2 GB"},
		{name: "disk check off", args: "minFreeDisk: 0", node: ten, sample: telemetry.Sample{FreeDisk: known(0)}},
		{name: "temperature is optional", node: ten, sample: telemetry.Sample{Temperature: known(99)}},
		{name: "temperature", args: "maxTemperature: 70", node: ten, sample: telemetry.Sample{Temperature: known(71)}, code: fwk.UnschedulableAndUnresolvable, reason: "temperature is 71.0 °C, over 70 °C"},
		// 100 + 100·(0.3 + 0.2)
		{name: "at the cap", node: curved.Holding("cpu=3")},
		{name: "over the cap by the curve", node: curved.Holding("cpu=4"), code: fwk.Unschedulable, reason: "power with this pod would be 160 W, over its cap of 150 W"},
		// 140 + 100·0.2
		{name: "over the cap by the meter", node: curved, sample: telemetry.Sample{CPU: known(0.1), Watts: known(140)}, code: fwk.Unschedulable, reason: "power with this pod would be 160 W, over its cap of 150 W"},
		{name: "guesses and estimates cap nothing", node: capped.Holding("cpu=8"), sample: estimated},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := plugintest.Fleet()
			f.SetTelemetry(&telemetry.Snapshot{CPURatio: 0.2, MemoryRatio: 0.2, Nodes: map[string]*telemetry.Sample{"node-0": &c.sample}})
			filter := plugintest.New[fwk.FilterPlugin](t, f, "NodeHeadroom", c.args)
			got := filter.Filter(t.Context(), framework.NewCycleState(), usualPod, plugintest.Infos(c.node)[0])
			if got.Code() != c.code || got.Message() != c.reason {
				t.Errorf("got %v %q, want %v %q", got.Code(), got.Message(), c.code, c.reason)
			}
		})
	}
}
