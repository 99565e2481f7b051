// Package learn fits each node's power curve from its history, and records it on the node.
// Layer: planners.
package learn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// firstRetry is the wait after a failed round. It doubles with each failure, up to the interval.
const firstRetry = 10 * time.Second

// A Learner keeps the nodes' learned curves current. Only the leader may run one.
type Learner struct {
	Clock  clock.Clock
	Config func() apis.Learning
	// Edited starts a round early.
	Edited  <-chan struct{}
	Nodes   func(context.Context) ([]*v1.Node, error)
	History func(ctx context.Context, nodes []*v1.Node, from, to time.Time) (map[string]telemetry.History, error)
	// Annotate sets some of a node's annotations, and leaves the rest. An empty value removes one.
	Annotate func(ctx context.Context, node string, annotations map[string]string) error
	// Notify records an Event.
	Notify func(eventType, reason, note string)
}

// Run learns at once, and then at every interval until ctx ends.
func (l *Learner) Run(ctx context.Context) {
	var retry time.Duration
	for {
		config := l.Config()
		wait := config.Interval.Duration
		err := l.round(ctx, config)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			retry = 0
		default:
			if retry == 0 {
				l.Notify(v1.EventTypeWarning, "LearningFailed", fmt.Sprintf("Power curves stay as they are: %v", err))
			}
			retry = min(max(2*retry, firstRetry), wait)
			wait = retry
			klog.FromContext(ctx).Error(err, "Learning power curves failed", "retryIn", wait)
		}
		select {
		case <-ctx.Done():
			return
		case <-l.Edited:
		case <-l.Clock.After(wait):
		}
	}
}

func (l *Learner) round(ctx context.Context, config apis.Learning) error {
	if !config.Enabled {
		return nil
	}
	nodes, err := l.Nodes(ctx)
	if err != nil {
		return err
	}
	now := l.Clock.Now()
	histories, err := l.History(ctx, nodes, now.Add(-config.History.Duration), now)
	if errors.Is(err, telemetry.ErrNoPrometheus) {
		return nil
	}
	if err != nil {
		return err
	}
	var errs []error
	updated := 0
	for _, node := range nodes {
		history := histories[node.Name]
		removals := forgetGPUs(node, &history, now)
		changes, err := plan(node, history, config)
		maps.Copy(changes, removals)
		if err == nil && len(changes) > 0 {
			err = l.Annotate(ctx, node.Name, changes)
			if err == nil {
				updated++
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("annotating node %s: %w", node.Name, err))
		}
	}
	klog.FromContext(ctx).Info("Checked power curves", "nodes", len(nodes), "updated", updated)
	return errors.Join(errs...)
}
