package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"time"
)

// plannerRounds are the cases of BenchmarkDecide in pkg/power.
var plannerRounds = []struct{ name, label string }{
	{"search", "Searching for a node to drain"},
	{"search/spread", "The same, when pods have a hard topology spread"},
	{"search/two-architectures", "The same, with two architectures and a node selector"},
	{"queue/wakes", "Waking nodes for 5,000 pending pods"},
	{"queue/spread", "The same, when they have a hard topology spread"},
	{"queue/selects-no-node", "The same, when they select no node"},
	{"queue/no-such-device", "The same, when they need a device that no node has"},
}

// runPlanner times one planning round on a large cluster. It runs a Go benchmark, because
// that cluster is built by the helpers of the planner's tests.
func runPlanner(ctx context.Context, o options) ([]*table, error) {
	command := exec.CommandContext(ctx, "go", "test", "-vet=off", "github.com/wattpack/wattpack/pkg/power",
		"-run=^$", "-bench=^BenchmarkDecide$", fmt.Sprintf("-benchtime=%dx", o.runs))
	output, err := command.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	t := newTable("planner", "Round", "Time")
	for _, round := range plannerRounds {
		mean, err := benchmarkTime(string(output), "BenchmarkDecide/"+round.name)
		if err != nil {
			return nil, err
		}
		t.add(round.label, cell("%.2f s", mean.Seconds()))
	}
	return []*table{t}, nil
}

// benchmarkTime finds a benchmark's time for one operation in the output of `go test`.
func benchmarkTime(output, name string) (time.Duration, error) {
	line := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`)
	match := line.FindStringSubmatch(output)
	if match == nil {
		return 0, fmt.Errorf("go test gave no time for %s:\n%s", name, output)
	}
	return time.ParseDuration(match[1] + "ns")
}
