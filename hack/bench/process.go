package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wattpack/wattpack/pkg/simulate"
)

// jobVariable passes a job to a child. Each job has a process of its own, since a
// process's peak memory never falls.
const jobVariable = "WATTPACK_BENCH_JOB"

// A job is one of its fields.
type job struct {
	Replay *replay
	Burst  *burst
}

type outcome struct {
	Seconds, CPUSeconds, PeakMB float64
	Pods                        int
	// Simulated comes from a replay, and Packing from a burst.
	Simulated *simulate.Result
	Packing   packing
}

func (j job) spawn(ctx context.Context) (outcome, error) {
	var o outcome
	self, err := os.Executable()
	if err != nil {
		return o, err
	}
	encoded, err := json.Marshal(j)
	if err != nil {
		return o, err
	}
	child := exec.CommandContext(ctx, self)
	child.Env = append(os.Environ(), jobVariable+"="+string(encoded))
	child.Stderr = os.Stderr
	printed, err := child.Output()
	if err != nil {
		return o, fmt.Errorf("running %s: %w", encoded, err)
	}
	err = json.Unmarshal(printed, &o)
	return o, err
}

// onEveryCore does work on each input, one for each core at a time, and returns the results in order.
// It is for work whose time is not reported.
func onEveryCore[In, Out any](ctx context.Context, inputs []In, work func(context.Context, In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, input := range inputs {
		group.Go(func() (err error) {
			results[i], err = work(ctx, input)
			return err
		})
	}
	err := group.Wait()
	return results, err
}

// serve is the child's side of spawn.
func serve(ctx context.Context, encoded string) error {
	var j job
	if err := json.Unmarshal([]byte(encoded), &j); err != nil {
		return err
	}
	work := j.Burst.run
	if j.Replay != nil {
		work = j.Replay.run
	}
	o, err := work(ctx)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(o)
}

// measure gives the wall and CPU time of work, and the process's peak memory by its end.
func measure(work func() error) (outcome, error) {
	var before, after syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &before); err != nil {
		return outcome{}, err
	}
	start := time.Now()
	if err := work(); err != nil {
		return outcome{}, err
	}
	o := outcome{Seconds: time.Since(start).Seconds()}
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	o.CPUSeconds = time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()).Seconds()
	o.PeakMB = peakBytes(&after) / 1e6
	return o, err
}

// peakBytes is this process's peak resident memory. Linux's getrusage would count the
// parent's too, which earlier parts raise, so there it comes from /proc.
func peakBytes(usage *syscall.Rusage) float64 {
	status, _ := os.ReadFile("/proc/self/status") // only Linux has it
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(line, &kibibytes); err != nil {
		return float64(usage.Maxrss) // macOS counts bytes
	}
	return kibibytes * 1024
}
