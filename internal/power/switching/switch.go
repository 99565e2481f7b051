package switching

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/power/agentreport"
	"github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

const (
	// callTimeout allows for an old management controller, which takes 10 s over each of several requests.
	callTimeout = time.Minute
	// checkTimeout allows for checking both of a node's drivers.
	checkTimeout = 2 * callTimeout
	// TimeWithoutPower lets a supply's standby rail drain, or the board would not see power return.
	TimeWithoutPower = 15 * time.Second
)

// A Switch follows one node that is not plainly Awake: its Lease, and its driver's calls. Losing
// it is safe: what a new leader must not repeat is stored on the Node.
type Switch struct {
	clock clock.PassiveClock
	// lease is the version last seen, at heard by our own clock: the node's may be wrong.
	lease          string
	heard, watched time.Time

	// mu guards the rest, as calls end in the background.
	mu sync.Mutex
	// state and since tell the state that progress belongs to from earlier ones.
	state       apis.PowerState
	since       time.Time
	progress    Progress
	credentials string
}

// New returns a Switch that has heard nothing yet.
func New(clock clock.PassiveClock) *Switch { return &Switch{clock: clock} }

// Listen notes the version of the node's Lease. The first says nothing of when it was written, so
// silence is counted from then, and no life is inferred.
func (s *Switch) Listen(version string) {
	if s.watched.IsZero() {
		s.watched = s.clock.Now()
	} else if version != s.lease && version != "" {
		s.heard = s.clock.Now()
	}
	s.lease = version
}

// StopListening says that Leases cannot be read, so that the time until the next Listen is no silence.
func (s *Switch) StopListening() { s.watched = time.Time{} }

// SetCredentials notes the digest of the drivers and their keys. A change ends the pause after a denial, and calls for a new check.
func (s *Switch) SetCredentials(digest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if digest != s.credentials {
		s.progress = s.progress.withNewCredentials()
	}
	s.credentials = digest
}

// Announce returns the status that must be stored before a Shutdown or a Cut, and whether one must.
// It has Sent, by which a new leader knows that the call was made even if this one dies of it.
func (s *Switch) Announce(status apis.PowerStatus, seen *power.Observation) (apis.PowerStatus, bool) {
	if !status.Sent.IsZero() || !mustAnnounce(seen.Config.DriversOf(seen.Node.Name)) {
		return status, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.Announced = true
	return power.BeforeSending(status, seen), true
}

// mustAnnounce reports whether it could do harm to repeat the call that switches a node off.
func mustAnnounce(drivers *apis.NodeDrivers) bool {
	if drivers == nil {
		return false
	}
	off := &drivers.PowerOff
	// These may not be able to tell which machine they switch. An IPMI controller may give no GUID.
	mayHitAnother := off.Webhook != nil || off.Plug != nil || off.IPMI != nil
	// Redfish may have to press the power button, and a second press could start the machine again.
	mayToggle := off.Redfish != nil
	return mayHitAnother || mayToggle
}

// Observe returns what the Lease, the calls and the agent have shown of a node. report may be nil.
func (s *Switch) Observe(node *v1.Node, status apis.PowerStatus, config *apis.Power, report *agentreport.Report) *power.Observation {
	now := s.clock.Now()
	p := s.progressIn(status)
	seen := &power.Observation{
		Now: now, Node: node, Config: config,
		Heard: s.heard, Watched: s.watched, OnPlug: config.OnPlug(node.Name),

		Checked:  !p.Checked.IsZero(),
		Accepted: p.OnAccepted,
		Refused:  p.Refused,
		Declined: p.Refused && errors.Is(p.Err, ErrBlocked),
		Unsent:   p.allRefused(),

		ConfirmedOff: p.Off, StillOn: p.StillOn, Cut: p.Cut,
		DriverError: p.Err, FailingSince: p.FailingSince, Denied: errors.Is(p.Err, driver.ErrDenied),
	}
	if errors.Is(p.Err, ErrBlocked) && !p.Refused {
		seen.DriverError = nil // the driver was not called
	}
	if s.watched.IsZero() {
		seen.Watched = now
	}
	if status.State == apis.Stopping {
		seen.Accepted = p.ShutdownAccepted
		observeAgent(seen, report, status)
	}
	// A cut that an earlier leader announced counts as made, once its call would have timed out.
	if seen.OnPlug && sentByAnother(status, p) && now.Sub(status.Sent) > offTimeout(config) {
		seen.Cut = status.Sent
	}
	// After a cut the machine counts as off only after TimeWithoutPower.
	if status.State == apis.Stopping && !status.Cut.IsZero() {
		seen.ConfirmedOff = now.Sub(status.Cut) >= TimeWithoutPower
	}
	return seen
}

// TimeLimit returns how long a call may take.
func TimeLimit(call Call, config *apis.Power) time.Duration {
	switch call {
	case Check:
		return checkTimeout
	case Shutdown, Cut:
		return offTimeout(config)
	}
	return callTimeout
}

// offTimeout bounds a Shutdown or a Cut. A node that still runs a grace after its request ended gets
// pods again, so no call may land later.
func offTimeout(config *apis.Power) time.Duration {
	return min(callTimeout, config.Timeouts.Grace.Duration)
}

// observeAgent adds the agent's answer to the stop request, if it has given one.
func observeAgent(seen *power.Observation, report *agentreport.Report, status apis.PowerStatus) {
	switch answer := report.AnswerTo(status); answer {
	case agentreport.Accepted:
		seen.Accepted = true
	case agentreport.Declined, agentreport.Failed:
		seen.Refused = true
		seen.Declined = answer == agentreport.Declined
		seen.DriverError = fmt.Errorf("its agent says: %s", report.Why)
	}
}

// progressIn returns the progress in a status, and starts afresh if that is a new one.
func (s *Switch) progressIn(status apis.PowerStatus) Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != status.State || !s.since.Equal(status.Since) {
		s.progress = s.progress.entering(status.State)
		s.progress.MaybeSent = s.state != apis.Draining // we did not see this state begin
		s.state = status.State
		s.since = status.Since
	}
	return s.progress
}

