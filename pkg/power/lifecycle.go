package power

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	longestBackOff = 24 * time.Hour
	// handsOff is how long a node that someone else switched on is left on.
	handsOff = 12 * time.Hour
	// maxWakeErrors in a row fail a wake, so that another node is tried without waiting it out.
	maxWakeErrors = 3
)

// An Observation is what is known of a node from outside its PowerStatus.
type Observation struct {
	Now  time.Time
	Node *v1.Node
	// Heard is when its Lease was last seen to change. A node that is off looks Ready for
	// most of a minute, so the Lease is the sign of life.
	Heard time.Time
	// Watched is when we began to listen. Heard is zero if nothing has been heard since.
	Watched time.Time
	// Occupied says that it holds a pod other than its DaemonSet and static ones, or must
	// for another reason not be stopped after all.
	Occupied bool
	// ConfirmedOff is the driver's word that a stop is done. OnPlug says that nothing else will
	// do: a halted machine starts again only when its power has been cut.
	ConfirmedOff, OnPlug bool
	// WakeErrors counts the driver's failures in a row to switch it on, and DriverError is the last of any kind.
	WakeErrors  int
	DriverError error
}

// Silent reports whether the node has given no sign of life for a while.
func (o *Observation) Silent(t *apis.Timeouts) bool { return o.SilentFor() >= t.Silence.Duration }

// SilentFor returns for how long it is known to have given none.
func (o *Observation) SilentFor() time.Duration { return min(o.Now.Sub(o.Heard), o.Now.Sub(o.Watched)) }

// MayCut reports whether a shutdown must have ended. It also wants the control plane's word
// that the node is gone, lest it be only we who are deaf.
func (o *Observation) MayCut(t *apis.Timeouts) bool {
	return o.SilentFor() >= t.Silence.Duration+t.Grace.Duration && !apis.IsReady(o.Node)
}

// Begin returns the status that an action puts a node in.
func Begin(a Action, s apis.PowerStatus, now time.Time, t *apis.Timeouts) apis.PowerStatus {
	switch a.Verb {
	case Drain:
		return enter(s, apis.Draining, now, a.Reason)
	case Stop:
		s.BootID, s.StopExpires, s.Allocatable = a.Node.Object.Status.NodeInfo.BootID, now.Add(t.Stop.Duration), a.Node.Object.Status.Allocatable
		return enter(s, apis.Stopping, now, a.Reason)
	case Wake:
		return enter(s, apis.Waking, now, a.Reason)
	case Abort:
		return enter(backOff(s, now), apis.Awake, now, a.Reason)
	case Release:
		return enter(s, apis.Awake, now, a.Reason)
	}
	return s
}

// Advance returns the status that follows from what has happened to a node, and whether it
// differs. When in doubt, the taint stays and the node is not counted on.
func Advance(s apis.PowerStatus, o *Observation, t *apis.Timeouts) (apis.PowerStatus, bool) {
	switch s.State {
	case apis.Awake:
		return s, apis.HasSleepTaint(o.Node) // left over: writing the status clears it
	case apis.Draining:
		if !apis.HasSleepTaint(o.Node) {
			return enter(backOff(s, o.Now), apis.Awake, o.Now, "someone removed the taint"), true
		}
		return s, false
	}
	if isBack(s, o, t) {
		return comeBack(s, o), true
	}
	late := o.Now.Sub(s.StopExpires) > t.Grace.Duration
	switch {
	case s.State == apis.Stopping && o.Silent(t) && (o.ConfirmedOff || late && !o.OnPlug):
		return enter(s, apis.Asleep, o.Now, s.Reason), true
	case s.State == apis.Stopping && min(o.SilentFor(), o.Now.Sub(s.StopExpires)) > t.Silence.Duration+t.Grace.Duration+t.Wake.Duration:
		return enter(backOff(s, o.Now), apis.Failed, o.Now, "it has halted, but its plug could not be cut, so it cannot be woken"), true
	case s.State == apis.Stopping && o.Occupied && o.Now.Before(s.StopExpires):
		s.StopExpires, s.Reason = o.Now, "it is needed after all, so the stop request is withdrawn"
		return s, true
	case s.State == apis.Waking && o.WakeErrors >= maxWakeErrors:
		return enter(backOff(s, o.Now), apis.Failed, o.Now, fmt.Sprintf("it could not be woken: %v", o.DriverError)), true
	case s.State == apis.Waking && o.Now.Sub(s.Since) > t.Wake.Duration:
		return enter(backOff(s, o.Now), apis.Failed, o.Now, "it was not Ready within power.timeouts.wake"), true
	case s.State == apis.Failed && o.Now.Sub(s.RetryAfter) > t.Wake.Duration:
		return backOff(s, o.Now), true // this retry has failed too
	}
	return s, !apis.HasSleepTaint(o.Node)
}

