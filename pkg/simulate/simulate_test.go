package simulate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wattpack/wattpack/pkg/simulate"
)

func morning() simulate.Scenario {
	scenario := simulate.Example(1)
	scenario.Pods = scenario.Pods[:200]
	return scenario
}

func TestTheSeedAloneDecidesTies(t *testing.T) {
	for _, profile := range []string{ours, stock, "most-allocated"} {
		options := shipped(t, profile)
		first, firstLog := replay(t, morning(), options)
		second, secondLog := replay(t, morning(), options)
		if firstLog != secondLog || !reflect.DeepEqual(first, second) {
			t.Errorf("%s gave two outcomes for one seed", profile)
		}
		options.Seed++
		if _, log := replay(t, morning(), options); log == firstLog {
			t.Errorf("%s broke ties between like nodes the same way for another seed", profile)
		}
		if first.BoundKWh <= 0 || first.BoundKWh > first.EnergyKWh {
			t.Errorf("%s used %g kWh against a bound of %g", profile, first.EnergyKWh, first.BoundKWh)
		}
	}
}

func TestTheBaselinesSpreadAndPack(t *testing.T) {
	scenario := onOne(job("a", 0, time.Hour, 1), job("b", 0, time.Hour, 1))
	scenario.Nodes = append(scenario.Nodes, server("m", "100,200"))
	for profile, want := range map[string]float64{stock: 2, "most-allocated": 1} {
		result, _ := replay(t, scenario, shipped(t, profile))
		wantFigure(t, profile+"'s busy nodes", result.MeanBusyNodes, want)
	}
}

func TestARunOfNoLengthHasEveryFigure(t *testing.T) {
	for _, scenario := range []simulate.Scenario{onOne(job("instant", 0, 0, 1)), onOne(job("huge", 0, time.Hour, 9))} {
		result, _ := replay(t, scenario, shipped(t, ours))
		text, err := json.Marshal(result)
		must(t, err)
		for _, key := range []string{"energyKWh", "boundKWh", "meanWaitSeconds", "p99WaitSeconds", "moves", "wakes"} {
			if !strings.Contains(string(text), fmt.Sprintf("%q:0,", key)) {
				t.Errorf("%s is not 0 in %s", key, text)
			}
		}
	}
}

func TestAnUnknownProfileListsTheChoices(t *testing.T) {
	_, err := simulate.Run(t.Context(), morning(), shipped(t, "watpack"))
	for _, want := range []string{`"watpack"`, "wattpack-classic", stock, "most-allocated"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %v, want a mention of %s", err, want)
		}
	}
}

func TestAScenarioNeedsNodesAndPods(t *testing.T) {
	for _, scenario := range []simulate.Scenario{onOne(), on(nil, job("a", 0, 0, 1))} {
		if _, err := simulate.Run(t.Context(), scenario, shipped(t, ours)); err == nil {
			t.Errorf("ran %d pods on %d nodes", len(scenario.Pods), len(scenario.Nodes))
		}
	}
}

func TestCancellingStopsARun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := shipped(t, ours)
	options.OnEvent = func(simulate.Event) { cancel() }
	if _, err := simulate.Run(ctx, morning(), options); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want a cancellation", err)
	}
}

func TestNamesStayTextInTheEventLog(t *testing.T) {
	_, log := replay(t, onOne(job("=SUM(1,2)", 0, time.Second, 1)), shipped(t, ours))
	wantEvents(t, log, `0.000,bind,n,"'=SUM(1,2)"`, `1.000,finish,n,"'=SUM(1,2)"`)
}