// Checked reports whether the drivers of a draining node have just passed their check.
func (s *Switch) Checked(status apis.PowerStatus) bool {
	p := s.progressIn(status)
	return !p.Refused && !p.Checked.IsZero() && s.clock.Since(p.Checked) < repeat+checkTimeout
}

// Due returns the call that is due, or None. pods are those bound to the node.
func (s *Switch) Due(status apis.PowerStatus, seen *power.Observation, pods []*v1.Pod) Call {
	drivers := seen.Config.DriversOf(seen.Node.Name)
	return NextCall(Situation{
		Status: status, Seen: seen, Progress: s.progressIn(status), Timeouts: &seen.Config.Timeouts,
		ByAgent: drivers != nil && drivers.PowerOff.UsesAgent(),
		PodRuns: slices.ContainsFunc(pods, func(p *v1.Pod) bool { return guard.Occupies(seen.Node, p) && p.Status.StartTime != nil }),
	})
}

// Start marks a call as under way, and returns the function that makes it. That may run in the
// background, so that a hung server delays no other node.
func (s *Switch) Start(call Call, machine driver.Driver, seen *power.Observation) func(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.InFlight = true
	state := s.state
	since := s.since
	credentials := s.credentials
	timeout := TimeLimit(call, seen.Config)
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		result := Result{Call: call, Began: seen.Now}
		result.State, result.Err = invoke(ctx, call, machine, seen.Node)
		result.Ended = s.clock.Now()

		s.mu.Lock()
		defer s.mu.Unlock()
		if s.state != state || !s.since.Equal(since) {
			return nil // the node has moved on to another state, of which this result says nothing
		}
		s.progress = s.progress.After(result)
		if s.credentials != credentials {
			s.progress = s.progress.withNewCredentials()
		}
		return s.progress.Err
	}
}

func invoke(ctx context.Context, call Call, machine driver.Driver, node *v1.Node) (driver.State, error) {
	switch call {
	case Check:
		return driver.Unknown, machine.Check(ctx, node)
	case Shutdown:
		return driver.Unknown, machine.Shutdown(ctx, node)
	case Cut:
		return driver.Unknown, machine.Cut(ctx)
	case State:
		return machine.State(ctx)
	case On:
		return driver.Unknown, machine.On(ctx)
	}
	return driver.Unknown, fmt.Errorf("no driver has a call %q", call)
}
