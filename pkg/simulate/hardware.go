package simulate

import (
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/power"
)

// nodeMonitorGrace is how long Kubernetes leaves a silent node Ready, by default.
const nodeMonitorGrace = 50 * time.Second

// A phase is what a machine is really doing.
type phase int

const (
	running phase = iota
	shuttingDown
	off
	booting
)

// hardware is the machine behind a node. It decides what the node draws. The controller
// cannot see it, and follows some way behind by the node's Lease, boot ID and readiness.
type hardware struct {
	phase    phase
	bootTime time.Duration
	// boots counts those that it has completed, and serves as the boot ID.
	boots int
	// haltedAt is when its last shutdown ended.
	haltedAt time.Duration
}

// lastHeartbeat returns when the kubelet last renewed its Lease. It does so to the very end
// of a shutdown, which is the slowest case for the controller.
func (h *hardware) lastHeartbeat(now time.Duration) time.Duration {
	if h.phase == off || h.phase == booting {
		return h.haltedAt
	}
	return now
}

// shutDown begins the shutdown of a running machine.
func (r *run) shutDown(n *node) {
	r.emit(Stop, n, nil)
	r.setPhase(n, shuttingDown)
	r.after(power.ShutdownTime, func() { r.halt(n) })
}

// halt ends a shutdown, and so begins the node's silence.
func (r *run) halt(n *node) {
	r.setPhase(n, off)
	n.hardware.haltedAt = r.now
	r.after(r.Power.Timeouts.Silence.Duration, func() { r.power.planBy(r.now) })

	boots := n.hardware.boots
	r.after(nodeMonitorGrace, func() {
		if n.hardware.boots == boots {
			r.reportReady(n, v1.ConditionUnknown)
		}
	})
}

// switchOn begins the boot of a machine that is off.
func (r *run) switchOn(n *node) {
	r.tally.wakes++
	r.emit(Wake, n, nil)
	r.setPhase(n, booting)
	r.after(n.hardware.bootTime, func() {
		r.setPhase(n, running)
		n.hardware.boots++
		r.reportReady(n, v1.ConditionTrue)
	})
}

// setPhase changes what a machine is doing, having metered it up to now.
func (r *run) setPhase(n *node, next phase) {
	r.meter.charge(n, r.now)
	n.hardware.phase = next
}

// reportReady updates the Node's Ready condition and boot ID.
func (r *run) reportReady(n *node, ready v1.ConditionStatus) {
	object := *n.object
	setNodeStatus(&object, ready, n.hardware.boots, r.clock.Now())
	r.setObject(n, &object)
}

func setNodeStatus(object *v1.Node, ready v1.ConditionStatus, boots int, now time.Time) {
	object.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: ready, LastTransitionTime: metav1.NewTime(now)}}
	object.Status.NodeInfo.BootID = strconv.Itoa(boots)
}

// after calls do once a delay has passed. The delay is rounded to the millisecond, as the event log is.
func (r *run) after(delay time.Duration, do func()) {
	r.agenda.add(r.now+delay.Round(time.Millisecond), func() error {
		do()
		return nil
	})
}
