package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wattpack/wattpack/internal/power/move"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// evictionPatience outlasts an admission webhook's default time-out.
const evictionPatience = 15 * time.Second

// evictions run beside the rounds. While a budget's status lags, client-go retries one for 100 s,
// and no wake may wait for that.
type evictions struct {
	mu       sync.Mutex
	underWay int
	ended    []eviction
}

type eviction struct {
	power.Action
	err error
}

func (o *Operator) startEvictions(ctx context.Context, actions []power.Action) {
	e := &o.evictions
	e.mu.Lock()
	e.underWay += len(actions)
	e.mu.Unlock()
	for _, a := range actions {
		o.background(func() {
			err := o.evict(ctx, a)
			e.mu.Lock()
			defer e.mu.Unlock()
			e.underWay--
			e.ended = append(e.ended, eviction{a, err})
		})
	}
}

func (o *Operator) evict(ctx context.Context, a power.Action) error {
	ctx, cancel := context.WithTimeout(ctx, evictionPatience)
	defer cancel()
	if a.Overlap {
		return move.Begin(ctx, o.Client, a.Pod.Object, o.Clock.Now())
	}
	return move.EvictPod(ctx, o.Client, a.Pod.Object, false)
}

// collectEvictions takes in those that have ended since the last round.
func (r *round) collectEvictions(ctx context.Context) (errs error) {
	e := &r.evictions
	e.mu.Lock()
	ended := e.ended
	e.ended = nil
	r.evicting = e.underWay > 0
	e.mu.Unlock()
	for _, one := range ended {
		switch {
		case one.err == nil && one.Overlap:
			r.history.Evicted(r.Clock.Now(), one.Action)
			r.Recorder.Eventf(one.Pod.Object, nil, v1.EventTypeNormal, "Moving", "Evict", "Its replacement is started first, because %s", one.Reason)
		case one.err == nil:
			r.history.Evicted(r.Clock.Now(), one.Action)
			r.Metrics.evictions.Inc()
			r.Recorder.Eventf(one.Pod.Object, nil, v1.EventTypeNormal, "Consolidated", "Evict", "Evicted because %s", one.Reason)
		case isRefusal(one.err):
			errs = errors.Join(errs, r.abortDrain(ctx, one))
		}
	}
	return errs
}

// isRefusal tells an answer that another try would get again. After any other, such as a budget's
// 429 or none at all, the drain waits, and times out if that lasts.
func isRefusal(err error) bool {
	if errors.Is(err, move.ErrCannotOverlap) {
		return true
	}
	var answer apierrors.APIStatus
	transient := apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) ||
		apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || apierrors.IsServiceUnavailable(err)
	return errors.As(err, &answer) && !transient
}

func (r *round) abortDrain(ctx context.Context, failed eviction) error {
	i := slices.IndexFunc(r.nodes, func(n *v1.Node) bool { return n.Name == failed.Node.Object.Name })
	if i < 0 || apis.PowerStatusOf(r.nodes[i]).State != apis.Draining {
		return nil
	}
	abort := power.Action{Verb: power.Abort, Reason: fmt.Sprintf("pod %s could not be evicted: %v", failed.Pod, failed.err)}
	return r.replace(ctx, i, power.Begin(abort, apis.PowerStatusOf(r.nodes[i]), r.Clock.Now(), &r.config.Timeouts))
}
