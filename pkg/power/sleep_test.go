package power_test

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power"
)

func TestAnIdleClusterSleepsDownToMinAwakeNodes(t *testing.T) {
	for least, want := range map[int][]string{
		1: {"Drain c", "Drain b", "Stop b", "Stop c"},
		2: {"Drain c", "Stop c"},
		3: nil,
	} {
		w := newWorld(t, server("a", frugal), server("b", middling), server("c", wasteful))
		w.Config.MinAwakeNodes, w.Config.IdleFactor = least, 0
		w.deploy(replica("agent", 0.1, ownedBy("DaemonSet")), "a", "b", "c")
		w.run(time.Hour)
		w.expect(want...)
		w.expectReason("a", "power.minAwakeNodes")
	}
}

func TestMinAwakeNodesWakesTheCheapest(t *testing.T) {
	w := full(t, server("dear", wasteful, asleep), server("cheap", frugal, asleep))
	w.Config.MinAwakeNodes = 2
	w.run(time.Hour)
	w.expect("Wake cheap")
}

func TestAnEmptyNodeIdlesUntilItsBreakEvenTime(t *testing.T) {
	// 150 s of shutdown and boot at 300 − 5 W cost as much as 227 s of idling at 200 − 5 W.
	w := full(t, server("idle", wasteful))
	w.run(220 * time.Second)
	w.round()
	w.expect()
	w.expectReason("idle", "break-even")
	w.run(2 * tick)
	w.run(time.Minute)
	w.expect("Drain idle", "Stop idle")
}

func TestWhatKeepsAnEmptyNodeAwake(t *testing.T) {
	edit := func(option nodeOption) func(*world) { return func(w *world) { w.edit(w.byName["idle"], option) } }
	for reason, cause := range map[string]func(*world){
		"lacks the label":        edit(alwaysOn),
		"cordoned":               edit(cordoned),
		"control plane":          edit(label("node.kubernetes.io/microk8s-controlplane", "")),
		"a wake has failed":      func(w *world) { w.NoSleep = "a wake has failed" },
		"power.minOnTime":        func(w *world) { w.Config.MinOnTime = apis.For(3 * time.Hour) },
		"power.headroom.percent": func(w *world) { w.Config.Headroom.Percent = 50 },
		"power.headroom.podPerc": func(w *world) { w.deploy(replica("web", 0.75, young), "base") },
		"default/agent-2 (" + apis.DoNotDisruptKey: func(w *world) {
			w.deploy(replica("agent", 0.1, ownedBy("DaemonSet"), annotated(apis.DoNotDisruptKey)), "idle")
		},
		"busy with work": func(w *world) {
			w.Telemetry = telemetry.NewSnapshot(epoch, map[string]*telemetry.Sample{"idle": {CPU: apis.Known(0.5)}})
		},
	} {
		t.Run(reason, func(t *testing.T) {
			w := full(t, server("idle", wasteful))
			cause(w)
			w.run(time.Hour)
			w.expect()
			w.expectReason("idle", reason)
		})
	}
}

func TestANodeTooSmallForTheTypicalPodIsNoHeadroom(t *testing.T) {
	for name, options := range map[string][]nodeOption{"general": nil, "reserved": {reserved}} {
		t.Run(name, func(t *testing.T) {
			large := server("large", middling, append(options, alwaysOn, has(v1.ResourceCPU, 16))...)
			w := full(t, large, server("small", wasteful))
			w.deploy(replica("web", 9, young, tolerates), "large")
			w.run(time.Hour)
			w.expect("Drain small", "Stop small")
		})
	}
}

func TestForeseeNamesTheNodesThatWouldSleep(t *testing.T) {
	w, _ := drainable(t, server("idle", middling), server("held", wasteful))
	w.deploy(replica("batch", 8, ownedBy("Job")), "held")
	w.survey()
	trial := w.placer.Try(t.Context(), profile)
	preview := power.Foresee(w.Cluster, &w.history, trial)
	w.must(trial.End())
	// Emptying "from" saves 200 + 25 − 5 W, and its core adds 10 W to "to".
	w.require(len(preview.Sleepers) == 2 && preview.Sleepers["idle"] == 55 && preview.Sleepers["from"] == 210, "sleepers: %v", preview.Sleepers)
	w.reasons = preview.Reasons
	w.expectReason("held", "default/batch-3")
}

func TestRecallBringsEveryNodeBack(t *testing.T) {
	w, _ := drainable(t, server("off", wasteful, asleep))
	w.round()
	w.survey()
	for _, a := range power.Recall(&w.Cluster, "the mode has changed").Actions {
		w.carryOut(a)
	}
	w.expect("Drain from", "Wake off", "Release from")
}
