// Package record profiles a Job on each type of device under graded background load, and
// writes the samples that package qps trains on.
// It is a tool on top of package qps, and no part of the model: it drives a live cluster.
//
// Layer: tools.
package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
)

// maxFailuresInARow is how many runs in a row may fail on a node before it is given up.
const maxFailuresInARow = 3

// Options say what to record. They are the flags of `wattpack qps record`.
type Options struct {
	Job                      *batchv1.Job
	Namespace, Workload, Out string
	Selector                 labels.Selector
	DeviceLabel, Image       string
	// AllNodes shares a device's runs among its nodes, in place of using the first.
	AllNodes bool
	// Runs is the samples wanted for each device, and Levels, from 2 up, the grades of load.
	Runs, Levels int
	// MemoryGB is 0 to take it from the Job.
	MemoryGB float64
	// Pattern has a group for the QPS, or is nil.
	Pattern *regexp.Regexp
	// Timeout limits a run of the Job, beyond its first window.
	Timeout   time.Duration
	Telemetry apis.Telemetry
}

// A Recorder makes a recording.
type Recorder struct {
	Options
	Client kubernetes.Interface
	Logs   Logs
	Read   Read
	Clock  clock.Clock
	// Say shows a line of progress. It is called by one goroutine at a time.
	Say func(line string)

	mu      sync.Mutex
	file    *file
	summary Summary
}

// A Summary counts samples.
type Summary struct {
	// Held were in the file already, and Missing are still wanted.
	Held     int `json:"held"`
	Recorded int `json:"recorded"`
	Missing  int `json:"missing"`
	// Failures has a line for each run or node that failed.
	Failures []string `json:"failures"`
}

// A nodeQueue is the runs that one node makes.
type nodeQueue struct {
	node   *v1.Node
	device string
	room   room
	grades []Grade
}

// Record adds what the file lacks, on those of the nodes that suit. Its error is for a
// recording that could not begin; later faults, and an interruption, show in the Summary.
func (r *Recorder) Record(ctx context.Context, nodes []*v1.Node) (Summary, error) {
	r.summary = Summary{Failures: []string{}}
	if len(r.Job.Spec.Template.Spec.Containers) == 0 {
		return r.summary, errors.New("the Job has no containers; check the indentation under spec.template.spec")
	}
	if gb := r.memoryGB(); gb <= 0 || gb > apis.MaxMemoryGB {
		return r.summary, fmt.Errorf("the Job needs a MEM_REQ label or a memory request of up to %d GB; or give --memory-gb", apis.MaxMemoryGB)
	}
	devices, err := r.devices(nodes)
	if err != nil {
		return r.summary, err
	}
	r.file, err = openFile(r.Out, qps.RecordingOf(&r.Telemetry), r.sayf)
	if err != nil {
		return r.summary, err
	}
	r.announce(devices)
	var all sync.WaitGroup
	for _, d := range devices {
		all.Go(func() {
			for _, q := range r.queues(ctx, d) {
				all.Go(func() { r.work(ctx, q) })
			}
		})
	}
	all.Wait()
	return r.summary, nil
}

// queues clears a device's nodes, reads their own load, and deals out the runs that remain.
func (r *Recorder) queues(ctx context.Context, d device) (queues []*nodeQueue) {
	held := r.file.samplesOf(r.Workload, d.name)
	queues = make([]*nodeQueue, len(d.nodes))
	var all sync.WaitGroup
	for i, node := range d.nodes {
		all.Go(func() {
			err := r.jobs().Sweep(ctx, node.Name)
			if err == nil && len(held) < r.Runs {
				queues[i], err = r.newQueue(ctx, node, d.name)
			}
			if err != nil && !errors.Is(err, context.Canceled) {
				r.failf("%s is left out: %v", node.Name, err)
			}
		})
	}
	all.Wait()
	queues = slices.DeleteFunc(queues, func(q *nodeQueue) bool { return q == nil })
	if len(queues) == 0 {
		return nil
	}
	for i, grade := range queues[0].room.remaining(Grades(r.Runs, r.Levels), held) {
		q := queues[i%len(queues)]
		q.grades = append(q.grades, grade)
	}
	return queues
}

func (r *Recorder) newQueue(ctx context.Context, node *v1.Node, device string) (*nodeQueue, error) {
	// Asking at once spares the user a wait for metrics that are not there.
	if _, err := r.Read(ctx, node.Name); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	idle, err := r.settled(ctx, node.Name)
	if err != nil {
		return nil, err
	}
	if idle.CPU > ceiling || idle.Memory > ceiling {
		return nil, fmt.Errorf("CPU is at %.0f%% and memory at %.0f%%, which leaves no room under %d%%; choose a quieter node with --selector", idle.CPU, idle.Memory, ceiling)
	}
	return &nodeQueue{node: node, device: device, room: roomOn(node, idle, r.memoryGB())}, nil
}

func (r *Recorder) work(ctx context.Context, q *nodeQueue) {
	start := r.Clock.Now()
	failures := 0
	for i := 0; i < len(q.grades) && ctx.Err() == nil; i++ {
		run := fmt.Sprintf("%s, run %d of %d", q.node.Name, i+1, len(q.grades))
		sample, err := r.measure(ctx, q, q.grades[i])
		if err == nil {
			err = r.file.add(sample)
		}
		if err == nil {
			failures = 0
			r.recorded(run, sample, r.Clock.Since(start)/time.Duration(i+1)*time.Duration(len(q.grades)-i-1))
		} else if ctx.Err() == nil {
			failures++
			r.failf("%s: %v", run, err)
		}
		if err := r.jobs().Sweep(ctx, q.node.Name); err != nil {
			r.failf("%v", err)
			return
		}
		if failures == maxFailuresInARow {
			r.sayf("%s is given up after %d failures in a row.", q.node.Name, maxFailuresInARow)
			return
		}
	}
}
