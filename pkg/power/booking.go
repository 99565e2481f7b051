package power

import (
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file carries a burst's placements from one round to the next. Its pods stay pending while their
// nodes boot. If each round placed them afresh, it would spend all its effort on the head of the queue.

// bookingLife is how long a pod is believed to fit a node that is up, although no scheduler has bound it.
const bookingLife = time.Minute

// A booking is the node that the framework was found to allow a pending pod.
type booking struct {
	node string
	// object is the node as it was then.
	object *v1.Node
	at     time.Time
	// up says that the node needed no boot then.
	up bool
	// effort is what it took to find.
	effort int
}

// holds reports whether a booking can be taken on trust. Once a node has booted it may differ from what was expected.
func (b booking) holds(p *Pod, node *candidate, now time.Time) bool {
	switch {
	case node == nil || !node.free.holds(p.requests):
		return false
	case node.isUp() != b.up || !admitsSamePods(b.object, node.Object):
		return false // it has changed since the framework was asked
	case b.up:
		return node.schedulable && now.Sub(b.at) < bookingLife
	}
	wakeIsQueued := node.State == apis.Asleep && node.canBringUp()
	return node.schedulable || wakeIsQueued
}

// admitsSamePods reports whether two versions of a node, once awake, have the same labels and taints.
func admitsSamePods(before, after *v1.Node) bool {
	if before == after {
		return true
	}
	sameTaint := func(a, b v1.Taint) bool { return a.MatchTaint(&b) && a.Value == b.Value }
	return before.Spec.Unschedulable == after.Spec.Unschedulable && maps.Equal(before.Labels, after.Labels) &&
		slices.EqualFunc(apis.AsIfAwake(before).Spec.Taints, apis.AsIfAwake(after).Spec.Taints, sameTaint)
}

// renewBookings gives pending pods the nodes that earlier rounds found them, and returns the others apart.
// A queue that one round can place is placed afresh, since that is more exact.
func (r *round) renewBookings() (placed, rest []*Pod) {
	h := r.history
	earlier := h.bookings
	h.bookings = map[types.UID]booking{}
	fitsOneRound := !h.cutShort && !h.skipped && effortOf(earlier, r.Pending) < maxEffort
	if len(earlier) == 0 || fitsOneRound {
		return nil, r.Pending
	}
	for _, p := range r.Pending {
		b, booked := earlier[p.Object.UID]
		node := r.byName[b.node]
		if !booked || !b.holds(p, node, r.Now) {
			rest = append(rest, p)
			continue
		}
		if !node.schedulable {
			r.bringUpFor(p, node) // its wake is still queued
		}
		r.book(p, b)
		placed = append(placed, p)
	}
	return placed, rest
}

// effortOf returns what it took to find the bookings of some pods.
func effortOf(bookings map[types.UID]booking, pods []*Pod) (effort int) {
	for _, p := range pods {
		effort += bookings[p.Object.UID].effort
	}
	return effort
}

// book counts a pending pod on its node, for this round and the next.
func (r *round) book(p *Pod, b booking) {
	node := r.byName[b.node]
	r.placement.Add(p.Object, b.node)
	node.take(p)
	node.claimed = true
	node.slack = min(node.slack, r.slack(p, r.Now))
	r.history.bookings[p.Object.UID] = b
}
