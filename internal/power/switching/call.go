package switching

import (
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// A Call names a method of driver.Driver.
type Call string

// The calls.
const (
	None     Call = ""
	Check    Call = "Check"
	Shutdown Call = "Shutdown"
	Cut      Call = "Cut"
	State    Call = "State"
	On       Call = "On"
)

// A Situation is all that the choice of a call depends on: what is stored on the Node, what has been
// seen of the machine, and what this process's own calls have come to.
type Situation struct {
	Status   apis.PowerStatus
	Seen     *power.Observation
	Progress Progress
	Timeouts *apis.Timeouts
	// ByAgent says that the node's own agent shuts it down.
	ByAgent bool
	// PodRuns says that a workload pod has started there. One that was bound after the node halted has not.
	PodRuns bool
}

// NextCall returns the call that is due, or None.
func NextCall(s Situation) Call {
	now := s.Seen.Now
	switch {
	case s.Progress.InFlight || now.Before(s.Progress.NotBefore):
		return None
	case s.Status.RequestsWake(now):
		return On
	case s.Status.Suspect != "" && now.Before(s.Status.UndoUntil):
		return On // these drivers may have switched some other machine off
	case s.Status.State == apis.Draining:
		return Check
	case s.Status.State != apis.Stopping:
		return None
	case !s.Seen.Silent(s.Timeouts):
		return whileRunning(s)
	case s.Seen.OnPlug:
		return whileHaltedOnPlug(s)
	case !s.Progress.Off:
		return State
	}
	return None
}

// whileRunning chooses for a Stopping node whose Lease is not yet silent. It asks for the shutdown
// until that is taken up or refused.
func whileRunning(s Situation) Call {
	if s.ByAgent {
		return None // the agent reads the request off the Node
	}
	askedByUs := s.Progress.ShutdownAccepted || s.Progress.MaybePressed
	askedEarlier := !s.Status.Accepted.IsZero() || sentByAnother(s.Status, s.Progress)
	if askedByUs || askedEarlier || s.Progress.Refused {
		return None
	}
	if !s.Status.RequestsStop(s.Seen.Node.Status.NodeInfo.BootID, s.Seen.Now) {
		return None // the request has expired, was withdrawn, or is for another boot
	}
	return Shutdown
}

// whileHaltedOnPlug chooses for a Stopping node that is silent and on a plug: it cuts the power once
// the shutdown must have ended. Silence alone is never enough, since a network fault or a kubelet's
// crash would also bring it.
func whileHaltedOnPlug(s Situation) Call {
	alreadyCut := !s.Status.Cut.IsZero() || !s.Progress.Cut.IsZero() || sentByAnother(s.Status, s.Progress)
	if alreadyCut {
		return None
	}
	if s.Status.Suspect != "" {
		return None // the plug may be another machine's
	}

	// The agent must have said that it was shutting this very boot down.
	shutdownBegan := !s.Status.Accepted.IsZero() && s.Status.BootID == s.Seen.Node.Status.NodeInfo.BootID
	// Time is counted both from then and from the last sign of life, since either may be the later.
	hadTime := s.Seen.Now.Sub(s.Status.Accepted) >= s.Timeouts.Stop.Duration+s.Timeouts.Grace.Duration
	goneLongEnough := s.Seen.MayCut(s.Timeouts)
	if shutdownBegan && hadTime && goneLongEnough && !s.PodRuns {
		return Cut
	}
	return None
}

// sentByAnother reports whether an earlier leader has told the node's driver to switch off. That call is
// taken as made and is not repeated, since it may be what ended that leader, or a press of the power button.
func sentByAnother(status apis.PowerStatus, p Progress) bool {
	return !status.Sent.IsZero() && !p.Announced
}
