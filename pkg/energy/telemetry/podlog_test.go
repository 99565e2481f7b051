package telemetry

import (
	"math"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

func TestCoveredRequests(t *testing.T) {
	at := func(seconds int) time.Time { return time.Unix(int64(1e9+seconds), 0) }
	// The sample's window is from 0 to 100, and it is read at 130.
	for _, c := range []struct {
		name            string
		phase           v1.PodPhase
		start, lastSeen int
		want            Requests
	}{
		{"ran throughout", v1.PodRunning, -50, 130, Requests{4, 1000}},
		{"started during the window", v1.PodRunning, 75, 130, Requests{1, 250}},
		{"started since", v1.PodRunning, 110, 130, Requests{}},
		{"still pulling its image", v1.PodPending, -50, 130, Requests{}},
		{"left since", v1.PodRunning, -50, 115, Requests{4, 1000}},
		{"left during the window", v1.PodRunning, -50, 50, Requests{2, 0}},
		{"left before", v1.PodRunning, -50, -10, Requests{}},
	} {
		pod := &v1.Pod{
			Spec: v1.PodSpec{NodeName: "a", Containers: []v1.Container{{Resources: v1.ResourceRequirements{
				Requests: v1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("1000")},
			}}}},
			Status: v1.PodStatus{Phase: c.phase, StartTime: &metav1.Time{Time: at(c.start)}},
		}
		l := podLog{}
		l.update([]*v1.Pod{pod}, at(c.lastSeen), at(-100))
		l.update(nil, at(130), at(-100))
		sample := &Sample{}
		sample.Origins[CPU].Time, sample.Origins[Memory].Time = at(100), at(100)
		l.cover(map[string]*Sample{"a": sample}, 100*time.Second)
		if sample.Covered != c.want {
			t.Errorf("%s: covered %v, want %v", c.name, sample.Covered, c.want)
		}
		if l.update(nil, at(500), at(200)); len(l) > 0 {
			t.Errorf("%s: the pod is never forgotten", c.name)
		}
	}
}

func TestRatioOfUseToRequests(t *testing.T) {
	ten := Requests{CPU: 10}
	for _, c := range []struct{ load, covered, want float64 }{
		{0.3, 6, 0.5}, {0.01, 8, 0.2}, {0.9, 1, 1}, {0.5, 0, 1},
	} {
		s := NewSnapshot(time.Time{}, map[string]*Sample{
			"sampled": {CPU: apis.Known(c.load), Allocatable: ten, Covered: Requests{CPU: c.covered}},
			"unknown": {Allocatable: ten, Covered: ten},
		})
		if math.Abs(s.CPURatio-c.want) > 1e-3 {
			t.Errorf("%v: ratio %v", c, s.CPURatio)
		}
	}
}
