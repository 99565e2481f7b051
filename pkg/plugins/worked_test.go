package plugins_test

import (
	"cmp"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
	"github.com/wattpack/wattpack/pkg/qps"
)

var (
	// On ten, a core and a GiB are each a share of 0.1, so usualPod is p = (0.2, 0.1).
	ten      = plugintest.NewNode("cpu=10 memory=10Gi")
	usualPod = plugintest.Pod("cpu=2 memory=1Gi")
)

// scorers is every plugin, under each choice of args that takes another path through it.
var scorers = []struct{ label, name, args string }{
	{"VectorBinPacking", "VectorBinPacking", ""},
	{"VectorBinPacking/extended", "VectorBinPacking", "resources: [{name: example.com/gpu, weight: 5}, {name: ephemeral-storage}]"},
	{"ResourceVectorSimilarity", "ResourceVectorSimilarity", ""},
	{"ResourceVectorSimilarity/Available", "ResourceVectorSimilarity", "{against: Available, resources: [{name: example.com/gpu}]}"},
	{"EnergyAwareUsage", "EnergyAwareUsage", ""},
	{"EnergyAwareUsage/Measured", "EnergyAwareUsage", "load: Measured"},
	{"DensePackingDPM", "DensePackingDPM", ""},
	{"DensePackingDPM/Measured", "DensePackingDPM", "load: Measured"},
	{"EnergyAwareEATSVM/TotalPower", "EnergyAwareEATSVM", ""},
	{"EnergyAwareEATSVM/TotalPower/Measured", "EnergyAwareEATSVM", "load: Measured"},
	{"EnergyAwareEATSVM/AddedPower", "EnergyAwareEATSVM", "objective: AddedPower"},
	{"EnergyAwareEATSVM/AddedCarbon/Measured", "EnergyAwareEATSVM", "{objective: AddedCarbon, load: Measured}"},
	{"QPSRegression/QPS", "QPSRegression", ""},
	{"QPSRegression/QPSPerWatt", "QPSRegression", "objective: QPSPerWatt"},
}

// worked is one scheduling cycle whose scores were worked out by hand.
type worked struct {
	name, args  string
	pod         *v1.Pod // usualPod if nil
	telemetry   *telemetry.Snapshot
	powerActive bool
	model       *qps.Model
	want        scored
}

type scored []struct {
	node  plugintest.Node
	score int64
}

func check(t *testing.T, name string, cases []worked) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := plugintest.Fleet()
			f.SetTelemetry(cmp.Or(c.telemetry, telemetry.Empty()))
			f.SetPowerActive(c.powerActive)
			f.SetModel(c.model)
			var nodes []plugintest.Node
			for _, w := range c.want {
				nodes = append(nodes, w.node)
			}
			plugin := plugintest.New[fwk.ScorePlugin](t, f, name, c.args)
			for i, got := range plugintest.Scores(t, plugin, cmp.Or(c.pod, usualPod), plugintest.Infos(nodes...)) {
				if got != c.want[i].score {
					t.Errorf("node-%d scored %d, want %d", i, got, c.want[i].score)
				}
			}
		})
	}
}

func annotated(pairs string) func(*v1.Pod) {
	return func(p *v1.Pod) { p.Annotations = plugintest.Pairs(pairs) }
}

func labelled(pairs string) func(*v1.Pod) {
	return func(p *v1.Pod) { p.Labels = plugintest.Pairs(pairs) }
}

func initContainer(requests string) func(*v1.Pod) {
	return func(p *v1.Pod) { p.Spec.InitContainers = append(p.Spec.InitContainers, plugintest.Container(requests)) }
}

func sidecar(requests string) func(*v1.Pod) {
	c := plugintest.Container(requests)
	c.RestartPolicy = ptr.To(v1.ContainerRestartPolicyAlways)
	return func(p *v1.Pod) { p.Spec.InitContainers = append(p.Spec.InitContainers, c) }
}

func overhead(requests string) func(*v1.Pod) {
	return func(p *v1.Pod) { p.Spec.Overhead = plugintest.Resources(requests) }
}

func podLevel(requests string) func(*v1.Pod) {
	return func(p *v1.Pod) { p.Spec.Resources = &v1.ResourceRequirements{Requests: plugintest.Resources(requests)} }
}

func ownedByDaemonSet(p *v1.Pod) {
	p.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Controller: ptr.To(true)}}
}
