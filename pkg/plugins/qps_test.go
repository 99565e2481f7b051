package plugins_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/qpstest"
	"github.com/wattpack/wattpack/pkg/regression"
)

var (
	fast   = ten.Labelled(v1.LabelInstanceTypeStable + "=fast")
	slow   = ten.Labelled(v1.LabelInstanceTypeStable + "=slow")
	resnet = plugintest.Pod("cpu=0 memory=0", labelled("wattpack.io/workload=resnet"))
	idle   = reading(0, 0, 40)
)

func reading(cpu, memory, temperature float64) telemetry.Sample {
	return telemetry.Sample{CPU: apis.Known(cpu / 100), Memory: apis.Known(memory / 100), Temperature: apis.Known(temperature)}
}

func readings(samples ...telemetry.Sample) *telemetry.Snapshot {
	nodes := map[string]*telemetry.Sample{}
	for i := range samples {
		nodes[fmt.Sprint("node-", i)] = &samples[i]
	}
	return telemetry.NewSnapshot(plugintest.Now, nodes)
}

// checkQPS works from qpstest's law: a percentage of the device's peak, which is
// 100 − cpu − memory/4 − (temperature − 40)/2, up to 60%, 60% and 70 °C. A pod takes 30% of the CPU.
func checkQPS(t *testing.T, cases []worked) {
	t.Helper()
	model := qpstest.Model(t,
		qpstest.Samples("resnet", 1, "fast", 200), qpstest.Samples("resnet", 1, "slow", 100), qpstest.Samples("resnet", 1, "node-2", 40),
		qpstest.Samples("bert", 3, "fast", 10), qpstest.Samples("bert", 3, "slow", 40))
	for i := range cases {
		cases[i].model = model
	}
	check(t, "QPSRegression", cases)
}

func TestQPSScores(t *testing.T) {
	checkQPS(t, []worked{
		{name: "readings", telemetry: readings(idle, reading(30, 0, 40), reading(0, 40, 40), reading(0, 0, 70), reading(10, 20, 50), reading(75, 70, 99)), want: scored{
			{fast, 100}, {fast, 70}, {fast, 90}, {fast, 85},
			{slow, 40}, // (100 − 10 − 5 − 5)/2
			{fast, 10}, // clamped: 100 − 60 − 15 − 15
		}},
		{name: "load outweighs the device", telemetry: readings(reading(60, 0, 40), idle), want: scored{{fast, 80}, {slow, 100}}},
		{name: "a device is its label, or else its name, or unknown", want: scored{{fast, 100}, {ten, 0}, {ten, 20}}},
		{name: "no device is known", want: scored{{ten, 0}, {ten, 0}}},
		{name: "another label", args: "deviceLabel: board", want: scored{{fast, 0}, {ten.Labelled("board=slow"), 100}}},
		{name: "per watt", args: "objective: QPSPerWatt", telemetry: readings(idle, idle, reading(50, 0, 40)), want: scored{
			{fast.Annotated("wattpack.io/power-curve=10,50"), 50},    // 200 QPS / (0.3·40 W)
			{slow.Annotated("wattpack.io/power-curve=10,20"), 100},   // 100 / (0.3·10)
			{slow.Annotated("wattpack.io/power-curve=10,15,25"), 25}, // 50 / (0.3·20), on the upper half
		}},
	})
}

func TestQPSClass(t *testing.T) {
	asResnet, asBert := scored{{fast, 100}, {slow, 50}}, scored{{fast, 25}, {slow, 100}}
	checkQPS(t, []worked{
		{name: "the label first", pod: plugintest.Pod("memory=1Gi", labelled("wattpack.io/workload=bert MEM_REQ=1")), want: asBert},
		{name: "then MEM_REQ", pod: plugintest.Pod("memory=3Gi", labelled("MEM_REQ=1.9")), want: asResnet},
		{name: "then the request", pod: plugintest.Pod("memory=2100Mi"), want: asBert},
		{name: "an untrained workload", pod: plugintest.Pod("", labelled("wattpack.io/workload=yolo MEM_REQ=8")), want: asBert},
		{name: "a bad MEM_REQ", pod: plugintest.Pod("memory=3Gi", labelled("MEM_REQ=NaN")), want: asBert},
		{name: "nothing", pod: plugintest.Pod(""), want: asResnet},
	})
}

