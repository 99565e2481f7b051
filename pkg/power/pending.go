package power

import (
	"iter"

	v1 "k8s.io/api/core/v1"
)

// This file finds the pending pods their nodes. The planner binds nothing: it only works out which
// nodes must be up for the scheduler to succeed.

// maxEffort bounds the time that a round spends asking the scheduling framework about pending pods.
// The rest of a longer queue is placed in later rounds, which keep the bookings made so far.
//
// A question costs 1, and 1 more for every nodesPerFiltering nodes that it filters. A topology spread
// or a pod affinity has the whole cluster's pods counted, for 1 more for every nodesPerCounting nodes.
// So filtering 400 nodes of 1,000 costs 3 for a plain pod, and 13 for one with a spread.
const (
	maxEffort         = 1000
	nodesPerFiltering = 200
	nodesPerCounting  = 100
)

// placePending finds each pending pod a node that is up, is booting, or can be woken, and returns
// the pods that have one. A pod that would fit nowhere wakes nothing.
func (r *round) placePending() []*Pod {
	placed, pending := r.renewBookings()
	pending = r.history.skipUnplaceable(pending)

	// queued is the requests of the pods that have yet to be tried. A node is woken with them in view.
	var queued Amount
	for _, p := range pending {
		queued = queued.plus(p.requests)
	}
	// failed has the signatures that fitted nowhere, each with the number of pods placed by then.
	failed := map[podSignature]int{}
	failsAgain := func(p *Pod) bool {
		placedThen, hasFailed := failed[signatureOf(p)]
		if !hasFailed {
			return false
		}
		// Only a spread or an affinity can come to fit, and only once other pods have been placed.
		return placedThen == len(placed) || !dependsOnOtherPods(p.Object)
	}

	mostRoom := r.mostRoom()
	for _, p := range pending {
		if r.effort >= maxEffort {
			break
		}
		demand := queued
		queued = queued.minus(p.requests)
		tooLarge := !mostRoom.holds(p.requests) || !r.anyHasRoom(p)
		if tooLarge || failsAgain(p) {
			continue
		}
		effortBefore := r.effort
		node := r.placePod(p, demand)
		if node == nil {
			failed[signatureOf(p)] = len(placed)
			r.retryFailedFor(p)
			continue
		}
		delete(failed, signatureOf(p))
		r.book(p, booking{node: node.Object.Name, object: node.Object, at: r.Now, up: node.isUp(), effort: r.effort - effortBefore})
		placed = append(placed, p)
		mostRoom = r.mostRoom()
	}
	r.history.cutShort = r.effort >= maxEffort
	r.history.noteUnplaceable(failed)
	return placed
}

// firstFit returns the first of some nodes that passes the scheduler's filters for a pod, or nil.
// It adds the question to the round's effort.
func (r *round) firstFit(pod *v1.Pod, nodes iter.Seq[string]) *candidate {
	r.effort++
	if dependsOnOtherPods(pod) {
		r.effort += len(r.candidates) / nodesPerCounting
	}
	filtered := 0
	fit := r.placement.FirstFit(pod, func(yield func(string) bool) {
		nodes(func(name string) bool {
			filtered++
			return yield(name)
		})
	})
	r.effort += filtered / nodesPerFiltering
	return r.byName[fit]
}

// placePod returns the node that a pending pod is to get, or nil.
func (r *round) placePod(p *Pod, demand Amount) *candidate {
	// A forecast pod may not come for hours, so it first tries the nodes that stay up in any case.
	if p.expected {
		if node := r.firstFit(p.Object, r.withRoom(p, (*candidate).staysUp)); node != nil {
			return node
		}
	}

	// 1. Take a node that is up, unless the only room there is the reserve's, or one that is
	// booting, unless a fresh wake would be in time for the pod's deadline and that boot would not.
	avoidReserve := r.mustAvoidReserve(p)
	slack := r.slack(p, r.Now)
	suits := func(node *candidate) bool {
		if node.isUp() {
			return !avoidReserve
		}
		noWakeIsInTime := slack <= r.wakeTime
		return noWakeIsInTime || r.bootLeft(node) <= slack
	}
	if node := r.firstFit(p.Object, r.withRoom(p, suits)); node != nil {
		return node
	}

	// 2. Bring a node back.
	if node := r.wakeFor(p, demand); node != nil {
		return node
	}

	// 3. Make do with a node that step 1 passed over.
	if !avoidReserve && p.deadline.IsZero() {
		return nil // it passed over none
	}
	return r.firstFit(p.Object, r.withRoom(p, func(node *candidate) bool { return !suits(node) }))
}

// withRoom yields the names of the schedulable nodes that have the CPU and memory for a pod, and
// that among accepts.
func (r *round) withRoom(p *Pod, among func(*candidate) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, node := range r.candidates {
			if node.schedulable && node.free.holds(p.requests) && among(node) && !yield(node.Object.Name) {
				return
			}
		}
	}
}
