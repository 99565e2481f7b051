package record

import (
	"fmt"
	"strings"
	"time"

	"github.com/wattpack/wattpack/pkg/qps"
)

// overhead is about what starting and removing a run's two pods takes.
const overhead = 5 * time.Second

// announce counts what there is to do, and says how long it will take.
func (r *Recorder) announce(devices []device) {
	longest := 0
	for _, d := range devices {
		held := len(r.file.samplesOf(r.Workload, d.name))
		runs := max(r.Runs-held, 0)
		r.summary.Held += held
		r.summary.Missing += runs
		longest = max(longest, (runs+len(d.nodes)-1)/len(d.nodes))
		var names []string
		for _, node := range d.nodes {
			names = append(names, node.Name)
		}
		r.sayf("Device %s: %d held, %d to record on %s.", d.name, held, runs, strings.Join(names, ", "))
	}
	if longest > 0 {
		estimate := r.window() + time.Duration(longest)*(2*r.window()+overhead)
		r.sayf("Estimated duration: %v, plus the time by which each run of the Job outlasts the window of %v.", estimate.Round(time.Second), r.window())
	}
}

func (r *Recorder) recorded(run string, s qps.Sample, left time.Duration) {
	r.mu.Lock()
	r.summary.Recorded++
	r.summary.Missing--
	r.mu.Unlock()
	r.sayf("%s: %.6g QPS from CPU %.0f%%, memory %.0f%%; about %v left", run, s.QPS, s.Before.CPU, s.Before.Memory, left.Round(time.Second))
}

func (r *Recorder) failf(format string, args ...any) {
	r.mu.Lock()
	r.summary.Failures = append(r.summary.Failures, fmt.Sprintf(format, args...))
	r.mu.Unlock()
	r.sayf(format, args...)
}

func (r *Recorder) sayf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Say(fmt.Sprintf(format, args...))
}