func TestQPSGainsNothingFromUnknowns(t *testing.T) {
	noCPU, noMemory, noTemperature := idle, idle, idle
	noCPU.CPU, noMemory.Memory, noTemperature.Temperature = apis.Maybe{}, apis.Maybe{}, apis.Maybe{}
	flattening := fast.Annotated("wattpack.io/power-curve=10,40,41")
	checkQPS(t, []worked{
		{name: "each is the worst trained on", telemetry: readings(idle, noCPU, noMemory, noTemperature), want: scored{
			{fast, 100}, {fast, 40}, {fast, 85}, {fast, 85}, {fast, 10},
		}},
		// Both pay 0.3·60 W. At 60% load the second would pay 0.3·2 W, and win.
		{name: "per watt", args: "objective: QPSPerWatt", telemetry: readings(idle), want: scored{{flattening, 100}, {flattening, 10}}},
		// (100 − 15 − 34)/(100 − 15)
		{name: "requests stand in when all are unknown", want: scored{{fast, 100}, {fast.Holding("cpu=3400m memory=0"), 60}}},
	})
}

func TestQPSCountsPodsPlacedSinceTheSample(t *testing.T) {
	covered := reading(30, 0, 40)
	covered.CoveredInference = 1
	checkQPS(t, []worked{{name: "burst", telemetry: readings(idle, idle, idle, idle, covered, idle, idle), want: scored{
		{fast, 100},
		{fast.With(resnet), 70},
		{fast.With(resnet, resnet), 40},
		{fast.With(resnet, resnet, resnet), 30}, // past the trained 60%: 40·(60 + 30)/(90 + 30)
		{fast.With(resnet), 70},                 // once, not twice
		{fast.With(plugintest.Pod("cpu=0 memory=0", labelled("MEM_REQ=4"))), 60}, // 100 − 30 − 40/4
		{fast.Holding("cpu=2 memory=0"), 80},
	}}})
}

func TestQPSSkipsWithoutAModel(t *testing.T) {
	f, nodes := plugintest.Fleet(), plugintest.Infos(fast, slow)
	plugin := plugintest.New[fwk.PreScorePlugin](t, f, "QPSRegression", "")
	if status := plugin.PreScore(t.Context(), framework.NewCycleState(), resnet, nodes); !status.IsSkip() {
		t.Errorf("without a model: got %v, want Skip", status)
	}
	if got := plugintest.Scores(t, plugin.(fwk.ScorePlugin), resnet, nodes); !slices.Equal(got, []int64{0, 0}) {
		t.Errorf("without a model or PreScore: got %v, want zeros", got)
	}
	f.SetModel(cubicModel(t, "fast"))
	if status := plugin.PreScore(t.Context(), framework.NewCycleState(), resnet, nodes); !status.IsSuccess() {
		t.Errorf("with a model: got %v", status)
	}
}

// cubicModel is the dearest that training can make: every term of every layer, fitted to noise.
func cubicModel(tb testing.TB, devices ...string) *qps.Model {
	random := rand.New(rand.NewPCG(1, 1))
	percent := func() float64 { return 100 * random.Float64() }
	cubic := func(inputs ...int) *regression.Polynomial {
		d := regression.Data{Inputs: len(inputs)}
		for range 70 {
			d.X, d.Y = append(d.X, regression.Point{percent(), percent(), percent(), percent()}), append(d.Y, percent())
		}
		p, err := regression.Fit(d, 3, inputs...)
		if err != nil {
			tb.Fatal(err)
		}
		return p
	}
	class := &qps.Class{Workload: "resnet", Devices: map[string]*qps.Predictor{}}
	for _, device := range devices {
		class.Devices[device] = &qps.Predictor{CPU: cubic(0), Memory: cubic(0), Temperature: cubic(0), QPS: cubic(0, 1, 2, 3)}
	}
	return &qps.Model{Classes: []*qps.Class{class}}
}
