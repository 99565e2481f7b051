package simulate

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// admit takes in a pod that has arrived. A prebound pod takes its room before any other, and one
// that could never fit a node is given up at once.
func (r *run) admit(p *pod) error {
	r.sawEmptyRequest = r.sawEmptyRequest || p.MilliCPU == 0 || p.Memory == 0
	startNode := r.startingNode(p)
	switch {
	case startNode != nil && startNode.admitsPrebound(p):
		return r.bind(p, startNode)
	case startNode != nil || slices.ContainsFunc(r.nodes, func(n *node) bool { return n.canEverFit(p.use) }):
		r.holdOrEnqueue(p)
	default:
		r.tally.abandoned(p)
	}
	return nil
}

// schedule offers the pending pods to the framework, in queue order. It passes over the blocks
// in which nothing can happen.
func (r *run) schedule(ctx context.Context) error {
	if r.pending.isEmpty() {
		r.retry = false
		return nil
	}
	fits := r.newFitCache(awakeNodes)
	newReserve := r.noteReserve()
	for _, b := range r.pending.blocks {
		if !r.mayPlaceFrom(b, fits) && !newReserve {
			continue
		}
		if err := r.scheduleBlock(ctx, fits, b); err != nil {
			return err
		}
	}
	r.pending.dropEmptyBlocks()
	r.retry = false
	return nil
}

// mayPlaceFrom reports whether some pod of a block could be bound in this pass.
func (r *run) mayPlaceFrom(b *block, fits *fitCache) bool {
	if b.hasUntried {
		return true
	}
	if !r.retry {
		return false
	}
	return b.hasPrebound || fits.mayTakeFrom(b)
}

// scheduleBlock binds those of a block's pods that fit, and leaves the rest in it.
func (r *run) scheduleBlock(ctx context.Context, fits *fitCache, b *block) error {
	waiting := b.pods[:0]
	for _, p := range b.pods {
		name, err := r.place(ctx, fits, p)
		if err != nil {
			return err
		}
		if name == "" {
			waiting = append(waiting, p)
			r.retryWhenUrgent(p)
			continue
		}
		if err := r.bind(p, r.byName[name]); err != nil {
			return err
		}
		fits.updateMostFree()
	}
	b.set(waiting)
	return nil
}

// place returns the node for a pending pod, or "".
func (r *run) place(ctx context.Context, fits *fitCache, p *pod) (string, error) {
	if p.tried && !r.retry {
		return "", nil
	}
	p.tried = true
	if startNode := r.startingNode(p); startNode != nil {
		if startNode.admitsPrebound(p) {
			return p.Node, nil
		}
		return "", nil
	}
	return r.selectNode(ctx, fits, p)
}

// bind puts a pod on a node, and sets the timer for its end or, if it is a replacement, for its start.
func (r *run) bind(p *pod, n *node) error {
	bound := *p.object
	bound.Spec.NodeName = n.object.Name
	bound.Status.Conditions = []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionTrue, LastTransitionTime: metav1.NewTime(r.clock.Now())}}
	p.object = &bound
	p.view.Object = &bound
	p.node = n
	p.block = nil
	n.pods = append(n.pods, p)
	n.view.Pods = append(n.view.Pods, p.view)
	if !p.placed { // a wait is from the end of the allowance until the first bind
		p.waited = max(r.now-p.Arrival-p.Defer, 0)
		p.placed = true
	}
	r.running++
	r.change(n, p, +1)
	r.emit(Bind, n, p)

	if p.replaces != nil {
		r.agenda.add(r.now+p.Startup, func() error { return r.handOver(p) })
	} else {
		p.ends = r.now + p.Startup + p.left
		r.finishInTime(p)
	}
	return r.placer.AddPod(p.object)
}

// finishInTime has a pod finish when its work is done, unless it has been evicted by then.
func (r *run) finishInTime(p *pod) {
	r.agenda.add(p.ends, func() error {
		if p.node == nil {
			return nil
		}
		r.tally.finished(p, r.now)
		if r.power != nil && p.Deadline > 0 {
			r.power.history.Started(p.Startup)
			r.power.history.Finished(r.clock.Now(), p.object, p.Duration)
		}
		r.workloads.forget(p.Pod)
		if err := r.dropReplacementOf(p); err != nil {
			return err
		}
		return r.leave(p, Finish)
	})
}

// leave takes a pod off its node, and logs why.
func (r *run) leave(p *pod, event EventKind) error {
	r.emit(event, p.node, p)
	return r.unbind(p)
}

// unbind takes a pod off its node, without an event.
func (r *run) unbind(p *pod) error {
	n := p.node
	p.node = nil
	r.running--
	r.retry = true
	r.change(n, p, -1)
	i := slices.Index(n.pods, p)
	n.pods = slices.Delete(n.pods, i, i+1)
	n.view.Pods = slices.Delete(n.view.Pods, i, i+1)
	return r.placer.RemovePod(p.object)
}

// change adds a pod's use to a node, or with sign −1 takes it off.
func (r *run) change(n *node, p *pod, sign int64) {
	r.meter.charge(n, r.now)
	n.use = n.use.plus(p.use, sign)
	r.sampler.record(r.now, n)
	r.noteChange()
}

// comesBefore is the order of the profile's queue.
func (r *run) comesBefore(a, b *pod) bool { return r.placer.Before(r.Profile, a.object, b.object) }

// enqueue makes a pod pending.
func (r *run) enqueue(p *pod) {
	p.queuedAt = r.now
	r.pending.add(p)
	r.noteChange()
}
