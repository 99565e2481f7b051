package simulate_test

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate"
)

func TestEnergyFollowsTheCurveAtTheLoadReallyUsed(t *testing.T) {
	light, greedy, slow := job("a", 0, time.Hour, 4), job("a", 0, time.Hour, 1), job("a", 0, time.Hour, 2)
	light.Usage, greedy.Usage, slow.Startup = 0.25, 10, time.Hour
	for name, c := range map[string]struct {
		scenario         simulate.Scenario
		wattHours, hours float64
	}{
		"half busy":             {onOne(job("a", 0, time.Hour, 2)), 150, 1},
		"idle until an arrival": {onOne(job("a", time.Hour, time.Hour, 2)), 100 + 150, 2},
		"overlapping pods":      {onOne(job("a", 0, 2*time.Hour, 1), job("b", time.Hour, 2*time.Hour, 2)), 125 + 175 + 150, 3},
		"under its requests":    {onOne(light), 125, 1},
		"past the whole node":   {onOne(greedy), 200, 1},
		"starting up":           {onOne(slow), 2 * 150, 2},
		"between curve points":  {on([]*v1.Node{server("n", "100,180,200")}, job("a", 0, time.Hour, 3)), (180 + 200) / 2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			result, _ := replay(t, c.scenario, shipped(t, stock))
			wantFigure(t, "Wh", result.EnergyKWh*1000, c.wattHours)
			wantFigure(t, "hours", result.Seconds/3600, c.hours)
		})
	}
}

func TestWattpackLoadsTheNodeThatAddsTheFewestWatts(t *testing.T) {
	nodes := []*v1.Node{server("steep", "50,250"), server("flat", "100,140")}
	result, log := replay(t, on(nodes, job("a", time.Hour, time.Hour, 2)), shipped(t, ours))
	wantEvents(t, log, "3600.000,bind,flat,a", "7200.000,finish,flat,a")
	wantFigure(t, "Wh", result.EnergyKWh*1000, (50+100)+(50+120))
	wantFigure(t, "awake nodes", result.MeanAwakeNodes, 2)
	wantFigure(t, "busy nodes", result.MeanBusyNodes, 0.5)

	first, last := result.Frames[0], result.Frames[len(result.Frames)-1]
	wantFigure(t, "first watts", first.Watts, 150)
	wantFigure(t, "last watts", last.Watts, 170)
	wantFigure(t, "last load of steep", float64(last.Load[0]), 0)
	wantFigure(t, "last load of flat", float64(last.Load[1]), 0.5)
	wantFigure(t, "the frames' end", last.Start+last.Seconds, 7200)
}

func TestTheBoundSplitsPodsAndSleepsOnlyNodesThatOptedIn(t *testing.T) {
	for name, c := range map[string]struct {
		maySleep         string
		cores, gibibytes int64
		watts            float64
	}{
		// Both nodes idle, and the cores go where they add 10 W each.
		"always on": {"false", 2, 1, 100 + 50 + 2*10},
		// Flat is full for half of the time and asleep for the rest. Steep sleeps throughout.
		"asleep": {"true", 2, 1, (140+4)/2 + 4},
		// Memory keeps one node on: flat for a quarter of the time, full, and else steep, idle.
		"held by memory": {"true", 1, 16, 0.25*140 + 0.75*50 + 4},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := []*v1.Node{server("steep", "50,250"), server("flat", "100,140")}
			for _, n := range nodes {
				n.Labels[apis.MaySleepKey], n.Annotations[apis.StandbyWattsKey] = c.maySleep, "4"
			}
			pod := job("a", 0, time.Hour, c.cores)
			pod.Memory = c.gibibytes << 30
			result, _ := replay(t, on(nodes, pod), shipped(t, stock))
			// The prices lie on a grid, so it may fall short, but never over.
			if got := result.BoundKWh * 1000; got > c.watts+1e-6 || got < 0.98*c.watts {
				t.Errorf("bound = %g Wh, want %g or just under", got, c.watts)
			}
		})
	}
}

func TestCarbonIsGivenOnlyIfEveryNodeHasAnIntensity(t *testing.T) {
	coal, hydro := server("coal", "100,100"), server("hydro", "200,200")
	scenario := on([]*v1.Node{coal, hydro}, job("a", 0, 10*time.Hour, 1))
	coal.Annotations[apis.GridIntensityKey] = "800"
	if result, _ := replay(t, scenario, shipped(t, ours)); result.CO2eKg != nil {
		t.Errorf("CO2e = %g kg with one intensity unknown", *result.CO2eKg)
	}
	hydro.Annotations[apis.GridIntensityKey] = "25"
	result, _ := replay(t, scenario, shipped(t, ours))
	if result.CO2eKg == nil {
		t.Fatal("no CO2e")
	}
	wantFigure(t, "kg", *result.CO2eKg, 1*0.8+2*0.025)
}

func TestNodesWithoutACurveAreCounted(t *testing.T) {
	bare := server("bare", "")
	bare.Annotations = nil
	result, _ := replay(t, on([]*v1.Node{bare, server("n", "100,200")}, job("a", 0, time.Hour, 1)), shipped(t, ours))
	if result.GuessedNodes != 1 {
		t.Errorf("%d guessed nodes, want 1", result.GuessedNodes)
	}
}
