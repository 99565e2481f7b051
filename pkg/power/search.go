package power

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// This file searches for a node that is worth draining although it has pods.
//
// A move pays if the energy saved within power.drain.payback exceeds that of a shutdown, a boot and
// the evictions. Saving 40 W for the default payback of an hour is 40 Wh. If the shutdown and the boot
// take 3 Wh, and each of four pods 2 Wh, the profit is 29 Wh.

// Bounds on a search. Arithmetic ranks the candidates; only the best meet the framework,
// which takes milliseconds a pod in a large cluster.
const (
	searchInterval = 30 * time.Second
	maxEstimated   = 32
	maxConfirmed   = 3
	maxSwapKinds   = 4
	// skipTime gives others a turn after the framework has refused a node.
	skipTime = 5 * time.Minute
)

// A move empties a node. In a plain drain its pods go to the nodes that are up. In a swap a more
// efficient node is woken for them.
type move struct {
	// from is the node to empty. with is the node to wake, or nil for a plain drain.
	from, with *candidate
	// whyNot is the reason to report while from stays awake, or is empty if the move tells nothing of that.
	whyNot string
	// watts is the real draw that it saves. A move to a cleaner supply may save none.
	watts energy.Watts
	// profit is the watt-hours saved within the payback time, less what the move costs, all weighed by carbon.
	profit float64
}

func (m move) saving() string {
	if m.watts < 0 {
		return fmt.Sprintf("carbon, for %.0f W more", -m.watts)
	}
	return fmt.Sprintf("%.0f W", m.watts)
}

// startDrain begins the most profitable move, if any repays its cost.
//
// A swap only wakes its partner. A later search, once that is up, finds the plain drain.
func (r *round) startDrain() {
	if !r.maySearch() {
		return
	}
	r.history.nextSearch = r.Now.Add(searchInterval)
	// The last swap's partner has its chance in this search, unless it still lacks its devices.
	if partner := r.byName[r.history.swapPartner]; partner == nil || !partner.awaitsOnlyDevices() {
		r.history.swapPartner = ""
	}

	estimates := r.rankMoves(r.drainable(), r.swapPartners())
	for _, estimate := range estimates[:min(len(estimates), maxConfirmed)] {
		m, pays := r.confirm(estimate)
		switch {
		case !pays:
			m.from.skipUntil = r.Now.Add(skipTime)
		case m.with != nil:
			r.history.swapPartner = m.with.Object.Name
			r.act(Wake, m.with, "it can replace %s, and save %s", m.from.Object.Name, m.saving())
			return
		default:
			r.act(Drain, m.from, "its %d pods fit elsewhere, which saves %s", len(m.from.pods), m.saving())
			return
		}
	}
}

// maySearch reports whether a search is due, and its drain could begin.
func (r *round) maySearch() bool {
	draining := 0
	for _, node := range r.candidates {
		if node.State == apis.Draining && node.workloadPods > 0 {
			draining++
		}
	}
	due := !r.Now.Before(r.history.nextSearch)
	return due && draining < r.Config.Drain.MaxConcurrent && !r.movesMustWait()
}

// confirm puts a move that pays by arithmetic to the scheduling framework, and keeps the answer for
// the node's report. A move that still pays stays played out on the candidates, and any other is undone.
func (r *round) confirm(estimate move) (m move, pays bool) {
	undo := r.whatIf()
	m = r.evaluate(estimate.from, estimate.with, r.reschedule)
	m.from.whyNotDrained = cmp.Or(m.whyNot, m.from.whyNotDrained)
	if m.profit <= 0 {
		undo()
		return m, false
	}
	return m, true
}

// drainable returns the nodes whose pods may all be moved, those with the most idle watts
// for each core in use first.
func (r *round) drainable() []*candidate {
	var choices []*candidate
	for _, node := range r.candidates {
		// Its count has grown if this round has given it pods on paper.
		inUse := node.State == apis.Awake && node.workloadPods > 0 && node.workloadPods == len(node.pods)
		if !inUse || r.Now.Before(node.skipUntil) {
			continue
		}
		if r.whyAwake(node) == "" && r.mayDrain(node) && !r.needsAwaitedDevices(node.pods) {
			choices = append(choices, node)
		}
	}
	waste := func(node *candidate) float64 {
		return float64(node.weigh(r.draw(node)-node.Machine.Standby)) / max(node.size.CPU-node.free.CPU, 0.001)
	}
	slices.SortStableFunc(choices, func(a, b *candidate) int { return cmp.Compare(waste(b), waste(a)) })
	return choices[:min(len(choices), maxEstimated)]
}

// rankMoves returns each node's best move, if that pays by arithmetic, the most profitable first.
// For the report, each node keeps the answer to its plain drain.
func (r *round) rankMoves(choices, partners []*candidate) (moves []move) {
	for _, from := range choices {
		var best move
		for _, with := range partners {
			if swap := r.estimate(from, with); swap.profit > best.profit {
				best = swap
			}
		}
		plain := r.estimate(from, nil)
		from.whyNotDrained = plain.whyNot
		if plain.profit > best.profit {
			best = plain
		}
		if best.from != nil {
			moves = append(moves, best)
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.profit, a.profit) })
	return moves
}

// estimate prices a move by arithmetic, and leaves the candidates as they were.
func (r *round) estimate(from, with *candidate) move {
	undo := r.whatIf()
	defer undo()
	return r.evaluate(from, with, r.rescheduleByArithmetic)
}

// sameKind reports whether two nodes would serve equally well in a swap.
func (node *candidate) sameKind(other *candidate) bool {
	sameHardware := node.size == other.size && node.Machine.GPUs == other.Machine.GPUs
	sameCost := node.carbon == other.carbon && slices.Equal(node.Machine.Curve, other.Machine.Curve)
	return sameHardware && sameCost
}

// swapPartners returns a sleeping node of each of the most efficient kinds.
func (r *round) swapPartners() (partners []*candidate) {
	for _, node := range r.candidates {
		wakeable := node.State == apis.Asleep && node.canBringUp() && node.Pin == ""
		rested := r.Now.Sub(node.Since) >= r.Config.MinOffTime.Duration
		if wakeable && rested && !slices.ContainsFunc(partners, node.sameKind) {
			partners = append(partners, node)
		}
	}
	perCore := func(node *candidate) float64 {
		full := need{Amount: node.size, gpuResource: node.Machine.GPUs.Resource, gpus: node.Machine.GPUs.Units}
		return float64(r.cost(node, full)) / node.size.CPU
	}
	slices.SortStableFunc(partners, func(a, b *candidate) int { return cmp.Compare(perCore(a), perCore(b)) })
	return slices.Clip(partners[:min(len(partners), maxSwapKinds)])
}
