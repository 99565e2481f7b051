package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/promtest"
)

// BenchmarkScalerPass times a decision for each of 500 scalers, with 360 samples of three
// series. The interval is so short that the controller never rests. The first pass also reads
// every history, fits every model and scales every target.
func BenchmarkScalerPass(b *testing.B) {
	const scalers = 500
	s := installAutoscaling(b, startRelease(b, releases()[len(releases())-1]))
	var names []string
	for i := range scalers {
		names = append(names, fmt.Sprint("app", i))
		s.deploy(names[i], 1, "1")
		s.addScaler(names[i], scalerSpec{})
	}
	prometheus := promtest.Start(b, promtest.Options{DataDir: backfillWaves(b, names, time.Minute, 365, 20)})
	s.Program(cluster.ControllerName) // built before the clock starts
	began := time.Now()
	controller := s.run(autoscalingConfig(prometheus.URL, "2m", "interval: 100ms, traffic: Traefik"))
	// A faster poll would take a share of what is measured.
	until := func(done func(page string) bool) (page string) {
		s.Must(wait.PollUntilContextTimeout(b.Context(), 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (_ bool, err error) {
			page, err = controller.Metrics(ctx)
			return done(page), err
		}))
		return page
	}
	decided := decisions(until(func(page string) bool { return strings.Count(page, "wattpack_forecast_desired_replicas{") == scalers }))
	first := time.Since(began)
	for b.Loop() {
		decided += scalers
		until(func(page string) bool { return decisions(page) >= decided })
	}
	b.ReportMetric(first.Seconds(), "s/start+first-pass")
	b.ReportMetric(float64(s.countForecasting()), "forecasting")
}

var decisionCount = regexp.MustCompile(`controller_runtime_reconcile_total\{controller="forecastscaler",result="requeue_after"\} (\d+)`)

func decisions(page string) (n int) {
	if match := decisionCount.FindStringSubmatch(page); match != nil {
		n, _ = strconv.Atoi(match[1]) // digits alone match
	}
	return n
}

// countForecasting fails if a scaler was spared the work of a decision.
func (s scaling) countForecasting() (n int) {
	var list v1alpha1.ForecastScalerList
	s.Must(s.api.List(s.t.Context(), &list))
	for _, scaler := range list.Items {
		if !meta.IsStatusConditionTrue(scaler.Status.Conditions, v1alpha1.Ready) {
			s.t.Fatalf("%s has %v", scaler.Name, scaler.Status.Conditions)
		}
		if meta.IsStatusConditionTrue(scaler.Status.Conditions, v1alpha1.Forecasting) {
			n++
		}
	}
	return n
}
