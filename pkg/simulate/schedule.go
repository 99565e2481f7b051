package simulate

import (
	"context"
	"slices"
)

// schedule offers the pending pods to the framework, in queue order.
func (r *run) schedule(ctx context.Context) error {
	waiting := r.pending[:0]
	for _, p := range r.pending {
		name, err := r.place(ctx, p)
		if err != nil {
			return err
		}
		if name == "" {
			waiting = append(waiting, p)
		} else if err := r.bind(p, r.byName[name]); err != nil {
			return err
		}
	}
	r.pending, r.retry = waiting, false
	return nil
}

// place spares the framework a pod that cannot fit, so that a long queue stays cheap.
func (r *run) place(ctx context.Context, p *pod) (string, error) {
	if p.tried && !r.retry {
		return "", nil
	}
	p.tried = true
	if !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.holds(n.use.plus(p.use, 1)) }) {
		return "", nil
	}
	r.publishTelemetry()
	return r.placer.Place(ctx, r.Profile, p.object)
}

func (r *run) bind(p *pod, n *node) error {
	bound := *p.object
	bound.Spec.NodeName = n.object.Name
	p.object, p.node = &bound, n
	p.waited += r.now - p.queued
	r.running++
	r.change(n, p, +1)
	r.emit(Bind, n, p)
	r.agenda.add(r.now+p.Startup+p.Duration, func() error { return r.finish(p) })
	return r.placer.AddPod(p.object)
}

func (r *run) finish(p *pod) error {
	r.running--
	r.retry = true
	r.change(p.node, p, -1)
	r.emit(Finish, p.node, p)
	r.tally.finished(p, r.now)
	return r.placer.RemovePod(p.object)
}

// change adds a pod's use to a node, or with sign −1 takes it off.
func (r *run) change(n *node, p *pod, sign int64) {
	r.meter.charge(n, r.now)
	n.use = n.use.plus(p.use, sign)
	r.sampler.record(r.now, n)
}
