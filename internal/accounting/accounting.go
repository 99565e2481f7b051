// Package accounting sums what sleeping saves, and keeps the totals in the controller's report.
package accounting

import (
	"context"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

const (
	// The report is stored on a change, but no more often than soonest and no less than latest.
	soonest = 5 * time.Second
	latest  = time.Minute
	// longestGap leaves uncounted the time for which no round ran.
	longestGap = 2 * time.Minute
	// maxSize leaves a margin under the 1 MiB that a ConfigMap holds.
	maxSize = 1_000_000
)

// Gauges export the totals. Only the leader has them.
type Gauges struct{ kWh, kg *prometheus.GaugeVec }

// NewGauges registers them.
func NewGauges(registry prometheus.Registerer) Gauges {
	with := promauto.With(registry)
	return Gauges{
		kWh: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "wattpack_energy_saved_kwh", Help: "Modelled energy that sleeping has saved, or in mode Observe would have.",
		}, []string{"mode"}),
		kg: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "wattpack_co2e_saved_kg", Help: "Modelled CO2e that sleeping has saved, on nodes of known carbon intensity.",
		}, nil),
	}
}

// Reset removes the series.
func (g Gauges) Reset() {
	g.kWh.Reset()
	g.kg.Reset()
}

// Accounts keep the running totals of what sleeping has saved. A new leader carries on from the stored report.
type Accounts struct {
	ConfigMaps corev1.ConfigMapInterface
	Gauges     Gauges

	// current is the report as of counted, and stored the one last written.
	current, stored apis.PowerReport
	counted         time.Time
}

// Record counts the savings since the last call, adds them to a round's report, and stores that if it is due.
func (a *Accounts) Record(ctx context.Context, report apis.PowerReport, cluster *power.Cluster, preview power.Preview) error {
	if err := a.load(ctx, cluster.Now); err != nil {
		return err
	}
	a.count(report, cluster, preview)
	a.Gauges.kWh.WithLabelValues(string(apis.Active)).Set(a.current.SavedKWh)
	a.Gauges.kWh.WithLabelValues(string(apis.Observe)).Set(a.current.WouldSaveKWh)
	a.Gauges.kg.WithLabelValues().Set(a.current.SavedCO2eKg)

	age := cluster.Now.Sub(a.stored.Updated)
	if age < soonest {
		return nil
	}
	if age < latest && saySame(a.current, a.stored) {
		return nil
	}
	a.current.Updated = cluster.Now
	return a.store(ctx)
}

// RecordProblems adds to the last report what has kept a newer one from being made.
func (a *Accounts) RecordProblems(ctx context.Context, now time.Time, problems []string) error {
	if err := a.load(ctx, now); err != nil || slices.Equal(problems, a.stored.Problems) {
		return err
	}
	a.current.Problems = problems
	return a.store(ctx)
}

func (a *Accounts) count(report apis.PowerReport, cluster *power.Cluster, preview power.Preview) {
	var hours float64
	if gap := cluster.Now.Sub(a.counted); gap < longestGap {
		hours = gap.Hours()
	}
	report = withTotals(report, a.current)
	for _, n := range cluster.Nodes {
		name := n.Object.Name
		saving := float64(n.Saving(cluster.Now))
		would, wouldSleep := preview.Sleepers[name]
		report.SavedKWh += saving * hours / 1000
		report.WouldSaveKWh += float64(would) * hours / 1000
		if saving != 0 {
			report.SavedCO2eKg += saving * hours / 1e6 * cluster.Telemetry.GridIntensityOf(n.Object).Value
		}
		if its, listed := report.Nodes[name]; listed {
			its.WouldSleep = wouldSleep
			its.SavingWatts = math.Round(saving + float64(would))
			report.Nodes[name] = its
		}
	}
	a.current = report
	a.counted = cluster.Now
}

// withTotals returns a report with the times and sums of another.
func withTotals(report, from apis.PowerReport) apis.PowerReport {
	report.Since = from.Since
	report.Updated = from.Updated
	report.SavedKWh = from.SavedKWh
	report.WouldSaveKWh = from.WouldSaveKWh
	report.SavedCO2eKg = from.SavedCO2eKg
	return report
}

// saySame reports whether two reports differ in no more than their times and totals.
func saySame(a, b apis.PowerReport) bool { return reflect.DeepEqual(withTotals(a, b), b) }

func (a *Accounts) load(ctx context.Context, now time.Time) error {
	if !a.counted.IsZero() {
		return nil
	}
	stored, err := a.ConfigMaps.Get(ctx, apis.PowerReportName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err != nil || json.Unmarshal([]byte(stored.Data[apis.PowerReportFile]), &a.current) != nil {
		a.current = apis.PowerReport{Since: now}
	}
	return nil
}

func (a *Accounts) store(ctx context.Context) error {
	data, err := encode(a.current, maxSize)
	if err != nil {
		return err
	}
	object := &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: apis.PowerReportName, Labels: map[string]string{"app.kubernetes.io/part-of": "wattpack"}},
		Data:       map[string]string{apis.PowerReportFile: string(data)},
	}
	_, err = a.ConfigMaps.Update(ctx, object, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = a.ConfigMaps.Create(ctx, object, metav1.CreateOptions{})
	}
	if err == nil {
		a.stored = a.current
	}
	return err
}
