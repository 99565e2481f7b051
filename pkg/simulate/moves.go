package simulate

import (
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file moves an only replica without a gap: a second copy starts, and then the first leaves.

// beginMove queues the replacement of a pod, which goes on serving.
func (r *run) beginMove(p *pod) {
	replacement := p.successor(r.clock.Now())
	replacement.replaces = p
	p.view.Moving = true
	p.view.Workload.Ready = 0 // as in a cluster, a moving pod no longer counts for its workload
	r.replacements = append(r.replacements, replacement)
	r.enqueue(replacement)
}

// handOver evicts the pod whose replacement has started, unless the move has ended meanwhile.
func (r *run) handOver(replacement *pod) error {
	old := replacement.replaces
	if old == nil {
		return nil
	}
	r.endMove(replacement)
	r.tally.moves++
	r.finishInTime(replacement)
	return r.leave(old, Evict)
}

// callOffMoves ends the moves away from nodes that are no longer being drained.
func (r *run) callOffMoves() error {
	for _, replacement := range slices.Clone(r.replacements) {
		if replacement.replaces.node.status.State == apis.Draining {
			continue
		}
		if replacement.node != nil {
			r.emit(Evict, replacement.node, replacement)
		}
		if err := r.drop(replacement); err != nil {
			return err
		}
	}
	return nil
}

// dropReplacementOf ends the move of a pod that finishes in the middle of one. Its finish is the only event.
func (r *run) dropReplacementOf(p *pod) error {
	i := slices.IndexFunc(r.replacements, func(replacement *pod) bool { return replacement.replaces == p })
	if i < 0 {
		return nil
	}
	return r.drop(r.replacements[i])
}

// drop takes a replacement off its node, or out of the queue.
func (r *run) drop(replacement *pod) error {
	r.endMove(replacement)
	if replacement.node != nil {
		return r.unbind(replacement)
	}
	r.pending.remove(replacement)
	return nil
}

// endMove unlinks a replacement from the pod that it was to replace.
func (r *run) endMove(replacement *pod) {
	replacement.replaces.view.Moving = false
	replacement.replaces = nil
	replacement.view.Workload.Ready = 1
	r.replacements = slices.DeleteFunc(r.replacements, func(p *pod) bool { return p == replacement })
}
