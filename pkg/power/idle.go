package power

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
)

// timeIdling keeps each node's idle timer. It starts when the node is empty, and is reset by a
// pod that needed the node. A frequent CronJob that merely lands there must not keep it awake.
func (r *round) timeIdling() {
	for _, node := range r.candidates {
		empty := len(node.pods) == 0
		timerRuns := !node.emptySince.IsZero()
		switch {
		case node.State != apis.Awake:
			node.resetIdleTimer()
		case empty && !timerRuns:
			node.emptySince = r.Now
		case !empty && timerRuns:
			neededNode := !r.Adopted || !r.fittedElsewhere(node)
			if neededNode {
				node.resetIdleTimer()
			}
		}
	}
}

func (h *nodeHistory) resetIdleTimer() {
	h.emptySince = time.Time{}
	h.fitted = nil
}

// fittedElsewhere reports whether the nodes that are in use had room for all the pods of an idle
// one. It asks the framework only when one more has come.
func (r *round) fittedElsewhere(node *candidate) bool {
	if !slices.ContainsFunc(node.pods, func(p *Pod) bool { return !node.fitted[p.Object.UID] }) {
		return true
	}
	undo := r.whatIf()
	defer undo()
	inUse := func(other *candidate) bool {
		wanted := len(other.pods) > 0 || other.keptOn
		return other != node && other.State == apis.Awake && wanted
	}
	node.fitted = map[types.UID]bool{}
	for _, p := range largestFirst(node.pods) {
		r.placement.Remove(p.Object)
		to := r.byName[r.placement.FirstFit(p.Object, r.withRoom(p, inUse))]
		if to == nil || r.mustAvoidReserve(p) {
			return false
		}
		r.placement.Add(p.Object, to.Object.Name)
		to.take(p)
		node.fitted[p.Object.UID] = true
	}
	return true
}
