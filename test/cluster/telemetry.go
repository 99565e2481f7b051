package cluster

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TelemetryConfig returns a wattpack.yaml that polls a Prometheus several times a second.
func TelemetryConfig(url string, timeout time.Duration) []byte {
	return fmt.Appendf(nil, `apiVersion: config.wattpack.io/v1alpha1
kind: WattpackConfiguration
telemetry:
  interval: 200ms
  window: 3s
  timeout: %s
  prometheus:
    url: %q
`, timeout, url)
}

// Metric returns the value of one of the scheduler's series, spelt as on its page, or 0 if it has none.
func (f *Fixture) Metric(scheduler *Scheduler, series string) float64 {
	f.t.Helper()
	page, err := scheduler.Get(f.t.Context(), "/metrics")
	f.Must(err)
	for line := range strings.SplitSeq(page, "\n") {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, err := strconv.ParseFloat(text, 64)
			f.Must(err)
			return value
		}
	}
	return 0
}

// WaitForMetric waits until a series has a value.
func (f *Fixture) WaitForMetric(scheduler *Scheduler, series string, want float64) {
	f.t.Helper()
	f.Eventually(fmt.Sprint(series, " to be ", want), func() bool { return f.Metric(scheduler, series) == want })
}

// WaitForPoll returns once the scheduler uses telemetry that it asked for after this call.
func (f *Fixture) WaitForPoll(scheduler *Scheduler) {
	f.t.Helper()
	now := float64(time.Now().UnixMilli()) / 1000
	f.Eventually("a poll", func() bool { return f.Metric(scheduler, "wattpack_telemetry_last_poll_timestamp_seconds") > now })
}

// In returns the fixture for a subtest, which carries on with its parent's objects and programs.
func (f *Fixture) In(t testing.TB) *Fixture { return &Fixture{Cluster: f.Cluster, t: t} }
