package power_test

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// pair returns a world in which it would pay to empty "from" onto "to".
func pair(t tester, others ...*v1.Node) *world {
	return newWorld(t, append(others, server("from", wasteful, label(zone, "a")), server("to", frugal, alwaysOn, label(zone, "b")))...)
}

// drainable adds web-1 on "from" and web-2 on "to".
func drainable(t tester, others ...*v1.Node) (*world, *app) {
	w := pair(t, others...)
	return w, w.deploy(replica("web", 1), "from", "to")
}

var drained = []string{"Drain from", "Evict web-1", "Stop from"}

func TestPodsThatAreNeverEvicted(t *testing.T) {
	for name, c := range map[string]struct {
		option podOption
		why    string
	}{
		"bare":                           {bare, "a bare pod"},
		"Job":                            {ownedBy("Job"), "a Job's"},
		"unknown owner":                  {ownedBy("Database"), "no ReplicaSet"},
		"hostPath":                       {hostPath, "local data"},
		"emptyDir":                       {emptyDir, "local data"},
		"do-not-disrupt":                 {annotated(apis.DoNotDisruptKey), apis.DoNotDisruptKey},
		"foreign":                        {foreign, "another scheduler's"},
		"claim":                          {func(p *v1.Pod) { p.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu"}} }, "resource claims"},
		"hostPath that may be disrupted": {func(p *v1.Pod) { hostPath(p); annotated(apis.MayDisruptKey)(p) }, "local data"},
	} {
		t.Run(name, func(t *testing.T) {
			w := pair(t)
			w.deploy(replica("web", 1, c.option), "from", "to")
			w.run(time.Hour)
			w.expect()
			w.expectReason("from", "default/web-1 ("+c.why)
		})
	}
}

func TestPodsThatMoveOnlyIfTheySaySo(t *testing.T) {
	arm := server("arm", wasteful, label(v1.LabelArchStable, "arm64"), asleep)
	for why, c := range map[string]struct {
		others        []*v1.Node
		nodes         []string
		kind, consent podOption
	}{
		"the only replica":                   {nil, []string{"from"}, tolerates, annotated(apis.MayDisruptKey)},
		"local data":                         {nil, []string{"from", "to"}, emptyDir, annotated(apis.MayDisruptKey)},
		"it could land on another CPU archi": {[]*v1.Node{arm}, []string{"from", "to"}, tolerates, selects(v1.LabelArchStable, "amd64")},
	} {
		t.Run(why, func(t *testing.T) {
			w := pair(t, c.others...)
			w.deploy(replica("web", 1, c.kind), c.nodes...)
			w.run(time.Hour)
			w.expect()
			w.expectReason("from", "default/web-1 ("+why)

			w = pair(t, c.others...)
			w.deploy(replica("web", 1, c.kind, c.consent), c.nodes...)
			w.run(time.Hour)
			w.expect(drained...)
		})
	}
}

func TestWhatHoldsADrainOff(t *testing.T) {
	for reason, cause := range map[string]func(*world, *app){
		"PodDisruptionBudget protects pod default/web-1": func(_ *world, web *app) { web.Blocked = true },
		"default/web-1 is not fully Ready":               func(_ *world, web *app) { web.Replicas++ },
		"power.drain.cooldown":                           func(_ *world, web *app) { web.Newest = epoch },
		"telemetry is stale":                             func(w *world, _ *app) { w.NoDrain = "telemetry is stale" },
		"power.drain.enabled":                            func(w *world, _ *app) { w.Config.Drain.Enabled = false },
		"power.drain.payback":                            func(w *world, _ *app) { w.Config.Drain.MoveCostWh = 300 },
		"do not all fit":                                 func(w *world, _ *app) { w.deploy(replica("filler", 6.5, bare), "to") },
		"power.drain.maxMovesPerHour": func(w *world, _ *app) {
			w.Config.Drain.MaxMovesPerHour = 1
			w.deploy(replica("api", 1), "from", "to")
		},
	} {
		t.Run(reason, func(t *testing.T) {
			w, web := drainable(t)
			cause(w, web)
			w.run(9 * time.Minute)
			w.expect()
			w.expectReason("from", reason)
		})
	}
}

func TestAHardSpreadBlocksADrain(t *testing.T) {
	w := pair(t)
	w.deploy(replica("web", 1, spreads), "from", "to")
	w.run(time.Hour)
	w.expect()
	w.expectReason("from", "do not all fit")
}

func TestOnePodOfAWorkloadMovesAtATime(t *testing.T) {
	w := pair(t)
	w.deploy(replica("web", 1), "from", "from")
	w.deploy(replica("api", 1), "from", "to")
	w.run(2 * tick)
	w.expect("Drain from", "Evict web-1", "Evict api-3")
	w.run(startTime)
	w.expect()
	w.run(tick)
	w.expect("Evict web-2")
	w.run(time.Hour)
	w.expect("Stop from")
}

func TestTheHourlyBudgetSpacesDrainsOut(t *testing.T) {
	w, _ := drainable(t, server("next", "150,300"))
	w.deploy(replica("api", 1), "next", "to")
	w.Config.Drain.MaxMovesPerHour = 1
	w.run(time.Hour)
	w.expect(drained...)
	w.run(10 * time.Minute)
	w.expect("Drain next", "Evict api-3", "Stop next")
}

func TestADrainIsGivenUp(t *testing.T) {
	abort, release := []string{"Abort from"}, []string{"Release from"}
	for name, c := range map[string]struct {
		event func(*world, *app)
		want  []string
	}{
		"evictions are refused":  {func(w *world, _ *app) { w.refuse = true }, abort},
		"a budget is spent":      {func(_ *world, web *app) { web.Blocked = true }, abort},
		"a bare pod is bound":    {func(w *world, _ *app) { w.deploy(replica("late", 1, bare), "from") }, abort},
		"the room is taken":      {func(w *world, _ *app) { w.deploy(replica("filler", 6.5, bare), "to") }, abort},
		"a replacement crashes":  {func(_ *world, web *app) { web.crashes = true }, []string{"Evict web-1", "Abort from"}},
		"telemetry goes stale":   {func(w *world, _ *app) { w.NoDrain = "telemetry is stale" }, release},
		"the node has opted out": {func(w *world, _ *app) { w.edit(w.byName["from"], alwaysOn) }, release},
	} {
		t.Run(name, func(t *testing.T) {
			w, web := drainable(t)
			w.run(tick)
			w.expect("Drain from")
			c.event(w, web)
			w.run(15 * time.Minute)
			w.expect(c.want...)
			from := w.byName["from"]
			w.require(!apis.HasSleepTaint(from.Object), "the taint is left")
			w.require(from.RetryAfter.IsZero() == (c.want[0] == release[0]), "only an abort backs the node off")
		})
	}
}

func TestStaleTelemetryStillLetsAnEmptyNodeSleep(t *testing.T) {
	w, _ := drainable(t, server("idle", middling))
	w.NoDrain = "telemetry is stale"
	w.run(time.Hour)
	w.expect("Drain idle", "Stop idle")
}

func TestADrainSurvivesARestartAtEveryStep(t *testing.T) {
	w, _ := drainable(t)
	for range 30 {
		w.history = power.History{}
		w.run(tick)
	}
	w.expect(drained...)
}

func TestARestartStillAwaitsTheReplacement(t *testing.T) {
	w, web := drainable(t)
	web.crashes = true
	w.run(2 * tick)
	w.history = power.History{}
	w.run(15 * time.Minute)
	w.expect("Drain from", "Evict web-1", "Abort from")
}

func TestSwapsAWastefulNodeWhenThatPays(t *testing.T) {
	swapped := []string{"Wake spare", "Drain from", "Evict web-1", "Evict web-2", "Stop from"}
	for name, c := range map[string]struct {
		curve string
		eager bool
		want  []string
	}{
		"much better":                      {frugal, false, swapped},
		"hardly better":                    {"195,395", false, nil},
		"empty nodes sleep without a wait": {frugal, true, swapped},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, server("from", wasteful), server("spare", c.curve, asleep))
			if c.eager {
				w.Config.IdleFactor, w.Config.MinOnTime = 0, apis.For(0)
			}
			w.deploy(replica("web", 1), "from", "from")
			w.run(3 * time.Hour)
			w.expect(c.want...)
		})
	}
}

func TestADrainEndsWhenReplacementsComeBackToTheNode(t *testing.T) {
	w := newWorld(t, server("base", frugal, alwaysOn), server("old", wasteful))
	web := w.deploy(replica("web", 1), "base", "old")
	for len(w.log) < 2 && w.Now.Sub(epoch) < time.Hour {
		w.run(tick)
	}
	w.expect("Drain old", "Evict web-2")
	w.bind(w.pods[len(w.pods)-1], "old") // as spec.nodeName in its template would
	w.run(5 * time.Minute)
	w.expect("Abort old")
	w.require(web.Ready == 2, "a replica is lost")
}

func TestANodeWhoseDrainWouldPayIsSaidToWaitItsTurn(t *testing.T) {
	w, _ := drainable(t, server("next", wasteful))
	w.deploy(replica("api", 1), "next", "next", "to")
	w.round()
	w.expect("Drain next")
	w.round()
	w.expectReason("from", "waits its turn")
}
