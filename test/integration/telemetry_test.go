package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/test/cluster"
)

// "shaky" and "steady" are twins, and while all is well shaky wins by being fuller. The grid
// is twice as dirty as the default, which a node without data must not get to claim.
var (
	steadySample   = cannedNode{"steady", "0.3", "800", "1"}
	hungrySample   = cannedNode{"hungry", "0.3", "800", "1"}
	healthySamples = cannedSamples(steadySample, hungrySample, cannedNode{"shaky", "0.6", "800", "1"})
)

const cpuQueryErrors = `wattpack_telemetry_errors_total{query="cpu"}`

// A telemetryRig is a scheduler on three nodes and a canned Prometheus.
type telemetryRig struct {
	*cluster.Fixture
	scheduler  *cluster.Scheduler
	prometheus *cannedPrometheus
}

func startTelemetryRig(t *testing.T, handler http.HandlerFunc) telemetryRig {
	r := telemetryRig{Fixture: controlPlane.Use(t), prometheus: startCannedPrometheus(t, handler)}
	for name, curve := range map[string]string{"shaky": "50,82", "steady": "50,82", "hungry": "50,370"} {
		r.AddNodes(cluster.Node(name, "32", "128Gi", cluster.Annotation("wattpack.io/power-curve", curve)))
	}
	r.scheduler = r.RunScheduler(cluster.SchedulerOptions{WattpackConfig: cluster.TelemetryConfig(r.prometheus.url, time.Minute)})
	return r
}

// wantPodsOn varies the pods' size, because upstream reuses a like pod's scores for half a
// second, even across a poll.
func (r telemetryRig) wantPodsOn(t *testing.T, nodes ...string) {
	t.Helper()
	for i := range 3 {
		if got := r.Place(cluster.Pod(fmt.Sprint("pod-", i), "wattpack", fmt.Sprint(10+i, "m"), "8Mi")); !slices.Contains(nodes, got) {
			t.Errorf("a pod went to %s, want one of %v", got, nodes)
		}
	}
	r.Must(r.DeletePods(t.Context()))
}

// waitForFallback waits until so many nodes' CPU load comes from requests, in a poll that
// lies wholly after the server last changed.
func (r telemetryRig) waitForFallback(nodes float64) {
	r.WaitForPoll(r.scheduler)
	r.WaitForMetric(r.scheduler, `wattpack_telemetry_nodes{signal="cpu",source="requests"}`, nodes)
	r.WaitForMetric(r.scheduler, `wattpack_telemetry_nodes{signal="cpu",source="node-exporter"}`, 3-nodes)
}

// wantReport reads the log as well, because the recorder folds a repeated Event into the first.
func (r telemetryRig) wantReport(cause string, logged int) {
	r.Eventually("a TelemetryDegraded Event that says "+cause, func() bool {
		return slices.ContainsFunc(r.Events(cluster.SchedulerPod, "TelemetryDegraded"), func(e v1.Event) bool {
			return e.Type == v1.EventTypeWarning && strings.Contains(e.Message, cause)
		}) && len(r.scheduler.LogLines("Telemetry degraded")) > logged
	})
}

func (r telemetryRig) wantRecovery(t *testing.T) {
	t.Helper()
	r.prometheus.answer(t, healthySamples)
	r.waitForFallback(0)
	r.wantPodsOn(t, "shaky")
}

func TestPodsAreBoundWhateverPrometheusDoes(t *testing.T) {
	rig := startTelemetryRig(t, healthySamples)
	rig.wantRecovery(t)
	const onlyShaky = "1 of 3 nodes, such as shaky, comes from requests"
	for _, c := range []struct {
		name    string
		handler http.HandlerFunc
		cause   string
	}{
		{"down", nil, rig.prometheus.url},
		{"500", cannedBody(http.StatusInternalServerError, "oops"), "server error: 500"},
		{"HTML", cannedBody(http.StatusOK, "<html><body>Please sign in</body></html>"), "not that of a Prometheus API"},
		{"huge body", endlessCPUAnswer(healthySamples), "over the limit of 32 MiB"},
		{"NaN", cannedSamples(steadySample, hungrySample, cannedNode{"shaky", "NaN", "NaN", "1"}), onlyShaky},
		{"out of range", cannedSamples(steadySample, hungrySample, cannedNode{"shaky", "+Inf", "-5", "1"}), onlyShaky},
		{"stale", cannedSamples(steadySample, hungrySample, cannedNode{"shaky", "0.6", "800", "121"}), onlyShaky},
		{"partial", cannedSamples(steadySample, hungrySample), onlyShaky},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := rig
			r.Fixture = r.In(t)
			failed, logged := r.Metric(r.scheduler, cpuQueryErrors), len(r.scheduler.LogLines("Telemetry degraded"))
			r.prometheus.answer(t, c.handler)
			if c.cause == onlyShaky {
				r.waitForFallback(1)
				r.wantPodsOn(t, "steady")
			} else {
				r.waitForFallback(3)
				r.wantPodsOn(t, "shaky", "steady")
				r.Eventually("the errors to be counted", func() bool { return r.Metric(r.scheduler, cpuQueryErrors) > failed })
			}
			r.wantReport(c.cause, logged)
			r.wantRecovery(t)
		})
	}
	rig.WaitForEvent(cluster.SchedulerPod, "TelemetryRecovered")
}

func TestPodsDoNotWaitForAHungPrometheus(t *testing.T) {
	atStart, later := newHang(healthySamples), newHang(healthySamples)
	r := startTelemetryRig(t, atStart.serve)
	wantBoundDuring := func(h *hang, nodes ...string) {
		r.Eventually("a request to hang", func() bool { return h.held.Load() > 0 })
		r.wantPodsOn(t, nodes...)
		if n := h.abandoned.Load(); n > 0 {
			t.Errorf("pods were bound only after %d requests had timed out", n)
		}
		close(h.release)
		r.wantRecovery(t)
	}
	wantBoundDuring(atStart, "shaky", "steady")
	r.prometheus.answer(t, later.serve)
	wantBoundDuring(later, "shaky")

	// A short timeout shows what follows a hang. It must be in force before the next begins.
	loads := len(r.scheduler.LogLines("Configuration loaded"))
	r.Must(r.scheduler.WriteWattpackConfig(cluster.TelemetryConfig(r.prometheus.url, time.Second)))
	r.Eventually("the edit to load", func() bool { return len(r.scheduler.LogLines("Configuration loaded")) > loads })
	r.WaitForPoll(r.scheduler)
	r.prometheus.answer(t, newHang(healthySamples).serve)
	r.waitForFallback(3)
	r.wantPodsOn(t, "shaky", "steady")
	r.wantReport("no answer in time", 0)
	r.wantRecovery(t)
}

// This server is new enough for batching, which reuses one pod's scores for the next.
func TestABatchedBurstStopsAtTheThreshold(t *testing.T) {
	r := startTelemetryRig(t, healthySamples)
	r.waitForFallback(0)
	for i := range 200 {
		r.Create(smallPod(fmt.Sprint("burst-", i)))
	}
	r.Eventually("the burst to be bound", func() bool { return r.PodsPerNode()[""] == 0 })
	// (95% − 60%) of 32 cores is 112 pods of 100m, and a node at its threshold takes one more.
	if got := r.PodsPerNode(); got["shaky"] != 113 || got["steady"] != 87 {
		t.Errorf("pods per node = %v, want 113 on shaky and 87 on steady", got)
	}
	if r.Metric(r.scheduler, `scheduler_batch_attempts_total{profile="wattpack",result="hint_used"}`) == 0 {
		t.Error("no pod was batched")
	}
}
