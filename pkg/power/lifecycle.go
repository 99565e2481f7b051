package power

import (
	"fmt"
	"reflect"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file is the state machine of one node; the package's comment has its table. Each function
// takes a status s and returns the next, from an Observation o and the power.timeouts t.

const (
	longestBackOff = 24 * time.Hour
	// handsOff is how long a node that someone else switched on is left on.
	handsOff = 12 * time.Hour
)

// Begin returns the status that an action puts a node in.
func Begin(a Action, s apis.PowerStatus, now time.Time, t *apis.Timeouts) apis.PowerStatus {
	switch a.Verb {
	case Drain:
		return enter(s, apis.Draining, now, a.Reason)
	case Stop:
		s = noteBeforeStop(s, a.Node.Object)
		s.StopExpires = now.Add(t.Stop.Duration)
		s.Error = "" // its drivers have just passed their check
		return enter(s, apis.Stopping, now, a.Reason)
	case Wake:
		return enter(s, apis.Waking, now, a.Reason)
	case Abort:
		if a.Churn {
			return enter(leaveAlone(s, now, ChurnBackOff), apis.Awake, now, a.Reason)
		}
		return enter(backOff(s, now), apis.Awake, now, a.Reason)
	case Release:
		return enter(s, apis.Awake, now, a.Reason)
	case Retry:
		s.RetryAfter = now
	}
	return s
}

// noteBeforeStop notes a node's boot ID, allocatable and taints, by which its return will be judged.
func noteBeforeStop(s apis.PowerStatus, node *v1.Node) apis.PowerStatus {
	s.BootID = node.Status.NodeInfo.BootID
	s.Allocatable = s.Devices.RestoredTo(node.Status.Allocatable)
	s.OwnTaints = nil
	for _, taint := range node.Spec.Taints {
		if !apis.EndsWithSleep(taint) {
			s.OwnTaints = append(s.OwnTaints, taint.Key)
		}
	}
	return s
}

// Advance returns the status that follows from what has happened to a node, and whether the Node
// must be written. When in doubt, the taint stays and the node is not counted on.
func Advance(before apis.PowerStatus, o *Observation, t *apis.Timeouts) (apis.PowerStatus, bool) {
	s := repair(before, o, t)
	s = noteCalls(s, o)
	s = suspectFromBystander(s, o, t)
	s = transition(s, o, t)
	s = followDevices(before, s, o)
	wronglyMarked := !apis.IsMarkedFor(o.Node, s.State)
	return s, wronglyMarked || !reflect.DeepEqual(s, before)
}

// noteCalls stores what a new leader, or the user, must know of the driver's calls.
func noteCalls(s apis.PowerStatus, o *Observation) apis.PowerStatus {
	if s.State == apis.Stopping {
		s = noteStopCalls(s, o)
	}
	if o.DriverError != nil && !o.Declined {
		s.Error = apis.EventNote(o.DriverError.Error())
	} else if o.Accepted || o.ConfirmedOff || o.Checked {
		s.Error = ""
	}
	return s
}

// transition changes the state if the machine has done what it waited for, or has run out of time.
func transition(s apis.PowerStatus, o *Observation, t *apis.Timeouts) apis.PowerStatus {
	if s.State.IsDown() && isRunning(s, o, t) {
		if isStarting(s, o) {
			return s
		}
		return comeBack(s, o, t)
	}
	switch s.State {
	case apis.Draining:
		return whileDraining(s, o)
	case apis.Stopping:
		return whileStopping(s, o, t)
	case apis.Waking:
		return whileWaking(s, o, t)
	case apis.Failed:
		if o.Now.Sub(s.RetryAfter) > t.Wake.Duration {
			return backOff(s, o.Now) // this retry has failed too
		}
	}
	return s
}

func whileDraining(s apis.PowerStatus, o *Observation) apis.PowerStatus {
	switch {
	case !apis.HasSleepTaint(o.Node):
		return enter(leaveAlone(s, o.Now, FirstBackOff), apis.Awake, o.Now, "someone removed the taint")
	case o.Refused:
		return enter(backOff(s, o.Now), apis.Awake, o.Now, fmt.Sprintf("it stays on, as its drivers failed their check: %v", o.DriverError))
	}
	return s
}

// enter returns the status in a new state.
func enter(s apis.PowerStatus, state apis.PowerState, now time.Time, reason string) apis.PowerStatus {
	s.State = state
	s.Since = now
	s.Reason = apis.EventNote(reason)
	if state != apis.Awake {
		return s
	}
	// Only what outlasts a cycle is kept.
	return apis.PowerStatus{
		State: s.State, Since: s.Since, Reason: s.Reason, Failures: s.Failures, RetryAfter: s.RetryAfter, Error: s.Error,
		Proven: s.Proven, BootSeconds: s.BootSeconds, Drivers: s.Drivers, Suspect: s.Suspect, UndoUntil: s.UndoUntil,
		Devices: s.Devices, DevicesDue: s.DevicesDue, DevicesOverdue: s.DevicesOverdue,
		DevicesAwaited: s.DevicesAwaited, DevicesFailed: s.DevicesFailed,
	}
}

// backOff counts a fault, and leaves the node alone for twice as long as after the one before: 10
// minutes, 20, 40 and so on, up to a day.
func backOff(s apis.PowerStatus, now time.Time) apis.PowerStatus {
	wait := min(FirstBackOff<<min(max(s.Failures, 0), 10), longestBackOff)
	s.Failures++
	return leaveAlone(s, now, wait)
}

// leaveAlone backs a node off for a fixed time, and counts no fault.
func leaveAlone(s apis.PowerStatus, now time.Time, wait time.Duration) apis.PowerStatus {
	s.RetryAfter = now.Add(wait)
	return s
}
