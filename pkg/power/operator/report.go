package operator

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	// The report is stored on a change, but no more often than soonest and no less than latest.
	soonestReport = 5 * time.Second
	latestReport  = time.Minute
	// longestGap leaves uncounted the time for which no round ran.
	longestGap = 2 * time.Minute
	// maxReason and maxReported keep the report within a ConfigMap.
	maxReason   = 300
	maxReported = 1400
)

// A ledger sums what sleeping saves, carrying on from the stored report.
type ledger struct {
	report  apis.PowerReport
	stored  apis.PowerReport
	loaded  bool
	counted time.Time
}

func (o *Operator) report(ctx context.Context, s *survey, result outcome, mode apis.PowerMode, refusal string) error {
	l := &o.ledger
	if err := o.loadReport(ctx); err != nil {
		return err
	}
	var hours float64
	if gap := s.Now.Sub(l.counted); gap < longestGap {
		hours = gap.Hours()
	}
	r := &l.report
	l.counted, r.Mode, r.Refusal, r.Nodes = s.Now, mode, refusal, map[string]apis.NodeReport{}
	for _, n := range s.Nodes {
		name, saving := n.Object.Name, float64(n.Saving(s.Now))
		would, wouldSleep := result.preview.Sleepers[name]
		settings, _ := apis.ReadNode(n.Object)
		r.SavedKWh += saving * hours / 1000
		r.SavedCO2eKg += saving * hours / 1e6 * s.Telemetry.Node(name).GridIntensity.Or(settings.GridIntensity.Value)
		r.WouldSaveKWh += float64(would) * hours / 1000
		reason := cmp.Or(result.plan.Reasons[name], result.preview.Reasons[name])
		if n.State != apis.Awake {
			reason = s.status[name].Reason
		}
		if n.State == apis.Asleep && n.Unreachable {
			reason = s.cannotSleep[name]
		}
		if len(r.Nodes) < maxReported {
			r.Nodes[name] = apis.NodeReport{
				CannotSleep: cut(s.cannotSleep[name]), Reason: cut(reason), WouldSleep: wouldSleep, SavingWatts: math.Round(saving + float64(would)),
			}
		}
	}
	o.Metrics.publish(s, r)
	changed := r.Mode != l.stored.Mode || r.Refusal != l.stored.Refusal || !maps.Equal(r.Nodes, l.stored.Nodes)
	if age := s.Now.Sub(r.Updated); age < latestReport && (age < soonestReport || !changed) {
		return nil
	}
	r.Updated = s.Now
	return o.storeReport(ctx)
}

func cut(text string) string {
	if runes := []rune(text); len(runes) > maxReason {
		return string(runes[:maxReason-1]) + "…"
	}
	return text
}

func (o *Operator) loadReport(ctx context.Context) error {
	l := &o.ledger
	if l.loaded {
		return nil
	}
	stored, err := o.Client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.PowerReportName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err != nil || json.Unmarshal([]byte(stored.Data[apis.PowerReportFile]), &l.report) != nil {
		l.report = apis.PowerReport{Since: o.Clock.Now()}
	}
	l.loaded, l.report.Updated = true, time.Time{}
	return nil
}

func (o *Operator) storeReport(ctx context.Context) error {
	data, err := json.Marshal(o.ledger.report)
	if err != nil {
		return err
	}
	configMaps, object := o.Client.CoreV1().ConfigMaps(apis.Namespace), &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: apis.PowerReportName, Labels: map[string]string{"app.kubernetes.io/part-of": "wattpack"}},
		Data:       map[string]string{apis.PowerReportFile: string(data)},
	}
	if _, err = configMaps.Update(ctx, object, metav1.UpdateOptions{}); apierrors.IsNotFound(err) {
		_, err = configMaps.Create(ctx, object, metav1.CreateOptions{})
	}
	if err == nil {
		o.ledger.stored = o.ledger.report
	}
	return err
}
