package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

const (
	backlogNodes = 20
	shortBacklog = 1000
	longBacklog  = 10000
)

// A backlog is a scenario whose jobs all arrive at time 0, on servers like the example's.
type backlog struct {
	Jobs int
	// Varied gives each job a size of its own, from 0.25 to 8 cores and up to 16 GiB, in place of one core and 1 GiB.
	Varied bool
}

func (b *backlog) scenario() simulate.Scenario {
	var s simulate.Scenario
	servers := simulate.Example(seed).Nodes
	for i := range backlogNodes {
		node := servers[i%len(servers)].DeepCopy()
		node.Name = fmt.Sprintf("node-%d", i)
		s.Nodes = append(s.Nodes, node)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range b.Jobs {
		pod := trace.Pod{Name: fmt.Sprintf("job-%d", i), MilliCPU: 1000, Memory: 1 << 30, Usage: 1}
		pod.Duration = time.Duration(300+random.IntN(3300)) * time.Second
		if b.Varied {
			pod.MilliCPU = 250 + random.Int64N(7751)
			pod.Memory = (1 + random.Int64N(16<<10)) << 20
		}
		s.Pods = append(s.Pods, pod)
	}
	return s
}

// runBacklog shows how the simulator's cost grows with the length of the queue.
func runBacklog(ctx context.Context, o options) ([]*table, error) {
	t := newTable("backlog", "Jobs", "Profile", cell("CPU time for %d", shortBacklog), cell("For %d", longBacklog), "Ratio", "Peak memory then")
	for _, sizes := range []string{"one-core", "varied"} {
		for _, p := range []policy{packed, sleeping} {
			var costs []outcome
			for _, jobs := range []int{shortBacklog, longBacklog} {
				queued := &backlog{Jobs: jobs, Varied: sizes == "varied"}
				name := fmt.Sprintf("backlog-%s-%d", sizes, jobs)
				cost, err := job{Replay: &replay{Scenario: scenario{Name: name}, Backlog: queued, Policy: p, Events: o.events}}.spawn(ctx)
				if err != nil {
					return nil, err
				}
				costs = append(costs, cost)
			}
			short := costs[0].CPUSeconds
			long := costs[1].CPUSeconds
			t.add(sizes, p.label(), cell("%.2f s", short), cell("%.1f s", long), cell("%.1f×", long/short), cell("%.0f MB", costs[1].PeakMB))
		}
	}
	return []*table{t}, nil
}
