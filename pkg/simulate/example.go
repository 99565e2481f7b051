package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/specpower"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// Example generates twelve servers that may all sleep, and three days of work that follows office hours.
func Example(seed uint64) Scenario {
	return Scenario{
		Nodes: slices.Concat(
			exampleNodes("x3550-2011", specpower.IBMX3550, 3),
			exampleNodes("r360-2013", specpower.AcerR360, 3),
			exampleNodes("r730-2015", specpower.DellR730, 3),
			exampleNodes("dl360-2017", specpower.HPEDL360, 3),
		),
		Pods: exampleWork(rand.New(rand.NewPCG(seed, 1))),
	}
}

// exampleNodes returns nodes of one model that may sleep, named MODEL-a, MODEL-b and so on.
func exampleNodes(model string, server specpower.Server, count int) []*v1.Node {
	var nodes []*v1.Node
	for i := range count {
		node := server.Node(fmt.Sprintf("%s-%c", model, 'a'+i))
		node.Labels[apis.MaySleepKey] = "true"
		node.Annotations[apis.GridIntensityKey] = "350"
		nodes = append(nodes, node)
	}
	return nodes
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
