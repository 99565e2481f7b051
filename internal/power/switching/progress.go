package switching

import (
	"errors"
	"time"

	"github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	// soonest is the least time between two calls about one node. After each failure in a row it
	// doubles, up to repeat: 3 s, 6, 12, 24 and then 30.
	soonest = 3 * time.Second
	// repeat spaces out the checks and power-ons that succeed.
	repeat = 30 * time.Second
	// afterDenial is the pause after a 401 or 403, since a controller may lock the account. New credentials end it.
	afterDenial = 5 * time.Minute
)

// ErrBlocked marks a shutdown that was not sent, because the last look at the node found a blocker.
var ErrBlocked = errors.New("its shutdown was called off")

// Progress is what the calls made in one power state have come to.
type Progress struct {
	InFlight  bool
	NotBefore time.Time
	// Checked is when the drivers last passed their check.
	Checked time.Time

	// MaybeSent says that a shutdown may have reached the machine: a call ended without an answer,
	// or the state began under another leader.
	MaybeSent        bool
	ShutdownAccepted bool
	// Announced says that the status's Sent was written by this process, and not by an earlier leader.
	Announced bool
	// Unanswered says that a shutdown or a cut of ours failed in a way that leaves open whether it landed.
	Unanswered bool
	// MaybePressed says that a shutdown with no clear answer was a press of the power button.
	MaybePressed bool
	// Refused says that the check failed, or the shutdown did with nothing sent.
	Refused bool
	// Off and StillOn are the answers to State.
	Off, StillOn bool
	// Cut is when a Cut succeeded.
	Cut time.Time
	// OnAccepted says that a power-on has succeeded.
	OnAccepted bool

	// Err is the last call's. Failures counts those in a row, the first of which began at FailingSince.
	Err          error
	Failures     int
	FailingSince time.Time
}

// A Result is how a call ended.
type Result struct {
	Call         Call
	Began, Ended time.Time
	State        driver.State
	Err          error
}

// After returns the progress once a call has ended.
func (p Progress) After(r Result) Progress {
	p.InFlight = false
	if r.Call == On && p.OnAccepted {
		// Many endpoints answer a second power-on with an error, since the machine already runs.
		if !errors.Is(r.Err, driver.ErrDenied) {
			r.Err = nil
		}
	}
	if r.Err != nil && !errors.Is(r.Err, driver.ErrLeftToAgents) {
		return p.afterFailure(r)
	}
	return p.afterSuccess(r)
}

func (p Progress) afterSuccess(r Result) Progress {
	p.Err = nil
	p.Failures = 0
	p.FailingSince = time.Time{}
	p.NotBefore = r.Ended.Add(soonest)
	switch r.Call {
	case Check:
		p.Checked = r.Ended
		p.NotBefore = r.Ended.Add(repeat)
	case Shutdown:
		p.ShutdownAccepted = true
	case Cut:
		p.Cut = r.Ended
	case State:
		p.StillOn = r.State == driver.On
		p.Off = !p.StillOn // a driver that cannot tell takes the silence for an answer
	case On:
		p.OnAccepted = true
		p.NotBefore = r.Ended.Add(repeat)
	}
	return p
}

func (p Progress) afterFailure(r Result) Progress {
	p.Err = r.Err
	if p.Failures == 0 {
		p.FailingSince = r.Began
	}
	p.NotBefore = r.Ended.Add(min(soonest<<min(p.Failures, 4), repeat))
	p.Failures++
	if errors.Is(r.Err, driver.ErrDenied) {
		p.NotBefore = r.Ended.Add(afterDenial)
	}
	certainlyUnsent := errors.Is(r.Err, driver.ErrRefused) || errors.Is(r.Err, ErrBlocked)
	switch r.Call {
	case Check:
		p.Refused = true
	case Shutdown:
		if !certainlyUnsent {
			p.Unanswered = true
			p.MaybeSent = true
		}
		if errors.Is(r.Err, driver.ErrMaybePressed) {
			p.MaybePressed = true
		}
		// A refusal ends the stop only if no earlier try may have got through.
		p.Refused = !p.MaybeSent
	case Cut:
		if !certainlyUnsent {
			p.Unanswered = true
		}
	}
	return p
}

// allRefused reports whether every shutdown or cut that we announced has certainly switched nothing.
func (p Progress) allRefused() bool {
	landed := p.Unanswered || p.ShutdownAccepted || !p.Cut.IsZero()
	return p.Announced && !p.InFlight && p.Err != nil && !landed
}

// entering returns the progress that a new state starts from. Only the denial that made a node Failed carries over.
func (p Progress) entering(state apis.PowerState) Progress {
	if state == apis.Failed && errors.Is(p.Err, driver.ErrDenied) {
		return Progress{NotBefore: p.NotBefore, Err: p.Err}
	}
	return Progress{}
}

// withNewCredentials forgets what was learned of the old ones.
func (p Progress) withNewCredentials() Progress {
	denied := errors.Is(p.Err, driver.ErrDenied)
	if denied || !p.Checked.IsZero() {
		p.NotBefore = time.Time{}
		p.Checked = time.Time{}
	}
	if denied {
		p.Err = nil
		p.Failures = 0
		p.FailingSince = time.Time{}
	}
	return p
}
