package plugins_test

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
)

// busy has a load of (0.6, 0.4) once it takes usualPod.
var busy = ten.Holding("cpu=4 memory=3Gi")

// 25·(x + 2), where x = u·greenFactor − carbonPenalty·carbonIntensity.
func TestEnergyAwareUsage(t *testing.T) {
	pod := func(edits ...func(*v1.Pod)) *v1.Pod { return plugintest.Pod("cpu=2 memory=1Gi", edits...) }
	check(t, "EnergyAwareUsage", []worked{
		{name: "node annotations", want: scored{
			{busy, 40}, // 0.6 − 1
			{ten, 30},  // 0.2 − 1
			{busy.Annotated("greenFactor=2 carbonPenalty=0.4"), 70}, // 1.2 − 0.4
			{busy.Annotated("greenFactor=10"), 100},                 // 6 − 1, clamped
			{busy.Annotated("carbonPenalty=5"), 0},                  // 0.6 − 5, clamped
			{busy.Annotated("greenFactor=NaN carbonPenalty=-3"), 40},
		}},
		{name: "intensity as an annotation", pod: pod(annotated("carbonIntensity=0.2")), want: scored{{busy, 60}}}, // 0.6 − 0.2
		{name: "intensity as a label", pod: pod(labelled("carbonIntensity=0.2")), want: scored{{busy, 60}}},
		{name: "a bad intensity", pod: pod(annotated("carbonIntensity=1e999")), want: scored{{busy, 40}}},
		{name: "clamp", args: "clamp: 1", want: scored{{busy, 30}}}, // 50·(−0.4 + 1)
		{name: "default green factor", args: "defaultGreenFactor: 3", want: scored{
			{busy, 70}, // 1.8 − 1
			{busy.Annotated("greenFactor=1"), 40},
		}},
		{name: "default penalty", args: "defaultCarbonPenalty: 0.2", want: scored{{busy, 60}}},   // 0.6 − 0.2
		{name: "default intensity", args: "defaultCarbonIntensity: 2", want: scored{{busy, 15}}}, // 0.6 − 2
	})
}

// 50·mean load + 50·uptime. The mean load of busy is 0.5, which gives 25.
func TestDensePackingDPM(t *testing.T) {
	const day = 24 * time.Hour
	up := func(d time.Duration) plugintest.Node { return busy.Ready(v1.ConditionTrue, d) }
	twoFifths := up(144*time.Hour + 36*time.Minute) // 1 h + 0.4·359 h
	check(t, "DensePackingDPM", []worked{
		{name: "uptime", want: scored{
			{up(time.Minute), 25},
			{up(time.Hour), 25},
			{twoFifths, 45}, // 25 + 50·0.4
			{up(15 * day), 75},
			{up(400 * day), 75},
			{up(-day), 25}, // the node's clock is ahead
			{busy.Ready(v1.ConditionFalse, 15*day), 25},
			{busy, 25},
		}},
		{name: "load", want: scored{
			{ten.Holding("cpu=1 memory=0"), 10}, // 50·(0.3 + 0.1)/2
			{ten.Holding("cpu=8 memory=9Gi").Ready(v1.ConditionTrue, 15*day), 100},
		}},
		{name: "weights", args: "{loadWeight: 20, uptimeWeight: 80}", want: scored{{twoFifths, 42}}}, // 20·0.5 + 80·0.4
		{name: "load alone", args: "uptimeWeight: 0", want: scored{{up(15 * day), 50}}},
		{name: "durations", args: "{minUptime: 10m, maxUptime: 110m}", want: scored{{up(70 * time.Minute), 55}}}, // 25 + 50·60/100
	})
}

// 100·(1 − clockSpeed·u / the fastest clockSpeed).
func TestTotalPower(t *testing.T) {
	check(t, "EnergyAwareEATSVM", []worked{
		{name: "slow and lightly loaded nodes win", want: scored{
			{busy.Annotated("clockSpeed=2"), 70},   // 1 − 2·0.6/4
			{busy.Annotated("clockSpeed=4"), 40},   // 1 − 0.6
			{ten.Annotated("clockSpeed=4"), 80},    // 1 − 0.2
			{busy, 60},                             // 1 − 2.67·0.6/4 = 0.5995
			{busy.Annotated("clockSpeed=abc"), 60}, // the same
		}},
		{name: "the fastest is among the candidates", args: "objective: TotalPower", want: scored{{busy.Annotated("clockSpeed=2"), 40}}},
		{name: "nodes over 2.67 GHz do not tie", want: scored{
			{ten.Holding("cpu=8").Annotated("clockSpeed=3"), 40}, // 1 − 3·1/5
			{ten.Holding("cpu=8").Annotated("clockSpeed=4"), 20},
			{ten.Holding("cpu=8").Annotated("clockSpeed=5"), 0},
		}},
	})
}
