package record

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/load"
)

// requestLimit keeps one request that hangs from stopping a recording.
const requestLimit = 90 * time.Second

func (r *Recorder) window() time.Duration { return r.Telemetry.Window.Duration }

// measure makes one run. It leaves its Jobs for the caller to sweep.
func (r *Recorder) measure(ctx context.Context, l *lane, grade Grade) (s qps.Sample, err error) {
	s = qps.Sample{Workload: r.Workload, Device: l.device, MemoryGB: r.memoryGB()}
	background, err := r.startLoad(ctx, l, grade)
	if err != nil {
		return s, err
	}
	if s.Before, err = r.settled(ctx, l.node.Name); err != nil {
		return s, err
	}
	if s.Before.CPU > threshold || s.Before.Memory > threshold {
		return s, fmt.Errorf("CPU is at %.0f%% and memory at %.0f%%, and the limit is %d%%; record while the node is quiet", s.Before.CPU, s.Before.Memory, threshold)
	}
	if s.During, s.QPS, err = r.runWorkload(ctx, l.node.Name); err != nil {
		return s, err
	}
	return s, r.await(ctx, background, "last", r.window(), func(s v1.ContainerState) bool { return s.Running != nil })
}

func (r *Recorder) startLoad(ctx context.Context, l *lane, grade Grade) (*task, error) {
	pods, err := r.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		FieldSelector: "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName=" + l.node.Name})
	if err != nil {
		return nil, err
	}
	cpu := grade.CPU * l.room.cpu
	memory := int64(grade.Memory * l.room.memory / 100 * l.node.Status.Capacity.Memory().AsApproximateFloat64())
	template := r.loadTemplate(cpu, memory, loadRequests(l.node, append(pods.Items, r.workloadPod()), cpu, memory))
	t, err := r.start(ctx, pinned(RoleLoad, l.node.Name, template, 2*startLimit+2*r.window()+r.Timeout))
	if err != nil {
		return nil, fmt.Errorf("%w (the load generator's --image is %s)", err, r.Image)
	}
	// Filling memory takes CPU too, so the window starts only after it.
	var unread error
	err = r.await(ctx, t, "become steady", startLimit, func(v1.ContainerState) bool {
		var log string
		log, unread = r.Logs(ctx, t.pod, RoleLoad)
		return unread != nil || strings.Contains(log, load.Ready)
	})
	return t, errors.Join(err, unread)
}

func (r *Recorder) runWorkload(ctx context.Context, node string) (during qps.Readings, rate float64, err error) {
	t, err := r.start(ctx, pinned(RoleWorkload, node, &r.Job.Spec.Template, startLimit+r.window()+r.Timeout))
	if err != nil {
		return during, 0, err
	}
	started := r.Clock.Now()
	if during, err = r.settled(ctx, node); err != nil {
		return during, 0, err
	}
	needed := r.Clock.Since(started)
	if err := r.await(ctx, t, "finish", r.Timeout, func(v1.ContainerState) bool { return true }); err != nil {
		return during, 0, err
	}
	early := t.state().Terminated != nil
	if err := r.await(ctx, t, "finish", r.Timeout, func(s v1.ContainerState) bool { return s.Terminated != nil }); err != nil {
		return during, 0, err
	}
	// A status lags its container, so the kubelet's own times, in whole seconds, count too.
	end := t.state().Terminated
	if ran := end.FinishedAt.Sub(end.StartedAt.Time); early || ran+time.Second < needed {
		return during, 0, fmt.Errorf("the Job ran for %v, too short for a clean reading over telemetry.window (%v); make it run for %v or more, or shorten the window",
			ran, r.window(), (needed + needed/4 + 2*time.Second).Round(time.Second))
	}
	log, err := r.Logs(ctx, t.pod, t.container())
	if err != nil {
		return during, 0, err
	}
	rate, err = QPS(log, r.Pattern)
	return during, rate, err
}

// settled returns a node's readings once they show nothing from before now.
func (r *Recorder) settled(ctx context.Context, node string) (readings qps.Readings, err error) {
	since := r.Clock.Now()
	if err := r.sleep(ctx, r.window()); err != nil {
		return readings, err
	}
	err = r.poll(ctx, r.Telemetry.MaxAge.Duration, func(ctx context.Context) (bool, error) {
		s, err := r.Read(ctx, node)
		if err != nil {
			return false, err
		}
		if s.Origins[telemetry.CPU].Time.Before(since) || s.Origins[telemetry.Memory].Time.Before(since) {
			return false, fmt.Errorf("node %s has had no new metrics for a whole telemetry.window; lengthen it to two scrapes", node)
		}
		readings = qps.Readings{CPU: 100 * s.CPU.Value, Memory: 100 * s.Memory.Value, Temperature: s.Temperature}
		return true, nil
	})
	return readings, err
}

// poll repeats try until it is done or the limit has passed, and returns its last error.
func (r *Recorder) poll(ctx context.Context, limit time.Duration, try func(context.Context) (done bool, err error)) error {
	for start := r.Clock.Now(); ; {
		brief, cancel := context.WithTimeout(ctx, requestLimit)
		done, err := try(brief)
		cancel()
		if done || r.Clock.Since(start) >= limit {
			return err
		}
		if err := r.sleep(ctx, min(r.window()/20, time.Second)); err != nil {
			return err
		}
	}
}

func (r *Recorder) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-r.Clock.After(d):
		return nil
	}
}
