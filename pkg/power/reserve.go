package power

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file lays the reserve over the nodes. Each node's part is published on its Node, where the
// scheduler keeps other pods out of it. urgency.go sizes the whole.

// ReserveLife is how long a published reserve holds. It is renewed half-way.
const ReserveLife = 2 * time.Minute

func reserved(r apis.Reserve) Amount { return Amount{float64(r.MilliCPU) / 1000, float64(r.Memory)} }

// freeRoom returns the room for urgent pods on the schedulable nodes, with those that are still booting.
func (r *round) freeRoom() Amount {
	return r.freeRoomOn(func(*candidate) bool { return true })
}

// freeRoomOn returns that room on some of the nodes.
func (r *round) freeRoomOn(counts func(*candidate) bool) (sum Amount) {
	for _, node := range r.candidates {
		if !counts(node) {
			continue
		}
		if node.untainted && node.schedulable {
			sum = sum.plus(r.usable(node))
		}
	}
	return sum
}

// lacksReserve reports whether the schedulable nodes are short of a share of the reserve, and
// bringing another back would help.
func (r *round) lacksReserve(share float64) bool {
	if r.reserve == (Amount{}) || r.freeRoom().holds(r.reserve.times(share)) {
		return false
	}
	return slices.ContainsFunc(r.candidates, func(node *candidate) bool {
		couldComeBack := !node.schedulable && node.canReturn()
		takesUrgentPod := node.untainted && node.freeWhenEmpty.holds(r.history.urgency.podSize)
		return couldComeBack && takesUrgentPod
	})
}

// usable returns a node's free room in whole urgent pods. If those take 2 cores, 5 free cores count as 4.
func (r *round) usable(node *candidate) Amount {
	podSize := r.history.urgency.podSize
	if !node.free.holds(podSize) {
		return Amount{}
	}
	if podSize.CPU > 0 {
		return Amount{podSize.CPU * math.Floor(node.free.CPU/podSize.CPU+1e-6), node.free.Memory}
	}
	return node.free
}

// mustAvoidReserve reports whether a pod is to be kept off the nodes that are up, because it
// can wait and they have no room beside the reserve.
func (r *round) mustAvoidReserve(p *Pod) bool {
	if r.reserve == (Amount{}) || p.priority() > r.history.urgency.priority {
		return false
	}
	if r.waitForReserve(p, r.history.overruns.allowedFor(p)) == 0 {
		return false // its deadline is near enough for it to use the reserve
	}
	besideReserve := r.freeRoomOn((*candidate).isUp).minus(r.reserve).atLeast(Amount{})
	return !besideReserve.holds(p.requests)
}

// waitForReserve returns how long the reserve stays closed to a pod that is taken to overrun by a share.
func (r *round) waitForReserve(p *Pod, overrun float64) time.Duration {
	rules := r.reserveRules()
	rules.Overrun = overrun
	return max(rules.OpensTo(p.Object).Sub(r.Now), 0)
}

// reserveRules returns who may use the reserve and from when, as a Reserve whose size is yet to be set.
func (r *round) reserveRules() apis.Reserve {
	return apis.Reserve{
		Priority: r.history.urgency.priority, WakeSeconds: r.wakeTime.Seconds(), StartUpSeconds: r.history.StartUp().Seconds(),
		Overrun: r.overrun, Expires: r.Now.Add(ReserveLife),
	}
}

// spreadReserve lays the reserve over the roomiest nodes that are up. It comes last in a round,
// so that it leaves the pending pods the room that they were given.
func (r *round) spreadReserve() {
	want := map[*candidate]Amount{}
	// With no node to wait for, there is nothing to gain by keeping pods out of the room that is up.
	moreCanCome := r.anyBooting() || slices.ContainsFunc(r.candidates, (*candidate).canBringUp)
	if r.reserve != (Amount{}) && moreCanCome {
		left := r.reserve
		holders := slices.DeleteFunc(slices.Clone(r.candidates), func(node *candidate) bool { return !node.untainted || !node.schedulable || !node.isUp() })
		slices.SortStableFunc(holders, func(a, b *candidate) int { return cmp.Compare(b.free.CPU, a.free.CPU) })
		for _, node := range holders {
			want[node] = left.atMost(r.usable(node)).atLeast(Amount{})
			left = left.minus(want[node])
		}
	}
	r.reserveAhead(want)
	for _, node := range r.candidates {
		if next, changed := r.nextReserve(node.Reserve, want[node]); changed {
			r.plan.Reserves = append(r.plan.Reserves, Reservation{node.Node, next})
		}
	}
}

// reserveAhead adds to the reserve the room that urgent pods hold and will soon give back. While a
// node boots, the pods that wait for it would otherwise take that room before the next round
// could reserve it. A node that a pending pod has been given is left as it is.
func (r *round) reserveAhead(want map[*candidate]Amount) {
	if r.Config.Reserve.Percentile == 0 || !r.anyBooting() {
		return
	}
	for _, node := range r.candidates {
		if !node.untainted || !node.schedulable || node.claimed {
			continue
		}
		for _, p := range node.pods {
			if r.needsReserve(p) {
				want[node] = want[node].plus(p.requests)
			}
		}
	}
}

// nextReserve returns the reserve that a node should have, and whether that must be published. One
// that differs only in its expiry is not published until half of ReserveLife has passed.
func (r *round) nextReserve(published apis.Reserve, want Amount) (next apis.Reserve, changed bool) {
	milliCPU := int64(math.Round(1000 * want.CPU))
	memory := int64(want.Memory)
	if milliCPU > 0 || memory > 0 {
		next = r.reserveRules()
		next.MilliCPU = milliCPU
		next.Memory = memory
	}
	stillFresh := !next.Expires.IsZero() && next.Expires.Sub(published.Expires).Abs() < ReserveLife/2
	if stillFresh {
		published.Expires = next.Expires
	}
	return next, next != published
}
