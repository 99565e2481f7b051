package record

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/qps"
)

func (r *Recorder) window() time.Duration { return r.Telemetry.Window.Duration }

func (r *Recorder) jobs() *nodejob.Runner {
	return &nodejob.Runner{Client: r.Client, Namespace: r.Namespace, Logs: r.Logs, Clock: r.Clock, Interval: min(r.window()/20, time.Second)}
}

// measure makes one run. It leaves its Jobs for the caller to sweep.
func (r *Recorder) measure(ctx context.Context, q *nodeQueue, grade Grade) (s qps.Sample, err error) {
	s = qps.Sample{Workload: r.Workload, Device: q.device, MemoryGB: r.memoryGB()}
	background, err := r.startLoad(ctx, q, grade)
	if err != nil {
		return s, err
	}
	s.Before, err = r.settled(ctx, q.node.Name)
	if err != nil {
		return s, err
	}
	if s.Before.CPU > threshold || s.Before.Memory > threshold {
		return s, fmt.Errorf("CPU is at %.0f%% and memory at %.0f%%, and the limit is %d%%; record while the node is quiet", s.Before.CPU, s.Before.Memory, threshold)
	}
	s.During, s.QPS, err = r.runWorkload(ctx, q.node.Name)
	if err != nil {
		return s, err
	}
	return s, r.jobs().Await(ctx, background, "last", r.window(), func(s v1.ContainerState) bool { return s.Running != nil })
}

func (r *Recorder) startLoad(ctx context.Context, q *nodeQueue, grade Grade) (*nodejob.Task, error) {
	pods, err := r.jobs().PodsOn(ctx, q.node.Name)
	if err != nil {
		return nil, err
	}
	cpu := grade.CPU * q.room.cpu
	memory := int64(grade.Memory * q.room.memory / 100 * q.node.Status.Capacity.Memory().AsApproximateFloat64())
	template := nodejob.Load(r.Image, cpu, memory, nodejob.LoadRequests(q.node, append(pods, r.workloadPod()), cpu, memory))
	template.Spec.Tolerations = r.Job.Spec.Template.Spec.Tolerations
	template.Spec.ImagePullSecrets = r.Job.Spec.Template.Spec.ImagePullSecrets
	return r.jobs().StartLoad(ctx, nodejob.Pinned(RoleLoad, q.node.Name, template, 2*nodejob.StartLimit+2*r.window()+r.Timeout))
}

func (r *Recorder) runWorkload(ctx context.Context, node string) (during qps.Readings, rate float64, err error) {
	t, err := r.jobs().Start(ctx, nodejob.Pinned(RoleWorkload, node, &r.Job.Spec.Template, nodejob.StartLimit+r.window()+r.Timeout))
	if err != nil {
		return during, 0, err
	}
	started := r.Clock.Now()
	during, err = r.settled(ctx, node)
	if err != nil {
		return during, 0, err
	}
	needed := r.Clock.Since(started)
	if err := r.jobs().Await(ctx, t, "finish", r.Timeout, func(v1.ContainerState) bool { return true }); err != nil {
		return during, 0, err
	}
	early := t.State().Terminated != nil
	if err := r.jobs().Await(ctx, t, "finish", r.Timeout, func(s v1.ContainerState) bool { return s.Terminated != nil }); err != nil {
		return during, 0, err
	}
	// A status lags its container, so the kubelet's own times, in whole seconds, count too.
	end := t.State().Terminated
	if ran := end.FinishedAt.Sub(end.StartedAt.Time); early || ran+time.Second < needed {
		return during, 0, fmt.Errorf("the Job ran for %v, too short for a clean reading over telemetry.window (%v); make it run for %v or more, or shorten the window",
			ran, r.window(), (needed + needed/4 + 2*time.Second).Round(time.Second))
	}
	log, err := r.Logs(ctx, t.Pod, t.Container())
	if err != nil {
		return during, 0, err
	}
	rate, err = QPS(log, r.Pattern)
	return during, rate, err
}

// settled returns a node's readings once they show nothing from before now.
func (r *Recorder) settled(ctx context.Context, node string) (readings qps.Readings, err error) {
	since := r.Clock.Now()
	if err := r.jobs().Sleep(ctx, r.window()); err != nil {
		return readings, err
	}
	err = r.jobs().Poll(ctx, r.Telemetry.MaxAge.Duration, func(ctx context.Context) (bool, error) {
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
