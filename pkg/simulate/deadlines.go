package simulate

import (
	"cmp"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// declarations returns the annotations by which a pod declares its deadline and its runtime.
// They are all that policies may know of its duration.
func declarations(row *trace.Pod, ignoreDeadline bool) map[string]string {
	switch {
	case row.Deadline > 0 && !ignoreDeadline:
		runtime := cmp.Or(row.Expected, row.Duration)
		return map[string]string{apis.DeadlineKey: (row.Deadline - row.Arrival).String(), apis.ExpectedRuntimeKey: runtime.String()}
	case row.Expected > 0:
		return map[string]string{apis.ExpectedRuntimeKey: row.Expected.String()}
	}
	return nil
}

// publishReserves writes the planner's reserves on the nodes, as the controller does.
func (r *run) publishReserves(changes []power.Reservation) {
	for _, c := range changes {
		n := r.byName[c.Node.Object.Name]
		n.view.Reserve = c.Reserve
		r.retry = true
		r.setObject(n, apis.WithAnnotation(n.object, apis.ReserveKey, c.Reserve.String()))
	}
}

// noteReserve looks up who may take the reserve, which is the same on every node that holds some.
// It reports whether the pending pods must be timed anew.
func (r *run) noteReserve() (changed bool) {
	last := r.reserve
	r.reserve = apis.Reserve{}
	i := slices.IndexFunc(r.nodes, (*node).hasReserve)
	if i < 0 {
		return false
	}
	r.reserve = r.nodes[i].view.Reserve
	return r.reserve != last
}

func (n *node) hasReserve() bool { return !n.view.Reserve.Expires.IsZero() }

// isKeptFromReserve reports whether there is a reserve that the pod is not yet urgent enough to take.
func (r *run) isKeptFromReserve(p *pod) bool {
	return !r.reserve.Expires.IsZero() && r.reserve.OpensTo(p.object).After(r.clock.Now())
}

// retryWhenUrgent has a pending pod tried again when the reserve opens to it. In a scheduler,
// the Deadline plugin's timer does this.
func (r *run) retryWhenUrgent(p *pod) {
	if r.reserve.Expires.IsZero() || p.retryAt > r.now {
		return
	}
	p.retryAt = r.reserve.OpensTo(p.object).Sub(epoch)
	if p.retryAt > r.now {
		r.agenda.add(p.retryAt, func() error {
			p.tried = false
			if p.block != nil {
				p.block.hasUntried = true
			}
			return nil
		})
	}
}
