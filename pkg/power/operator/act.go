package operator

import (
	"context"
	"errors"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// carryOut takes a plan's steps. Evictions go on in the background, for as long as lifetime allows.
func (r *round) carryOut(ctx, lifetime context.Context, plan power.Plan) (errs error) {
	var toEvict []power.Action
	for _, a := range slices.Concat(plan.Retries, plan.Actions) {
		disrupts := a.Verb == power.Evict || a.Verb == power.Stop
		switch {
		case !disrupts:
			errs = errors.Join(errs, r.begin(ctx, a))
		case r.evicting || !r.wayBackChecked(a.Node):
			// The drain waits, and times out if this lasts.
		case a.Verb == power.Evict:
			toEvict = append(toEvict, a)
		default:
			errs = errors.Join(errs, r.stop(ctx, a))
		}
	}
	r.startEvictions(lifetime, toEvict)
	return errs
}

// begin stores the status that an action leads to. It calls no driver: advance does that in the next round.
func (r *round) begin(ctx context.Context, a power.Action) error {
	node := a.Node.Object
	_, err := r.store(ctx, node, power.Begin(a, apis.PowerStatusOf(node), r.Clock.Now(), &r.config.Timeouts))
	return err
}

// wayBackChecked reports whether a draining node's drivers have just been found to work. Until
// then nothing is done that would have been in vain, or worse.
func (r *round) wayBackChecked(n *power.Node) bool {
	its := r.switches[n.Object.Name]
	return its != nil && its.Checked(apis.PowerStatusOf(n.Object))
}

// stop asks the guard once more, with the node's pods fresh from the API server. It then puts the
// node on the record of sleepers, and only after that stores the stop request.
func (r *round) stop(ctx context.Context, a power.Action) error {
	node := a.Node.Object
	pods, err := r.fetchPods(ctx, node.Name)
	if err != nil {
		return err
	}
	if !apis.IsReady(node) || len(r.mayStopNow(node, pods)) > 0 {
		return nil // the next round plans again
	}
	if err := r.addToRecord(ctx, r.config.DriversOf(node.Name)); err != nil {
		return err
	}
	return r.begin(ctx, a)
}
