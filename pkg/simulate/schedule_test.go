package simulate_test

import (
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestPodsWaitForRoomInOrderOfArrival(t *testing.T) {
	a, b, c := job("a", 0, 100*time.Second, 4), job("b", 10*time.Second, 50*time.Second, 4), job("c", 30*time.Second, time.Second, 4)
	b.Deadline, c.Deadline = 150*time.Second, 150*time.Second
	result, log := replay(t, onOne(a, b, c), shipped(t, stock))
	wantEvents(t, log, "0.000,bind,n,a", "100.000,finish,n,a", "100.000,bind,n,b", "150.000,finish,n,b", "150.000,bind,n,c", "151.000,finish,n,c")
	wantFigure(t, "mean wait", result.MeanWaitSeconds, (0+90+120)/3)
	wantFigure(t, "p99 wait", result.P99WaitSeconds, 120)
	if result.DeadlinesMet == nil {
		t.Fatal("no share of deadlines")
	}
	wantFigure(t, "deadlines met", *result.DeadlinesMet, 0.5)
}

func TestASmallPodPassesALargeOneThatWaits(t *testing.T) {
	scenario := onOne(job("a", 0, time.Minute, 3), job("large", time.Second, time.Second, 4), job("small", 2*time.Second, time.Second, 1))
	result, _ := replay(t, scenario, shipped(t, stock))
	if !slices.Equal(result.Waits, []float64{0, 0, 59}) || result.DeadlinesMet != nil {
		t.Errorf("waits %v and deadlines %v, want 0, 0, 59 and none", result.Waits, result.DeadlinesMet)
	}
}

func TestAPodThatNeverFitsIsReportedAndNotWaitedFor(t *testing.T) {
	tainted := server("tainted", "50,60")
	tainted.Status.Allocatable[v1.ResourceCPU] = resource.MustParse("8")
	tainted.Spec.Taints = []v1.Taint{{Key: "reserved", Effect: v1.TaintEffectNoSchedule}}
	scenario := on([]*v1.Node{tainted, server("n", "100,200")},
		job("barred", 0, 9*time.Hour, 8), job("huge", 0, 9*time.Hour, 9), job("a", 0, time.Hour, 2), job("late", 5*time.Hour, time.Hour, 8))
	for _, profile := range []string{ours, stock} {
		result, log := replay(t, scenario, shipped(t, profile))
		wantEvents(t, log, "0.000,bind,n,a", "3600.000,finish,n,a")
		wantFigure(t, "Wh", result.EnergyKWh*1000, 50+150)
		wantFigure(t, "mean wait", result.MeanWaitSeconds, 0)
		if got := slices.Sorted(slices.Values(result.Unplaced)); !slices.Equal(got, []string{"barred", "huge", "late"}) {
			t.Errorf("%s left %v unplaced", profile, got)
		}
	}
}

func TestANodeSavedWhileDownStartsReady(t *testing.T) {
	scenario := onOne(job("a", 0, time.Second, 1))
	saved := scenario.Nodes[0]
	saved.Spec.Taints = []v1.Taint{{Key: v1.TaintNodeUnreachable, Effect: v1.TaintEffectNoSchedule}}
	_, log := replay(t, scenario, shipped(t, ours))
	wantEvents(t, log, "0.000,bind,n,a", "1.000,finish,n,a")
	if saved.Spec.Taints[0].Key != v1.TaintNodeUnreachable {
		t.Error("the caller's node was changed")
	}
}

func TestAPodOfNoDurationFreesItsRoomAtOnce(t *testing.T) {
	result, log := replay(t, onOne(job("a", time.Hour, 0, 4), job("b", time.Hour, 0, 4)), shipped(t, ours))
	wantEvents(t, log, "3600.000,bind,n,a", "3600.000,finish,n,a", "3600.000,bind,n,b", "3600.000,finish,n,b")
	wantFigure(t, "Wh", result.EnergyKWh*1000, 100)
}

// The hog requests one core and uses all four, which only telemetry can tell. When it ends,
// the one core is known at once to be free, and the other three with the next sample.
func TestTelemetryLagsByThirtySeconds(t *testing.T) {
	hog := job("hog", 0, time.Hour, 1)
	hog.Usage = 4
	_, log := replay(t, onOne(hog,
		job("early", 29999*time.Millisecond, 0, 1), job("late", 30*time.Second, time.Minute, 1), job("later", 50*time.Minute, time.Minute, 1),
	), shipped(t, ours))
	wantEvents(t, log, "0.000,bind,n,hog", "29.999,bind,n,early", "29.999,finish,n,early", "3600.000,finish,n,hog",
		"3600.000,bind,n,late", "3630.000,bind,n,later", "3660.000,finish,n,late", "3690.000,finish,n,later")
}
