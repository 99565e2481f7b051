package power

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file is a node's way back to Awake, whether it was woken, switched on by hand or never went down.

func whileWaking(s apis.PowerStatus, o *Observation, t *apis.Timeouts) apis.PowerStatus {
	if o.cannotWake(t) {
		return enter(backOff(s, o.Now), apis.Failed, o.Now, fmt.Sprintf("it could not be woken: %v", o.DriverError))
	}
	if o.Now.Sub(s.Since) > t.Wake.Duration {
		s = suspectFromFailedWake(s, o, t)
		return enter(backOff(s, o.Now), apis.Failed, o.Now, "it was not Ready within power.timeouts.wake")
	}
	return s
}

// isRunning reports whether the node is up, and no shutdown can still be under way. One may complete
// after its time-out, so only a new boot, or a sign of life well after the request expired, proves that.
func isRunning(s apis.PowerStatus, o *Observation, t *apis.Timeouts) bool {
	if !apis.IsReady(o.Node) {
		return false
	}
	outlivedRequest := !o.Silent(t) && o.Heard.Sub(s.StopExpires) > t.Grace.Duration
	return o.rebootedSince(s) || outlivedRequest
}

// isStarting reports whether a node that is Ready cannot take pods yet. If it counted as Awake, a
// pod would not fit it, and another node would be woken in its place.
//
// The wait is bounded, because what it waits for may need a pod that our own taint keeps away.
// Devices are awaited for longer than that, by followDevices.
func isStarting(s apis.PowerStatus, o *Observation) bool {
	const settlingTime, taintPatience = time.Minute, 5 * time.Minute
	ready, _ := apis.ReadySince(o.Node)
	if inFuture(ready, o.Now) {
		return false
	}
	up := o.Now.Sub(ready)
	if up < taintPatience && slices.ContainsFunc(o.Node.Spec.Taints, s.IsStartupTaint) {
		return true
	}
	if up >= settlingTime {
		return false
	}
	for name, had := range s.Allocatable {
		if has := o.Node.Status.Allocatable[name]; has.IsZero() && !had.IsZero() {
			return true
		}
	}
	return slices.ContainsFunc(apis.WithSleepTaint(o.Node.Spec.Taints, false), apis.EndsWithSleep)
}

// comeBack returns a node that is running to Awake. How it came back decides for how long it is
// left alone, and whether its drivers are proven.
func comeBack(s apis.PowerStatus, o *Observation, t *apis.Timeouts) apis.PowerStatus {
	s = suspectFromSameBoot(s, o, t)
	switch {
	case s.State == apis.Waking && !s.Proven && s.Error != "":
		return enter(backOff(s, o.Now), apis.Awake, o.Now, "it came back although its power-on failed, so its trial proves nothing")
	case s.State == apis.Waking:
		return enter(afterWake(s, o), apis.Awake, o.Now, s.Reason)
	case s.State == apis.Failed:
		// Someone may have pressed its button, so its next sleep is a trial again.
		s.Proven = false
		return enter(backOff(s, o.Now), apis.Awake, o.Now, "it came back after a failed wake")
	case o.rebootedSince(s):
		return enter(leaveAlone(s, o.Now, handsOff), apis.Awake, o.Now, "someone switched it on")
	case o.DriverError != nil:
		return enter(backOff(s, o.Now), apis.Awake, o.Now, fmt.Sprintf("it could not be stopped: %v", o.DriverError))
	case s.Withdrawn && s.Accepted.IsZero():
		return enter(leaveAlone(s, o.Now, ChurnBackOff), apis.Awake, o.Now, s.Reason)
	}
	return enter(backOff(s, o.Now), apis.Awake, o.Now, "it still runs after its stop request expired")
}

// afterWake ends the back-off, and credits the drivers if they took the node through a whole cycle.
func afterWake(s apis.PowerStatus, o *Observation) apis.PowerStatus {
	s.Failures = 0
	s.RetryAfter = time.Time{}
	s.Error = ""
	if s.Unexpected || !o.rebootedSince(s) {
		return s
	}
	// The boot time moves half-way to each new measurement: 100 s and then 60 s give 81 s, rounded up.
	took := min(o.Now.Sub(s.Since), time.Hour-time.Second).Seconds()
	before := cmp.Or(s.BootSeconds, took)
	s.BootSeconds = float64(int((before+took)/2 + 1))
	// After an edit of its drivers while it was down, the cycle was not theirs alone.
	if d := o.drivers(); d == nil || d.Digest() == s.Drivers {
		s.Proven = s.Suspect == ""
	}
	return s
}
