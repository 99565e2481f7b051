package power

import (
	"fmt"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file is the state Stopping: how a stop request ends in Asleep, Failed or Awake. Package
// internal/power/switching makes the calls, and its comment gives a smart plug's whole sequence.

// whileStopping follows a node that has been asked to stop, and has not been seen back.
func whileStopping(s apis.PowerStatus, o *Observation, t *apis.Timeouts) apis.PowerStatus {
	// 1. No shutdown is under way after a refusal, so there is nothing to wait for.
	if o.Declined {
		return enter(leaveAlone(s, o.Now, ChurnBackOff), apis.Awake, o.Now, fmt.Sprintf("it stays on for now: %v", o.DriverError))
	}
	if o.Refused {
		return enter(backOff(s, o.Now), apis.Awake, o.Now, fmt.Sprintf("it could not be stopped: %v", o.DriverError))
	}

	// 2. It is Asleep once it is both silent and off.
	if o.Silent(t) && isOff(s, o, t) {
		return enter(s, apis.Asleep, o.Now, s.Reason)
	}

	// 3. It is Failed if it stays silent and cannot be made, or shown to be, off.
	s = suspectFromUnansweredCut(s, o, t)
	if isOverdue(s, o, t) {
		return enter(backOff(s, o.Now), apis.Failed, o.Now, whyNotOff(s, o))
	}

	// 4. A late blocker withdraws the request. The node stays Stopping, as its shutdown may have begun.
	if o.Occupied && o.Now.Before(s.StopExpires) {
		s.StopExpires = o.Now
		s.Withdrawn = true
		s.Reason = "it is needed after all, so the stop request is withdrawn"
	}
	return s
}

// isOff reports whether a silent node's stop is done. Where its driver cannot be asked, time must tell.
func isOff(s apis.PowerStatus, o *Observation, t *apis.Timeouts) bool {
	if o.ConfirmedOff {
		return true
	}
	if o.OnPlug || o.StillOn {
		return false // on a plug only the cut completes a stop, however long the node has been halted
	}
	return o.Now.Sub(s.StopExpires) > t.Grace.Duration
}

// isOverdue reports whether a silent node has had all the time that it could need to be off.
func isOverdue(s apis.PowerStatus, o *Observation, t *apis.Timeouts) bool {
	if o.OnPlug {
		if !s.Cut.IsZero() {
			return false // it only waits out its few seconds without power
		}
		// Any later, and someone may be at work on the machine, which a cut would hit.
		tooLateToCut := o.SilentFor() > silenceBeforeCut(t)+t.Wake.Duration
		return tooLateToCut || s.Suspect != ""
	}
	waited := min(o.SilentFor(), o.Now.Sub(s.StopExpires))
	return waited > t.Silence.Duration+t.Grace.Duration+t.Wake.Duration
}

// whyNotOff tells the owner of an overdue node what went wrong.
func whyNotOff(s apis.PowerStatus, o *Observation) string {
	switch {
	case !o.OnPlug:
		return "it has gone silent, but its driver says that it is still on; see its console"
	case s.Accepted.IsZero():
		return "it has gone silent with no sign that its shutdown began, so its plug was not cut; see its console, and restart it by hand"
	}
	return "it has halted, but its plug could not be cut, so it cannot be woken; restart it by hand"
}

// BeforeSending returns the status that must be stored before a webhook, a plug or a management
// controller is told to switch off. If the call then ends this process, the next leader knows of it.
func BeforeSending(s apis.PowerStatus, o *Observation) apis.PowerStatus {
	s.Sent = o.Now
	return followCut(s, o.drivers())
}

// noteStopCalls stores when the shutdown began, and when the plug was cut.
func noteStopCalls(s apis.PowerStatus, o *Observation) apis.PowerStatus {
	if o.Unsent {
		s.Sent = time.Time{}
	}
	if o.Accepted && s.Accepted.IsZero() {
		s.Accepted = o.Now
	}
	if s.Cut.IsZero() && !o.Cut.IsZero() {
		s.Cut = o.Cut
		// A cut that is only inferred from Sent was an earlier leader's, under the drivers noted then.
		if s.Sent.IsZero() || o.Cut.After(s.Sent) {
			s = followCut(s, o.drivers())
		}
	}
	return s
}
