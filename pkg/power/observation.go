package power

import (
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// An Observation is what is known of a node from outside its PowerStatus. The fields about calls
// cover those made in its present state.
type Observation struct {
	Now  time.Time
	Node *v1.Node
	// Config, if set, has its drivers and the startup taints.
	Config *apis.Power
	// Recorded says that the controller's own record lists it as stopped, and not seen back.
	Recorded bool

	// Heard is when its Lease was last seen to change. A node that is off looks Ready for
	// most of a minute, so the Lease is the sign of life.
	Heard time.Time
	// Watched is when we began to listen. Heard is zero if nothing has been heard since.
	Watched time.Time
	// Occupied says that it holds a pod other than its DaemonSet and static ones, or must
	// for another reason not be stopped after all.
	Occupied bool
	// Bystander is another node that was not meant to go down, and has since this one was switched.
	Bystander *v1.Node

	// Accepted says that the driver or the agent has taken up the shutdown or the power-on.
	Accepted bool
	// Refused says that nothing was switched and nothing will be; DriverError says why.
	// Declined adds that this is no fault, as when a package upgrade runs.
	Refused, Declined bool
	// Checked says that the drivers have passed their check.
	Checked bool
	// Unsent says that every call to switch it off has been refused.
	Unsent bool
	// ConfirmedOff is the driver's word that a stop is done, and StillOn its word that it is not.
	ConfirmedOff, StillOn bool
	// OnPlug says that only a cut completes a stop: a halted machine starts again when power returns.
	OnPlug bool
	// Cut is when its plug was switched off.
	Cut time.Time

	// DriverError is the last call's, and FailingSince the time of the first of those in a row.
	DriverError  error
	FailingSince time.Time
	// Denied says that the driver's credentials were turned down, which no wait mends.
	Denied bool
	// WakeErrors counts the failed power-ons in a row, for a caller that does not set FailingSince.
	WakeErrors int
}

// Silent reports whether the node has given no sign of life for a while.
func (o *Observation) Silent(t *apis.Timeouts) bool { return o.SilentFor() >= t.Silence.Duration }

// SilentFor returns for how long the node is known to have given no sign of life. Time in which we
// were not listening does not count, so a new leader starts from 0.
func (o *Observation) SilentFor() time.Duration { return min(o.Now.Sub(o.Heard), o.Now.Sub(o.Watched)) }

// MayCut reports whether a node has been gone for so long that even a slow shutdown must have ended.
// The control plane must also call it NotReady, in case only we have stopped hearing its Lease.
//
// This alone allows no cut. Silence does not show that a shutdown began: that takes PowerStatus.Accepted.
func (o *Observation) MayCut(t *apis.Timeouts) bool {
	return o.SilentFor() >= silenceBeforeCut(t) && !apis.IsReady(o.Node)
}

// silenceBeforeCut is how long a node must be silent before its plug is cut. The kubelet stops early
// in a shutdown, so the rest gets as long again as a whole request has. By default that is
// 40 s + 5 min + 2 min = 7 min 40 s.
func silenceBeforeCut(t *apis.Timeouts) time.Duration {
	return t.Silence.Duration + t.Stop.Duration + t.Grace.Duration
}

// FailingFor returns for how long every call has failed.
func (o *Observation) FailingFor() time.Duration {
	if o.FailingSince.IsZero() {
		return 0
	}
	return o.Now.Sub(o.FailingSince)
}

// cannotWake reports whether the driver has failed for longer than a controller takes to restart.
func (o *Observation) cannotWake(t *apis.Timeouts) bool {
	const maxWakeErrors = 3
	switch {
	case o.Denied:
		return true
	case o.FailingSince.IsZero():
		return o.WakeErrors >= maxWakeErrors
	}
	return o.FailingFor() > t.Silence.Duration+t.Grace.Duration
}

func (o *Observation) rebootedSince(s apis.PowerStatus) bool {
	return o.Node.Status.NodeInfo.BootID != s.BootID
}

// drivers returns nil if they are not known.
func (o *Observation) drivers() *apis.NodeDrivers {
	if o.Config == nil {
		return nil
	}
	return o.Config.DriversOf(o.Node.Name)
}
