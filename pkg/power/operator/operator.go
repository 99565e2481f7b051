// Package operator carries out the power planner's decisions on a real cluster.
package operator

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power"
	"github.com/wattpack/wattpack/pkg/power/driver"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

const (
	// Rounds follow changes, but no closer than minInterval and no further apart than maxInterval.
	minInterval = time.Second
	maxInterval = 5 * time.Second
	// observeInterval paces previews, which nothing waits on.
	observeInterval = 15 * time.Second
)

// An Operator manages the nodes' power. Only the leader runs one, and a new leader resumes
// from what is stored on the Nodes.
type Operator struct {
	Client   kubernetes.Interface
	Clock    clock.Clock
	Recorder events.EventRecorder
	// Notify records an Event about the controller itself.
	Notify func(eventType, reason, note string)
	// Config, Profiles and Telemetry return what is in force. Telemetry may return nil at first.
	Config    func() *apis.Configuration
	Profiles  func() *profiles.Config
	Telemetry func() *telemetry.Snapshot
	// Objects returns the nodes and the unfinished pods, from memory. Changed tells when they have changed.
	Objects func(context.Context) ([]*v1.Node, []*v1.Pod)
	Changed <-chan struct{}
	// Expected, if set, returns pods that are forecast and do not exist yet.
	Expected func() []*v1.Pod
	Secrets  driver.Secrets
	// OwnNode is where the controller runs.
	OwnNode string
	// Permitted says that the install has opted in to power management.
	Permitted bool
	Metrics   *Metrics

	view     *view
	history  power.History
	switches switches
	permit   permit
	ledger   ledger
	// written holds the nodes as we last wrote them, until the cache has caught up.
	written     map[string]written
	longestBoot atomic.Int64
	watched     map[types.UID]*watchedPod
}

// LongestBoot returns how long the slowest node that may sleep takes to wake, or 0 if none may.
func (o *Operator) LongestBoot() time.Duration { return time.Duration(o.longestBoot.Load()) }

// Run manages power until ctx ends.
func (o *Operator) Run(ctx context.Context) {
	o.written = map[string]written{}
	defer o.Metrics.reset()
	for {
		if err := o.round(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "A round of power management failed in part, and will be tried again")
		}
		latest := o.Clock.After(maxInterval)
		select {
		case <-ctx.Done():
			return
		case <-o.Clock.After(minInterval):
		}
		select {
		case <-ctx.Done():
		case <-o.Changed:
		case <-latest:
		}
	}
}

func (o *Operator) round(ctx context.Context) error {
	if err := o.openView(ctx); err != nil {
		return err
	}
	config := o.Config()
	mode, refusal := o.mode(ctx, &config.Power)
	nodes, pods := o.Objects(ctx)
	nodes = o.withWrites(nodes)
	// Nodes under way are seen through in any mode, and before anything is planned.
	errs := o.advance(ctx, nodes, pods, &config.Power, mode)
	errs = errors.Join(errs, o.followDeadlines(ctx, pods))
	asleep := false
	for _, node := range nodes {
		asleep = asleep || apis.HasSleepTaint(node) || apis.ReserveOf(node) != (apis.Reserve{})
	}
	if mode == apis.Observe && !asleep && o.ledger.report.Mode == mode && o.Clock.Since(o.ledger.counted) < observeInterval {
		return errs
	}
	cluster, err := o.survey(nodes, pods, config, mode)
	if err != nil {
		o.view.close() // its copy of the cluster is in doubt, so the next round makes another
		return errors.Join(errs, err)
	}
	outcome, err := o.plan(ctx, cluster, mode, asleep)
	if err != nil {
		o.view.close()
		return errors.Join(errs, err)
	}
	for _, action := range outcome.plan.Actions {
		errs = errors.Join(errs, o.carryOut(ctx, action, &config.Power))
	}
	return errors.Join(errs, o.publishReserves(ctx, outcome.plan.Reserves), o.report(ctx, cluster, outcome, mode, refusal))
}

// An outcome has a plan to carry out, and in Observe also a preview.
type outcome struct {
	plan    power.Plan
	preview power.Preview
}

func (o *Operator) plan(ctx context.Context, cluster *survey, mode apis.PowerMode, asleep bool) (result outcome, err error) {
	trial := o.view.placer.Try(ctx, foreignProfile)
	switch {
	case mode == apis.Active:
		result.plan = power.Decide(&cluster.Cluster, &o.history, trial)
	case asleep:
		result.plan = power.Recall(&cluster.Cluster, "power.mode is not Active")
	default:
		result.preview = power.Foresee(cluster.Cluster, &o.history, trial)
	}
	return result, trial.End()
}
