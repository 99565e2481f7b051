package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power/wake"
)

// wakeAndHold keeps the named nodes on, or every node if none is named, and wakes those that are off.
func (a *app) wakeAndHold(ctx context.Context, f *wakeFlags, names []string) error {
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	waker, err := a.newWaker(ctx, f, cluster)
	if err != nil {
		return err
	}
	// The hold comes first, so that no node begins to sleep while others boot.
	start := a.clock.Now()
	until := start.Add(f.hold)
	if _, err := wake.Hold(ctx, cluster.Client, names, until); err != nil {
		return err
	}
	report := cluster.PowerReport(ctx)
	ignored := waker.Config.Mode == apis.Active && report.IgnoresHolds()
	waker.Held = !ignored
	results, err := a.wakeNodes(ctx, waker, cluster, names)
	if err != nil {
		return err
	}
	// A Node that was deleted in its sleep exists only now.
	nodes, err := wake.Hold(ctx, cluster.Client, names, until)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		i := slices.IndexFunc(results, func(r wakeResult) bool { return r.Node == node.Name })
		if i < 0 {
			i = len(results)
			results = append(results, wakeResult{Node: node.Name, Result: resultAwake})
			if !apis.IsReady(node) {
				results[i].Result = resultNotReady
			}
		}
		if !ignored {
			results[i].HeldUntil, _ = apis.HeldAwake(node, start)
		}
	}
	err = a.printWakes(results)
	if ignored {
		return errors.New(live.HoldsIgnored)
	}
	return err
}

// endHold lets the named nodes sleep again, or every node if none is named. It wakes nothing.
func (a *app) endHold(ctx context.Context, names []string) error {
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	ended, err := wake.EndHold(ctx, cluster.Client, names)
	if err != nil {
		return err
	}
	results := []wakeResult{}
	for _, name := range ended {
		results = append(results, wakeResult{Node: name, Result: resultNotHeld})
	}
	return a.print(results, func(p *page) {
		if len(results) == 0 {
			p.linef("There is no hold to end.")
		}
		for _, r := range results {
			p.linef("%s: %s.", r.Node, r.Result)
		}
	})
}
