package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// requestPatience bounds the requests of each step of a round, so that an API server that stalls
// costs one round and no more.
const requestPatience = 10 * time.Second

// A round is one pass over the cluster.
type round struct {
	*Operator
	// config has the mode in force, and refusal says why that is not the Active that was asked for.
	config    *apis.Power
	refusal   string
	telemetry *apis.Telemetry
	// withRecorded is config, with the recorded drivers of the sleepers that it no longer lists.
	withRecorded *apis.Power

	nodes []*v1.Node
	pods  []*v1.Pod
	// cronJobs are in order. cronJobsUnlisted says that they could not be read.
	cronJobs         []*batchv1.CronJob
	cronJobsUnlisted bool
	// failingFor is, by node, how long its driver's calls have all failed.
	failingFor map[string]time.Duration
	secrets    map[string]secretValue
	// evicting says that earlier evictions are still under way.
	evicting bool
	// problems are the controller's own faults. noSleep is the first of them that makes a stop unsafe.
	problems []error
	noSleep  string
	// deletedErrors are those of the drivers of sleepers that have no Node to show them.
	deletedErrors []error
}

// runRound is one pass over the cluster. A step that fails does not stop those after it.
func (o *Operator) runRound(ctx context.Context) error {
	r := &round{Operator: o, failingFor: map[string]time.Duration{}, secrets: map[string]secretValue{}}

	// 1. Read the cluster. What cannot be read pauses sleeping, but never waking.
	r.read(ctx)

	// 2. See the nodes and pods that are under way through, in any mode and before anything is planned.
	r.step(ctx, r.collectEvictions)
	r.step(ctx, func(requests context.Context) error { return r.advance(requests, ctx) })
	r.step(ctx, r.updateRecord)
	r.step(ctx, func(context.Context) error { return r.continueMoves(ctx) })

	// 3. Plan, act and report.
	if r.mustPlan() {
		r.planAndAct(ctx)
	} else {
		o.Metrics.endRound(o.Clock.Now())
	}

	// 4. Tell of the deadlines that are at risk, met or missed.
	r.step(ctx, func(ctx context.Context) error { return o.deadlines.Follow(ctx, o.Clock.Now(), r.pods) })
	o.Metrics.problems.WithLabelValues().Set(float64(len(r.problems)))
	return errors.Join(r.problems...)
}

// step runs a part of the round within its time, and notes its failure.
func (r *round) step(ctx context.Context, part func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	if err := part(ctx); err != nil {
		r.problems = append(r.problems, err)
	}
}

// pause notes a problem that leaves us without facts that a safe stop needs.
func (r *round) pause(err error) {
	r.problems = append(r.problems, err)
	r.noSleep = cmp.Or(r.noSleep, err.Error())
}

// read fills the round in with the configuration, the nodes and the pods.
func (r *round) read(ctx context.Context) {
	r.openLeases(ctx)
	unsynced := slices.Concat(r.leases.ofNodes.unsynced(ctx), r.leases.ofAgents.unsynced(ctx))
	if err := r.openView(ctx); err != nil {
		r.pause(fmt.Errorf("the profiles of %s cannot be planned with: %w", apis.SchedulerFile, err))
	} else {
		unsynced = append(unsynced, r.view.others.unsynced(ctx)...)
	}
	if len(unsynced) > 0 {
		r.pause(fmt.Errorf("the controller cannot list %s objects; apply its roles again", strings.Join(slices.Compact(unsynced), ", ")))
	}
	r.readCronJobs(ctx)

	settings := r.Config()
	config := settings.Power
	r.step(ctx, func(ctx context.Context) error {
		config.Mode, r.refusal = r.mode(ctx, &settings.Power)
		if err := r.loadRecord(ctx); err != nil {
			r.pause(err)
		}
		return nil
	})
	r.config = &config
	r.telemetry = &settings.Telemetry
	r.withRecorded = r.record.sleepers.Complete(r.config)
	r.nodes, r.pods = r.Objects(ctx)
	r.nodes = r.withWrites(r.nodes)
	if ctx.Err() == nil { // a read that was interrupted may lack nodes
		r.lastNodes = r.nodes
	}
}

// mustPlan is false between Observe's previews.
func (r *round) mustPlan() bool {
	return r.config.Mode == apis.Active || r.mustRecall() || r.Clock.Since(r.previewed) >= observeInterval
}

// mustRecall reports whether any node still shows a trace of Active.
func (r *round) mustRecall() bool {
	return slices.ContainsFunc(r.nodes, func(n *v1.Node) bool {
		return apis.HasSleepTaint(n) || isSteered(n) || apis.ReserveOf(n) != (apis.Reserve{})
	})
}

// An outcome has a plan to carry out, or in Observe a preview.
type outcome struct {
	plan    power.Plan
	preview power.Preview
}

// planAndAct surveys the cluster, makes a plan, carries it out and reports.
func (r *round) planAndAct(ctx context.Context) {
	if r.view == nil {
		r.step(ctx, r.reportProblems)
		return
	}
	s, err := r.survey()
	var result outcome
	if err == nil {
		result, err = r.plan(ctx, s)
	}
	if err != nil {
		r.closeView() // its copy of the cluster is in doubt, so the next round makes another
		r.problems = append(r.problems, fmt.Errorf("no plan could be made: %w", err))
		r.step(ctx, r.reportProblems)
		return
	}
	r.step(ctx, func(requests context.Context) error { return r.carryOut(requests, ctx, result.plan) })
	r.Metrics.endRound(r.Clock.Now())
	r.step(ctx, func(ctx context.Context) error { return r.publishReserves(ctx, result.plan.Reserves) })
	r.step(ctx, func(ctx context.Context) error { return r.steer(ctx, s) })
	r.step(ctx, func(ctx context.Context) error { return r.report(ctx, s, result) })
}

// plan asks the planner for what the mode calls for: actions, every node's return, or a preview.
func (r *round) plan(ctx context.Context, s *survey) (result outcome, err error) {
	trial := r.view.placer.Try(ctx, foreignProfile)
	r.previewed = time.Time{}
	switch {
	case r.config.Mode == apis.Active:
		result.plan = s.decide(&r.history, trial)
	case r.mustRecall():
		result.plan = power.Recall(&s.Cluster, "power.mode is not Active")
	default:
		result.preview = power.Foresee(s.Cluster, &r.history, trial)
		r.previewed = s.Now
	}
	return result, trial.End()
}
