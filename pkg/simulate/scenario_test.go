package simulate_test

import (
	"math"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

const (
	ours  = "wattpack"
	stock = "default-scheduler"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// server has 4 cores and 16 GiB.
func server(name, curve string) *v1.Node {
	size := v1.ResourceList{
		v1.ResourceCPU: resource.MustParse("4"), v1.ResourceMemory: resource.MustParse("16Gi"), v1.ResourcePods: resource.MustParse("110"),
	}
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}, Annotations: map[string]string{apis.PowerCurveKey: curve}},
		Status:     v1.NodeStatus{Capacity: size, Allocatable: size},
	}
}

// job requests 1 GiB, and uses all that it requests.
func job(name string, arrival, duration time.Duration, cores int64) trace.Pod {
	return trace.Pod{Name: name, Arrival: arrival, Duration: duration, MilliCPU: cores * 1000, Memory: 1 << 30, Usage: 1}
}

func on(nodes []*v1.Node, pods ...trace.Pod) simulate.Scenario {
	return simulate.Scenario{Nodes: nodes, Pods: pods}
}

// onOne has node n, which draws 100 W and 25 W more for each busy core.
func onOne(pods ...trace.Pod) simulate.Scenario {
	return on([]*v1.Node{server("n", "100,200")}, pods...)
}

func shipped(t *testing.T, profile string) simulate.Options {
	t.Helper()
	config, err := profiles.Load(manifests.SchedulerConfig, profiles.Options{})
	must(t, err)
	return simulate.Options{Config: config, Profile: profile}
}

// replay returns a run's result and its event log.
func replay(t *testing.T, scenario simulate.Scenario, options simulate.Options) (*simulate.Result, string) {
	t.Helper()
	var text strings.Builder
	log := simulate.NewEventLog(&text)
	options.OnEvent = log.Add
	result, err := simulate.Run(t.Context(), scenario, options)
	must(t, err)
	must(t, log.Flush())
	return result, text.String()
}

func wantEvents(t *testing.T, log string, rows ...string) {
	t.Helper()
	if want := "time_s,event,node,pod\n" + strings.Join(append(rows, ""), "\n"); log != want {
		t.Errorf("events:\n%swant:\n%s", log, want)
	}
}

func wantWithin(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if math.IsNaN(got) || math.Abs(got-want) > share*want {
		t.Errorf("%s = %.9g, want %.9g", what, got, want)
	}
}

func wantFigure(t *testing.T, what string, got, want float64) {
	t.Helper()
	wantWithin(t, what, got, want, 1e-6)
}
