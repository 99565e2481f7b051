package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// exampleServers have the curves of SPECpower_ssj2008 results (copyright SPEC) 20110406-00368,
// 20130414-00603, 20150203-00686 and 20171024-00803.
var exampleServers = []struct {
	model   string
	threads int64
	curve   string
}{
	{"x3550-2011", 24, "58.4,98.0,109,118,128,140,153,170,189,205,222"},
	{"r360-2013", 32, "80.4,98.0,113,131,151,173,191,205,225,259,275"},
	{"r730-2015", 72, "46.9,87.8,107,124,141,156,171,191,215,243,272"},
	{"dl360-2017", 56, "38.7,68.9,82.2,94.6,107,121,138,156,178,210,233"},
}

// Example generates a lab of twelve servers, and three days of work that follows office hours.
func Example(seed uint64) Scenario {
	var s Scenario
	for _, server := range exampleServers {
		for _, suffix := range []string{"a", "b", "c"} {
			size := v1.ResourceList{
				v1.ResourceCPU:    *resource.NewQuantity(server.threads, resource.DecimalSI),
				v1.ResourceMemory: *resource.NewQuantity(server.threads<<32, resource.BinarySI),
				v1.ResourcePods:   resource.MustParse("110"),
			}
			s.Nodes = append(s.Nodes, &v1.Node{
				ObjectMeta: metav1.ObjectMeta{
					Name:        server.model + "-" + suffix,
					Labels:      map[string]string{apis.MaySleepKey: "true"},
					Annotations: map[string]string{apis.PowerCurveKey: server.curve, apis.GridIntensityKey: "350"},
				},
				Status: v1.NodeStatus{Capacity: size, Allocatable: size},
			})
		}
	}
	s.Pods = exampleWork(rand.New(rand.NewPCG(seed, 1)))
	return s
}

func exampleWork(random *rand.Rand) []trace.Pod {
	const days, services = 3 * 24 * time.Hour, 24
	var pods []trace.Pod
	add := func(kind string, arrival, duration time.Duration, cores int64) {
		pods = append(pods, trace.Pod{
			Name: fmt.Sprintf("%s-%d", kind, len(pods)), Service: kind == "service",
			Arrival: arrival.Round(time.Second), Duration: min(duration, days-arrival).Round(time.Second), Startup: 2 * time.Second,
			MilliCPU: cores * 1000, Memory: cores * (1 + random.Int64N(4)) << 30, Usage: 0.6 + float64(random.IntN(5))/10,
		})
	}
	for range services {
		add("service", 0, days, 1<<random.IntN(3))
	}
	for at := time.Duration(0); at < days; at += time.Duration(random.ExpFloat64() * float64(40*time.Second)) {
		// Arrivals peak at 14:00, at ten times the night's rate.
		if random.Float64() > 0.55+0.45*math.Cos((at.Hours()-14)*math.Pi/12) {
			continue
		}
		kind, mean := "job", 20*time.Minute
		if random.IntN(8) == 0 {
			kind, mean = "service", 2*time.Hour
		}
		add(kind, at, time.Minute+time.Duration(random.ExpFloat64()*float64(mean)), 1<<random.IntN(4))
	}
	return pods
}
