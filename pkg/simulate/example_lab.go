package simulate

import (
	"cmp"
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

const (
	labDay = 24 * time.Hour
	// labLength is four weeks from the start of a Monday.
	labLength = 28 * labDay

	// The lab's applications, by whether and how their pods can move.
	labFixed    = 21
	labSingles  = 42
	labServices = 7
)

// LabExample generates a cluster as an owner might have it before Wattpack: one small server that
// stays on, and eight that may sleep. Seventy small applications start spread over all nine, and
// Jobs arrive in working hours for four weeks.
func LabExample(seed uint64) Scenario {
	nodes := slices.Concat(
		exampleNodes("gt110f-2013", specpower.NECGT110f, 1),
		exampleNodes("r120b-2011", specpower.NECR120b, 2),
		exampleNodes("r360-2013", specpower.AcerR360, 3),
		exampleNodes("r730-2015", specpower.DellR730, 2),
		exampleNodes("rh2288h-2013", specpower.HuaweiRH2288H, 1),
	)
	delete(nodes[0].Labels, apis.MaySleepKey)

	random := rand.New(rand.NewPCG(seed, 2))
	pods := slices.Concat(labApplications(random, nodes), labJobs(random))
	slices.SortStableFunc(pods, func(a, b trace.Pod) int { return cmp.Compare(a.Arrival, b.Arrival) })
	return Scenario{Nodes: nodes, Pods: pods}
}

// labApplications returns the long-running pods. The nodes take turns, so each starts with some that never move.
func labApplications(random *rand.Rand, nodes []*v1.Node) []trace.Pod {
	milliCPUs := []int64{10, 100, 100, 100, 200, 300}
	var pods []trace.Pod
	for app := range labFixed + labSingles + labServices {
		pod := trace.Pod{
			Node:     nodes[app%len(nodes)].Name,
			MilliCPU: milliCPUs[random.IntN(len(milliCPUs))],
			Memory:   64 << 20 << random.IntN(5), // 64Mi to 1Gi
			Startup:  20 * time.Second,
			Usage:    1,
		}
		switch {
		case app < labFixed:
			pod.Fixed = true
		case app < labFixed+labSingles:
			pod.Single = true
		default:
			pod.Service = true
			pod.Startup = 0
		}
		// About once a week a new version replaces the pod, and the scheduler places that.
		for version := 0; pod.Arrival < labLength; version++ {
			lifetime := labDay + exponential(random, 6*labDay)
			pod.Name = fmt.Sprintf("app-%d-%d", app, version)
			pod.Duration = min(lifetime, labLength-pod.Arrival)
			pods = append(pods, pod)
			pod.Arrival += lifetime
			pod.Node = ""
		}
	}
	return pods
}

// labJobs returns about 240 Jobs a day, which arrive on weekdays from 8:00 to 18:00.
func labJobs(random *rand.Rand) []trace.Pod {
	var pods []trace.Pod
	for at := time.Duration(0); at < labLength; at += exponential(random, 150*time.Second) {
		weekend := at/labDay%7 >= 5
		timeOfDay := at % labDay
		if weekend || timeOfDay < 8*time.Hour || timeOfDay >= 18*time.Hour {
			continue
		}
		// Three in four take one core, and the others six or seven on average.
		cores := int64(1)
		if random.IntN(4) == 0 {
			cores = min(2+int64(5*random.ExpFloat64()), 24)
		}
		// Half end within 35 minutes, and one in ten is stopped after six hours.
		minutes := min(5+30*math.Exp(1.9*random.NormFloat64()), 6*60)
		pods = append(pods, trace.Pod{
			Name:     fmt.Sprintf("job-%d", len(pods)),
			Arrival:  at,
			Duration: time.Duration(minutes*60) * time.Second,
			Startup:  5 * time.Second,
			MilliCPU: cores * 1000,
			Memory:   cores * (2 << 30),
			Usage:    1,
		})
	}
	return pods
}

// exponential draws the time to the next of some independent events, in whole seconds.
func exponential(random *rand.Rand, mean time.Duration) time.Duration {
	return time.Duration(random.ExpFloat64() * float64(mean)).Round(time.Second)
}
