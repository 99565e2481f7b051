package power_test

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/power"
)

// large returns 1,000 nodes of 64 cores and 10 kinds. A quarter sleep, and the others hold 40
// pods each, of 3,000 workloads. The last 100 nodes are of the given architecture.
func large(b *testing.B, arch string, options ...podOption) *world {
	var nodes []*v1.Node
	var awake []string
	for i := range 1000 {
		idle := 50 + 20*(i%10)
		curve := fmt.Sprintf("%d,%d,%d,%d,%d", idle, idle+90, idle+150, idle+220, idle+320)
		n := server(fmt.Sprint("n", i), curve, has(v1.ResourceCPU, 64), label(zone, fmt.Sprint(i%3)), label("pool", fmt.Sprint(i/900)))
		if i >= 900 {
			label(v1.LabelArchStable, arch)(n)
		}
		if nodes = append(nodes, n); i >= 750 {
			asleep(n)
		} else {
			awake = append(awake, n.Name)
		}
	}
	w := newWorld(b, nodes...)
	for i := range 3000 {
		w.deploy(replica(fmt.Sprint("app", i), 1, options...), awake[i*10%750:][:10]...)
	}
	return w
}

// BenchmarkDecide times the first round after a restart, which has nothing remembered to go by.
func BenchmarkDecide(b *testing.B) {
	for _, c := range []struct {
		name, arch string
		running    []podOption
		queued     *v1.Pod
		// want are the verbs of which the plan must have one, lest an easier round be timed.
		want []power.Verb
	}{
		{"search", "amd64", nil, nil, []power.Verb{power.Drain, power.Wake}},
		{"search/spread", "amd64", []podOption{spreadsOverUntainted}, nil, nil},
		{"search/two-architectures", "arm64", []podOption{selects("pool", "0")}, nil, []power.Verb{power.Drain, power.Wake}},
		{"queue/wakes", "amd64", nil, replica("new", 25), []power.Verb{power.Wake}},
		{"queue/spread", "amd64", nil, replica("new", 25, spreads), []power.Verb{power.Wake}},
		{"queue/selects-no-node", "amd64", nil, replica("new", 1, selects("disk", "tape")), nil},
		{"queue/no-such-device", "amd64", nil, replica("new", 1, needsGPU), nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := large(b, c.arch, c.running...)
			if c.queued != nil {
				w.deploy(c.queued, pending(5000)...)
			}
			w.survey()
			var plan power.Plan
			for b.Loop() {
				w.history = power.History{}
				plan = w.decide()
			}
			if c.want != nil && !slices.ContainsFunc(plan.Actions, func(a power.Action) bool { return slices.Contains(c.want, a.Verb) }) {
				b.Fatalf("want one of %v, got %v", c.want, plan.Actions)
			}
			b.ReportMetric(float64(len(plan.Actions)), "actions")
		})
	}
}