// isBack reports whether no shutdown can still be under way. One may complete after its
// time-out, so only a new boot, or a sign of life well after the request expired, proves that.
func isBack(s apis.PowerStatus, o *Observation, t *apis.Timeouts) bool {
	rebooted := o.Node.Status.NodeInfo.BootID != s.BootID
	if !apis.IsReady(o.Node) || !rebooted && (o.Silent(t) || o.Heard.Sub(s.StopExpires) <= t.Grace.Duration) {
		return false
	}
	// Devices register after Ready, but some only by a DaemonSet pod that our taint would
	// keep away, so they are not awaited for long.
	const devicePatience = time.Minute
	ready, _ := apis.ReadySince(o.Node)
	// The taints of its absence go some seconds after Ready. Until then no pod fits it, and
	// another node would be woken in its place.
	if o.Now.Sub(ready) < devicePatience && slices.ContainsFunc(apis.WithSleepTaint(o.Node.Spec.Taints, false), apis.EndsWithSleep) {
		return false
	}
	for name, had := range s.Allocatable {
		if has := o.Node.Status.Allocatable[name]; has.IsZero() && !had.IsZero() && o.Now.Sub(ready) < devicePatience {
			return false
		}
	}
	return true
}

func comeBack(s apis.PowerStatus, o *Observation) apis.PowerStatus {
	rebooted := o.Node.Status.NodeInfo.BootID != s.BootID
	switch {
	case s.State == apis.Waking:
		took := o.Now.Sub(s.Since).Seconds()
		s.BootSeconds = float64(int((cmp.Or(s.BootSeconds, took)+took)/2 + 1))
		s.Proven, s.Failures, s.RetryAfter = s.Proven || rebooted, 0, time.Time{}
		return enter(s, apis.Awake, o.Now, s.Reason)
	case s.State == apis.Failed:
		// Someone may have pressed its button, so its next sleep is a trial again.
		s.Proven = false
		return enter(backOff(s, o.Now), apis.Awake, o.Now, "it came back after a failed wake")
	case rebooted:
		s.RetryAfter = o.Now.Add(handsOff)
		return enter(s, apis.Awake, o.Now, "someone switched it on")
	case o.DriverError != nil:
		return enter(backOff(s, o.Now), apis.Awake, o.Now, fmt.Sprintf("it could not be stopped: %v", o.DriverError))
	}
	return enter(backOff(s, o.Now), apis.Awake, o.Now, "it still runs after its stop request expired")
}

func enter(s apis.PowerStatus, state apis.PowerState, now time.Time, reason string) apis.PowerStatus {
	s.State, s.Since, s.Reason = state, now, apis.EventNote(reason)
	if state == apis.Awake {
		s.BootID, s.StopExpires, s.Allocatable = "", time.Time{}, nil
	}
	return s
}

func backOff(s apis.PowerStatus, now time.Time) apis.PowerStatus {
	s.RetryAfter = now.Add(min(FirstBackOff<<min(max(s.Failures, 0), 10), longestBackOff))
	s.Failures++
	return s
}
