package e2e

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/promtest"
)

var trueCurve = energy.Curve{46.9, 87.8, 107, 124, 141, 156, 171, 191, 215, 243, 272}

// pastNodes follow trueCurve while their load swings between two shares. unseen is the
// watts that the series misses.
var pastNodes = []struct {
	name, series      string
	low, high, unseen float64
}{
	{"metered", `kepler_platform_watts{node_name=%q}`, 0.05, 0.9, 0},
	{"rapl", `kepler_node_cpu_watts{node_name=%q,zone="package"}`, 0.05, 0.9, 30},
	{"steady", `kepler_platform_watts{node_name=%q}`, 0.2, 0.3, 0},
	{"vm", `kepler_node_platform_joules_total{instance=%q,source="trained_power_model"}`, 0.05, 0.9, 0},
}

func TestControllerLearnsCurves(t *testing.T) {
	prometheus := promtest.Start(t, promtest.Options{DataDir: backfillSixHours(t)})
	f := startRelease(t, strings.Fields(cmp.Or(os.Getenv("WATTPACK_KUBERNETES"), "1.32.3"))[0]).Use(t)
	for _, node := range pastNodes {
		f.AddNodes(cluster.Node(node.name, "8", "16Gi"))
	}
	config := func(learning string) []byte {
		return fmt.Appendf(nil, "apiVersion: config.wattpack.io/v1alpha1\nkind: WattpackConfiguration\n"+
			"telemetry: {interval: 1s, window: 90s, prometheus: {url: %q}, learning: {history: 8h, %s}}", prometheus.URL, learning)
	}
	controller := f.RunController(cluster.ControllerOptions{Config: config("interval: 1s")})
	rounds := func() int { return len(controller.LogLines("Checked power curves")) }
	f.Eventually("the first round", func() bool { return rounds() > 0 })

	wantTrueCurve(t, getLearned(t, f, "metered"), "kepler-platform")
	wantTrueCurve(t, getLearned(t, f, "rapl"), "kepler-rapl")
	wantNoCurve(t, getLearned(t, f, "steady"), "CPU load spanned only 20% to 30%")
	wantNoCurve(t, getLearned(t, f, "vm"), "fromEstimates")

	first, seen := learnedVersions(t, f), rounds()
	f.Eventually("three more rounds", func() bool { return rounds() >= seen+3 })
	if later := learnedVersions(t, f); later != first {
		t.Errorf("the same history moved the nodes from versions %s to %s", first, later)
	}
	f.Eventually("watts modelled by the curve", func() bool {
		metrics, err := controller.Metrics(t.Context())
		return err == nil && strings.Contains(metrics, `wattpack_node_watts{node="metered",source="curve"}`)
	})

	f.Must(controller.WriteConfig(config("interval: soon")))
	f.WaitForEvent(cluster.ControllerPod, "ConfigurationRejected")
	f.Must(controller.WriteConfig(config("interval: 1s, fromEstimates: true")))
	f.Eventually("a curve from estimates", func() bool { return energy.ForNode(getLearned(t, f, "vm")).Source == energy.Learned })
	wantTrueCurve(t, getLearned(t, f, "vm"), "kepler-estimate")

	prometheus.Stop()
	f.WaitForEvent(cluster.ControllerPod, "LearningFailed")
	wantTrueCurve(t, getLearned(t, f, "metered"), "kepler-platform")

	controller.Stop()
	lease, err := f.Client.CoordinationV1().Leases(cluster.Namespace).Get(t.Context(), cluster.ControllerName, metav1.GetOptions{})
	f.Must(err)
	if code, _ := controller.ExitCode(t.Context()); code != 0 || *lease.Spec.HolderIdentity != "" {
		t.Errorf("exited with %d, its Lease held by %q; want 0 and no holder", code, *lease.Spec.HolderIdentity)
	}
}

// backfillSixHours returns a Prometheus database of pastNodes, scraped every 30 s with 5% noise.
// It ends ten minutes ago, so nothing in it is live.
func backfillSixHours(t *testing.T) string {
	t.Helper()
	const scrape, scrapes = 30, 720
	var text strings.Builder
	random, start := rand.New(rand.NewPCG(1, 1)), time.Now().Unix()-scrape*scrapes-600
	for _, node := range pastNodes {
		var busy, joules float64
		for i := range int64(scrapes) {
			load := node.low + (node.high-node.low)*(1+math.Sin(float64(i)/30))/2
			value := (float64(trueCurve.At(load)) - node.unseen) * (1 + 0.05*random.NormFloat64())
			busy, joules = busy+load*scrape, joules+value*scrape
			if strings.Contains(node.series, "_joules_") {
				value = joules
			}
			at := start + i*scrape
			fmt.Fprintf(&text, "node_cpu_seconds_total{instance=%q,mode=\"user\"} %f %d\n", node.name, busy, at)
			fmt.Fprintf(&text, "node_cpu_seconds_total{instance=%q,mode=\"idle\"} %f %d\n", node.name, float64((i+1)*scrape)-busy, at)
			fmt.Fprintf(&text, node.series+" %f %d\n", node.name, value, at)
		}
	}
	return promtest.Backfill(t, text.String())
}

func getLearned(t *testing.T, f *cluster.Fixture, name string) *v1.Node {
	t.Helper()
	node, err := f.Client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
	f.Must(err)
	return node
}

func learnedVersions(t *testing.T, f *cluster.Fixture) string {
	t.Helper()
	var versions []string
	for _, node := range pastNodes {
		versions = append(versions, getLearned(t, f, node.name).ResourceVersion)
	}
	return strings.Join(versions, " ")
}

func wantTrueCurve(t *testing.T, node *v1.Node, source string) {
	t.Helper()
	curve := energy.ForNode(node).Curve
	var off float64
	for i, want := range trueCurve {
		off += math.Abs(float64(curve.At(float64(i)/10)/want)-1) / float64(len(trueCurve))
	}
	info, _ := apis.ReadCurveInfo(node)
	t.Logf("%s: %v is %.1f%% off; %s", node.Name, curve, 100*off, info)
	if off > 0.03 || info.Source != source || info.Samples < 200 || info.Reason != "" {
		t.Errorf("want %s within 3%% of %v, from 200 samples of %s", node.Name, trueCurve, source)
	}
}

func wantNoCurve(t *testing.T, node *v1.Node, why string) {
	t.Helper()
	if info, _ := apis.ReadCurveInfo(node); node.Annotations[apis.LearnedPowerCurveKey] != "" || !strings.Contains(info.String(), why) {
		t.Errorf("%s has %v, want no curve and %q", node.Name, node.Annotations, why)
	}
}
