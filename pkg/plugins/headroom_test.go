package plugins_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/plugins"
	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
)

func TestNodeHeadroom(t *testing.T) {
	known := apis.Known
	capped := ten.Annotated("wattpack.io/power-cap-watts=150")
	curved := capped.Annotated("wattpack.io/power-curve=100,200")
	estimated := telemetry.Sample{Watts: known(246)}
	estimated.Origins[telemetry.Watts].Source = telemetry.KeplerEstimate
	metered := telemetry.Sample{CPU: known(0.1), Watts: known(140)}
	metered.Origins[telemetry.Watts].Source = telemetry.IPMI
	hot := telemetry.Sample{Temperature: known(71)}
	hot.Origins[telemetry.Temperature] = telemetry.Origin{Source: telemetry.NodeExporter, Series: "a sensor"}
	for _, c := range []struct {
		name, args string
		node       plugintest.Node
		sample     telemetry.Sample
		code       fwk.Code
		reason     string
	}{
		{name: "unknown passes, whatever is requested", node: ten.Holding("cpu=9 memory=9Gi")},
		{name: "at the threshold", node: ten, sample: telemetry.Sample{CPU: known(0.8), Memory: known(0.8)}},
		{name: "CPU", node: ten, sample: telemetry.Sample{CPU: known(0.81)}, code: fwk.Unschedulable, reason: "CPU load is 81%, over 80% (see NodeHeadroom's maxCPUPercent)"},
		{name: "memory", args: "maxMemoryPercent: 50", node: ten, sample: telemetry.Sample{Memory: known(0.6)}, code: fwk.Unschedulable, reason: "memory load is 60%, over 50% (see NodeHeadroom's maxMemoryPercent)"},
		// 0.5 + (4 − 0)/10
		{name: "a new pod counts in full", node: ten.Holding("cpu=4"), sample: telemetry.Sample{CPU: known(0.5)}, code: fwk.Unschedulable, reason: "CPU load is 90% (50% measured, the rest just placed), over 80% (see NodeHeadroom's maxCPUPercent)"},
		// 0.5 + (4 − 4)/10
		{name: "a sampled pod counts once", node: ten.Holding("cpu=4"), sample: telemetry.Sample{CPU: known(0.5), Covered: telemetry.Requests{CPU: 4}}},
		// 0.95 + (0 − 4)/10, which is also how a victim makes room
		{name: "a pod that left is taken off", node: ten, sample: telemetry.Sample{CPU: known(0.95), Covered: telemetry.Requests{CPU: 4}}},
		{name: "disk", node: ten, sample: telemetry.Sample{CPU: known(1), FreeDisk: known(1.5e9)}, code: fwk.UnschedulableAndUnresolvable, reason: "free disk is 1.50 GB, under 2 GB (see NodeHeadroom's minFreeDisk, or the node's wattpack.io/storage-mountpoint)"},
		{name: "disk check off", args: "minFreeDisk: 0", node: ten, sample: telemetry.Sample{FreeDisk: known(0)}},
		{name: "temperature is optional", node: ten, sample: telemetry.Sample{Temperature: known(99)}},
		{name: "temperature", args: "maxTemperature: 70", node: ten, sample: hot, code: fwk.UnschedulableAndUnresolvable, reason: "temperature is 71.0 °C, over 70 °C (from a sensor; see NodeHeadroom's maxTemperature)"},
		// 100 + 100·(0.3 + 0.2)
		{name: "at the cap", node: curved.Holding("cpu=3")},
		{name: "over the cap by the curve", node: curved.Holding("cpu=4"), code: fwk.Unschedulable, reason: "power with this pod would be 160 W, over its cap of 150 W (from its power curve; see the node's wattpack.io/power-cap-watts)"},
		// 140 + 100·0.2
		{name: "over the cap by the meter", node: curved, sample: metered, code: fwk.Unschedulable, reason: "power with this pod would be 160 W, over its cap of 150 W (from ipmi; see the node's wattpack.io/power-cap-watts)"},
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

func TestNodeHeadroomKeepsToMemoryNeeds(t *testing.T) {
	board := plugintest.NewNode("cpu=4 memory=4Gi")
	needs := func(gb string) *v1.Pod { return plugintest.Pod("", labelled("MEM_REQ="+gb)) }
	using := func(share, covered float64) telemetry.Sample {
		return telemetry.Sample{Memory: apis.Known(share), Covered: telemetry.Requests{Memory: covered}}
	}
	for name, c := range map[string]struct {
		node   plugintest.Node
		sample telemetry.Sample
		pod    *v1.Pod
		reason string
	}{
		"an exact fit":                    {node: board.With(needs("2")), pod: needs("2")},
		"unmeasured":                      {node: board.With(needs("2")), pod: needs("2.5"), reason: "2.0 GB of memory is free, under the pod's MEM_REQ of 2.5 (from the requests and MEM_REQ of its pods; see that label)"},
		"just placed":                     {board.With(needs("2")), using(0.25, 0), needs("1.5"), "1.0 GB of memory is free, under the pod's MEM_REQ of 1.5 (see that label)"},
		"counted once":                    {board.With(needs("2")), using(0.75, 2*apis.GB), needs("1"), ""},
		"yet to grow":                     {board.With(needs("3")), using(0.25, 3*apis.GB), needs("2"), "1.0 GB of memory is free, under the pod's MEM_REQ of 2 (from the requests and MEM_REQ of its pods; see that label)"},
		"the threshold":                   {board.With(needs("3")), using(0.25, 0), needs("0.1"), "memory load is 100% (25% measured, the rest just placed), over 80% (see NodeHeadroom's maxMemoryPercent)"},
		"a bad value":                     {node: board.With(needs("NaN")), pod: needs("9G")},
		"the greater of request and need": {node: board.With(plugintest.Pod("memory=1Gi", labelled("MEM_REQ=2"))), pod: needs("2")},
		"a request after a need":          {node: board.With(needs("3")), pod: plugintest.Pod("memory=2Gi"), reason: "other pods' MEM_REQ leaves 1.0 GB of memory, under this pod's request"},
		// Upstream's default of 200 MiB each would leave 1 GB, though 3 are measured free.
		"pods without requests": {board.With(slices.Repeat([]*v1.Pod{plugintest.Pod("")}, 15)...), using(0.25, 15*200<<20), needs("2"), ""},
	} {
		f := plugintest.Fleet()
		f.SetTelemetry(readings(c.sample))
		filter := plugintest.New[fwk.FilterPlugin](t, f, "NodeHeadroom", "")
		if got := filter.Filter(t.Context(), framework.NewCycleState(), c.pod, plugintest.Infos(c.node)[0]); got.Message() != c.reason {
			t.Errorf("%s: got %q, want %q", name, got.Message(), c.reason)
		}
	}
}

// activationCounter is a framework handle that only counts the pods which are requeued.
type activationCounter struct {
	fwk.Handle
	pods int
}

func (c *activationCounter) Activate(_ klog.Logger, pods map[string]*v1.Pod) { c.pods += len(pods) }

func TestNodeHeadroomRetriesARejectedPodOnceOnNewTelemetry(t *testing.T) {
	f := plugintest.Fleet()
	busy := readings(telemetry.Sample{CPU: apis.Known(0.9)})
	f.SetTelemetry(busy)
	handle := &activationCounter{}
	plugin, err := plugins.Registry(f)["NodeHeadroom"](t.Context(), nil, handle)
	if err != nil {
		t.Fatal(err)
	}
	for rejections := 1; rejections <= 2; rejections++ {
		status := plugin.(fwk.FilterPlugin).Filter(t.Context(), framework.NewCycleState(), usualPod, plugintest.Infos(ten)[0])
		if !status.IsRejected() {
			t.Fatalf("a busy node gave %v", status)
		}
		f.SetTelemetry(busy)
		f.SetTelemetry(busy)
		if handle.pods != rejections {
			t.Fatalf("%d retries after %d rejections", handle.pods, rejections)
		}
	}
}
