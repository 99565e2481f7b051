// Package driver switches machines off and on, behind one interface. A call may be repeated, except
// a Shutdown that succeeded or ended in ErrMaybePressed.
package driver

import (
	"context"
	"errors"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A Driver switches one machine. Each kind spells out every method, and one that it cannot do
// is an error, so that nothing succeeds by doing nothing.
type Driver interface {
	// Check finds out, without switching anything, whether the other calls could work now.
	Check(ctx context.Context, node *v1.Node) error
	// Shutdown asks for a clean shutdown. It never cuts power.
	Shutdown(ctx context.Context, node *v1.Node) error
	// Cut takes the power away. The caller must have let the shutdown end.
	Cut(ctx context.Context) error
	// State reads whether the machine is on.
	State(ctx context.Context) (State, error)
	// On asks for the machine to be switched on.
	On(ctx context.Context) error
}

// A State is a machine's power, as its driver sees it.
type State string

// The states.
const (
	// Unknown is the answer of a driver that has no way to tell.
	Unknown State = "Unknown"
	On      State = "On"
	Off     State = "Off"
)

// ErrLeftToAgents is the answer to a call that agents carry out. They act on the state stored on
// the Node, so storing that is the whole request.
var ErrLeftToAgents = errors.New("an agent does this")

// Secrets returns the value of a key of the Secret wattpack-power.
type Secrets func(key string) ([]byte, error)

// For returns the Driver of an entry of power.nodes. With no entry, or one of no known kind, every call fails.
func For(entry *apis.NodeDrivers, secrets Secrets) Driver {
	if entry == nil {
		return missing("it has no drivers under power.nodes")
	}
	off := entry.PowerOff.Redfish
	on := entry.PowerOn.Redfish
	if off != nil && on != nil && *off == *on {
		return offDriver(entry.PowerOff, secrets) // one check serves both, which spares a slow controller
	}
	return pair{off: offDriver(entry.PowerOff, secrets), on: onDriver(entry.PowerOn, secrets)}
}

func offDriver(off apis.PowerOff, secrets Secrets) Driver {
	switch {
	case off.Redfish != nil:
		return redfishDriver{target: off.Redfish, secrets: secrets, stops: true}
	case off.IPMI != nil:
		return ipmiDriver{off.IPMI, secrets}
	case off.Webhook != nil:
		return webhookDriver{off.Webhook, secrets}
	case off.Plug != nil:
		return plugDriver{webhookDriver{off.Plug, secrets}}
	case off.Agent != nil:
		return agentDriver{}
	}
	return missing("its powerOff names no driver")
}

func onDriver(on apis.PowerOn, secrets Secrets) Driver {
	switch {
	case on.Redfish != nil:
		return redfishDriver{target: on.Redfish, secrets: secrets}
	case on.IPMI != nil:
		return ipmiDriver{on.IPMI, secrets}
	case on.Webhook != nil:
		return webhookDriver{on.Webhook, secrets}
	case on.WakeOnLAN != nil:
		return agentDriver{}
	}
	return missing("its powerOn names no driver")
}

// A pair joins the drivers that were chosen apart for off and for on.
type pair struct{ off, on Driver }

func (p pair) Check(ctx context.Context, node *v1.Node) error {
	if err := p.on.Check(ctx, node); err != nil {
		return err
	}
	return p.off.Check(ctx, node)
}

func (p pair) Shutdown(ctx context.Context, node *v1.Node) error { return p.off.Shutdown(ctx, node) }
func (p pair) Cut(ctx context.Context) error                     { return p.off.Cut(ctx) }
func (p pair) State(ctx context.Context) (State, error)          { return p.off.State(ctx) }
func (p pair) On(ctx context.Context) error                      { return p.on.On(ctx) }

// agentDriver stands for the agents: a node's own shuts it down, and its neighbours send the magic packet.
type agentDriver struct{}

// Check passes, because whether the agents are there is the guard's to judge.
func (agentDriver) Check(context.Context, *v1.Node) error    { return nil }
func (agentDriver) Shutdown(context.Context, *v1.Node) error { return ErrLeftToAgents }
func (agentDriver) Cut(context.Context) error                { return errNoPlug }
func (agentDriver) State(context.Context) (State, error)     { return Unknown, nil }
func (agentDriver) On(context.Context) error                 { return ErrLeftToAgents }

var errNoPlug = refused(errors.New("it is on no plug"))

// missing fails every call with its text.
type missing string

func (m missing) err() error                               { return refused(errors.New(string(m))) }
func (m missing) Check(context.Context, *v1.Node) error    { return m.err() }
func (m missing) Shutdown(context.Context, *v1.Node) error { return m.err() }
func (m missing) Cut(context.Context) error                { return m.err() }
func (m missing) State(context.Context) (State, error)     { return Unknown, m.err() }
func (m missing) On(context.Context) error                 { return m.err() }
