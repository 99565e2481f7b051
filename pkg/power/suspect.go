package power

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file notices drivers that switch the wrong machine, as when two plugs are swapped. A webhook
// or a plug cannot be asked which machine it switches, so that shows only in what happens next. An
// IPMI controller may not say either, and counts as a webhook here.

// suspect marks a node's drivers, so that they stop nothing more until they are edited. It also
// starts the power-on calls, until UndoUntil, that bring the other machine back.
func suspect(s apis.PowerStatus, o *Observation, t *apis.Timeouts, why string) apis.PowerStatus {
	if s.Suspect == "" {
		s.Suspect = why
		s.Proven = false
		s.UndoUntil = o.Now.Add(t.Wake.Duration)
	}
	return s
}

// calledWebhook reports whether a webhook may have switched some machine off in this cycle.
func calledWebhook(s apis.PowerStatus, o *Observation) bool {
	if d := o.drivers(); d != nil && d.PowerOff.Redfish != nil {
		return false // its call is noted too, but it has made sure of the machine
	}
	return !s.Sent.IsZero() && !o.OnPlug
}

// calledPlug reports whether a plug was cut in this cycle, or may have been.
func calledPlug(s apis.PowerStatus, o *Observation) bool {
	cutWasSent := o.OnPlug && !s.Sent.IsZero()
	return cutWasSent || !s.Cut.IsZero()
}

// suspectFromSameBoot judges a node that turns out never to have gone down. It may have counted
// as Asleep meanwhile, if its network failed.
func suspectFromSameBoot(s apis.PowerStatus, o *Observation, t *apis.Timeouts) apis.PowerStatus {
	switch {
	case s.Unexpected || o.rebootedSince(s):
	case calledPlug(s, o):
		return suspect(s, o, t, "its plug was cut, and it kept running")
	case !calledWebhook(s, o):
	case !s.Accepted.IsZero():
		return suspect(s, o, t, "its driver accepted a shutdown, and it kept running")
	case !s.Proven:
		return suspect(s, o, t, "its driver's first shutdown had no clear answer, and it kept running")
	}
	return s
}

// suspectFromUnansweredCut ends the tries to cut a plug that has never been shown to be the node's.
// They may have cut another machine's, which is then without power until the undo.
func suspectFromUnansweredCut(s apis.PowerStatus, o *Observation, t *apis.Timeouts) apis.PowerStatus {
	unanswered := calledPlug(s, o) && s.Cut.IsZero()
	triedLongEnough := o.Now.Sub(s.Sent) > t.Silence.Duration+t.Grace.Duration
	if s.Proven || !unanswered || !triedLongEnough {
		return s
	}
	return suspect(s, o, t, "its plug's first cut had no clear answer")
}

// suspectFromFailedWake judges a node that has not come back in time.
func suspectFromFailedWake(s apis.PowerStatus, o *Observation, t *apis.Timeouts) apis.PowerStatus {
	if s.Cut.IsZero() || !o.Accepted {
		return s
	}
	return suspect(s, o, t, "its plug was switched off and on, and it did not start (is its firmware set to power on when power returns?)")
}

// suspectFromBystander judges a node when another has gone down in its stead.
func suspectFromBystander(s apis.PowerStatus, o *Observation, t *apis.Timeouts) apis.PowerStatus {
	switch {
	case o.Bystander == nil || s.Suspect != "":
		return s
	case calledPlug(s, o):
		return suspect(s, o, t, "node "+o.Bystander.Name+" went down when its plug was cut")
	case s.State != apis.Stopping || !calledWebhook(s, o):
		return s
	case s.Accepted.IsZero() && s.Proven:
		return s // a call that failed, to drivers that have worked, is the less likely cause
	case !o.Heard.After(notReadySince(o.Bystander)):
		return s // both went down, so the webhook did reach this one
	}
	s = suspect(s, o, t, "node "+o.Bystander.Name+" went down in its stead")
	if o.Now.Before(s.StopExpires) {
		s.StopExpires = o.Now
	}
	return s
}

// BystanderOf returns one of the nodes that went down just after a node with this status was
// switched off, or nil. awake holds the nodes that we have not stopped.
func BystanderOf(s apis.PowerStatus, awake []*v1.Node, t *apis.Timeouts) *v1.Node {
	// The control plane takes about as long as we do to call a node silent.
	noticed := t.Silence.Duration + min(t.Grace.Duration, time.Minute)
	var until time.Time
	switch {
	case !s.Cut.IsZero():
		until = s.Cut.Add(noticed)
	case s.State == apis.Stopping && !s.Sent.IsZero():
		until = slices.MaxFunc([]time.Time{s.Sent.Add(noticed), s.StopExpires.Add(t.Grace.Duration)}, time.Time.Compare)
	default:
		return nil
	}
	from := cmp.Or(s.Sent, s.Cut)
	for _, node := range awake {
		// A node that is joining, or that its owner has cordoned, is NotReady for reasons of its own.
		if node.Spec.Unschedulable || node.CreationTimestamp.After(from) {
			continue
		}
		if down := notReadySince(node); down.After(from) && down.Before(until) {
			return node
		}
	}
	return nil
}

// notReadySince returns when a node stopped being Ready, or the zero time.
func notReadySince(node *v1.Node) time.Time {
	for _, c := range node.Status.Conditions {
		if c.Type == v1.NodeReady && c.Status != v1.ConditionTrue {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}
