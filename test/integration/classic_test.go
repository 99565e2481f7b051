package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/wattpack/wattpack/internal/reference/referencetest"
	"github.com/wattpack/wattpack/test/cluster"
)

// The fleet, the scenarios and the expected placements are from A. Piliotis's thesis (NTUA, 2025).

const month = 30 * 24 * time.Hour

var (
	lightScenarios = []string{"1-low-intensity", "2-medium-low-intensity", "3-medium-intensity", "4-medium-high-intensity"}
	heavyScenario  = "5-ultra-intensity"
)

// uptimes says how long each of the three nodes has been Ready.
type uptimes [3]time.Duration

func classicFleet(up uptimes) []*v1.Node {
	node := func(i int, green, penalty, clock string) *v1.Node {
		return cluster.Node(fmt.Sprint("node-", i), "8", "7987Mi", cluster.ReadyFor(up[i-1]),
			cluster.Annotation("greenFactor", green),
			cluster.Annotation("carbonPenalty", penalty),
			cluster.Annotation("clockSpeed", clock))
	}
	return []*v1.Node{node(1, "1.8", "1.2", "3.27"), node(2, "1.6", "0.8", "2.67"), node(3, "0.8", "1.5", "1.89")}
}

func TestPublishedConfigurationPlacesAsPublished(t *testing.T) {
	options := cluster.SchedulerOptions{Config: readClassic(t, "kube-scheduler-config")}
	testPublishedPlacements(t, options, "my-scheduler")
}

func TestClassicProfilePlacesAsPublished(t *testing.T) {
	testPublishedPlacements(t, cluster.SchedulerOptions{}, "wattpack-classic")
}

func testPublishedPlacements(t *testing.T, options cluster.SchedulerOptions, profile string) {
	t.Run("equal uptimes", func(t *testing.T) {
		testScenarios(t, options, profile, uptimes{}, lightScenarios...)
	})
	t.Run("node 2 up longest", func(t *testing.T) {
		testScenarios(t, options, profile, uptimes{0, month, 0}, heavyScenario)
	})
}

func TestWattpackProfileFillsNode2WhateverTheUptimes(t *testing.T) {
	for name, up := range map[string]uptimes{
		"equal uptimes":      {},
		"node 1 up longest":  {month, 0, 0},
		"node 2 up longest":  {0, month, 0},
		"node 3 up longest":  {0, 0, month},
		"node 2 up shortest": {month, 0, month},
	} {
		t.Run(name, func(t *testing.T) {
			testScenarios(t, cluster.SchedulerOptions{}, "wattpack", up, append([]string{heavyScenario}, lightScenarios...)...)
		})
	}
}

// This one needs no published file.
func TestShippedProfilesFillTheGreenestNodeFirst(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(classicFleet(uptimes{0, month, 0})...)
	f.RunScheduler(cluster.SchedulerOptions{})

	// Eleven of these fill node 2, and three must go elsewhere.
	var pods []v1.Pod
	for i := range 14 {
		intensity := cluster.Label("carbonIntensity", fmt.Sprintf("%.1f", 0.5+0.1*float64(i)))
		pods = append(pods, *cluster.Pod(fmt.Sprint("pod-", i), "", "700m", "512Mi", intensity))
	}
	for _, profile := range []string{"wattpack", "wattpack-classic"} {
		wantNode2FilledFirst(t, f, "overflow", profile, pods)
	}
}

func testScenarios(t *testing.T, options cluster.SchedulerOptions, profile string, up uptimes, names ...string) {
	scenarios := make([][]v1.Pod, len(names))
	for i, name := range names {
		scenarios[i] = readScenario(t, name)
	}
	f := controlPlane.Use(t)
	f.AddNodes(classicFleet(up)...)
	f.RunScheduler(options)
	for i, pods := range scenarios {
		wantNode2FilledFirst(t, f, names[i], profile, pods)
	}
}

// wantNode2FilledFirst places pods in turn, expects each on node 2 exactly when it fits, and removes them.
func wantNode2FilledFirst(t *testing.T, f *cluster.Fixture, scenario, profile string, pods []v1.Pod) {
	t.Helper()
	// CPU runs out before memory in every scenario.
	free := resource.MustParse("8")
	for i := range pods {
		pod := pods[i].DeepCopy()
		pod.Namespace, pod.Spec.SchedulerName = metav1.NamespaceDefault, profile
		cpu := *pod.Spec.Containers[0].Resources.Requests.Cpu()

		node := f.Place(pod)
		if fits := cpu.Cmp(free) <= 0; fits != (node == "node-2") {
			t.Errorf("%s under %s: %s (CPU %s) went to %s while node-2 had %s free", scenario, profile, pod.Name, &cpu, node, &free)
		}
		if node == "node-2" {
			free.Sub(cpu)
		}
	}
	f.Must(f.DeletePods(t.Context()))
}

func readClassic(t *testing.T, name string) []byte {
	t.Helper()
	return referencetest.Read(t, "data/classic/"+name+".yaml")
}

// readScenario reads a file whose documents are pods or lists of pods.
func readScenario(t *testing.T, name string) (pods []v1.Pod) {
	t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(readClassic(t, name)))
	for {
		var document struct {
			v1.Pod
			Items []v1.Pod `json:"items"`
		}
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) && len(pods) > 0 {
			return pods
		}
		if err != nil {
			t.Fatalf("reading the pods of %s: %v", name, err)
		}
		if document.Kind == "Pod" {
			pods = append(pods, document.Pod)
		}
		pods = append(pods, document.Items...)
	}
}
