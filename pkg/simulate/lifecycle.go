package simulate

import (
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// driverAnswers are what a driver has said of a node.
type driverAnswers struct {
	// accepted says that the driver took up the shutdown or the power-on. off says that it has
	// confirmed the shutdown.
	accepted, off bool
}

// advanceNode moves a node on through the controller's own state machine. As in a cluster,
// its driver is called only in a round that finds its status already stored.
func (r *run) advanceNode(n *node) {
	if !n.underWay() {
		return
	}
	seen := r.observe(n)
	next, changed := power.Advance(n.status, seen, &r.Power.Timeouts)
	if changed {
		r.setStatus(n, next)
		return
	}
	r.drive(n, seen)
}

// underWay reports whether a node is between Awake and Asleep. No simulated machine fails or is
// switched on by hand, so only the planner moves a node out of those two.
func (n *node) underWay() bool {
	return n.status.State != apis.Awake && n.status.State != apis.Asleep
}

// observe returns what a controller could know of a node.
func (r *run) observe(n *node) *power.Observation {
	return &power.Observation{
		Now:          r.clock.Now(),
		Node:         n.object,
		Heard:        epoch.Add(n.hardware.lastHeartbeat(r.now)),
		Watched:      epoch,
		Occupied:     len(n.pods) > 0,
		Accepted:     n.answers.accepted,
		ConfirmedOff: n.answers.off,
	}
}

// drive stands in for a driver that answers at once and never fails.
func (r *run) drive(n *node, seen *power.Observation) {
	phase := n.hardware.phase
	switch {
	case phase == running && n.status.RequestsStop(n.object.Status.NodeInfo.BootID, seen.Now):
		r.shutDown(n)
		n.answers.accepted = true
	case phase == off && n.status.RequestsWake(seen.Now):
		r.switchOn(n)
		n.answers.accepted = true
	case phase == off && n.status.State == apis.Stopping && seen.Silent(&r.Power.Timeouts):
		n.answers.off = true
		r.noteChange()
	}
}

// setStatus stores a node's status with the taint that goes with it, and shows it to the planner.
func (r *run) setStatus(n *node, status apis.PowerStatus) {
	if status.State != n.status.State {
		n.answers = driverAnswers{}
	}
	n.status = status
	r.setObject(n, apis.WithPowerStatus(n.object, status))
	n.view.SetStatus(status, r.clock.Now())
	if status.State == apis.Awake {
		r.retry = true
	}
}
