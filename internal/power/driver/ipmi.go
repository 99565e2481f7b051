package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/uuid"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// ipmiDriver talks to a management controller over IPMI 2.0. It sends a soft shutdown and a
// power-up, and never the commands that cut power or reset.
type ipmiDriver struct {
	target  *apis.IPMI
	secrets Secrets
}

// Check logs in with the privilege that switching needs, and reads what Shutdown would.
func (d ipmiDriver) Check(ctx context.Context, node *v1.Node) error {
	_, err := d.checkIdentity(ctx, node)
	return err
}

func (d ipmiDriver) checkIdentity(ctx context.Context, node *v1.Node) (confirmed bool, err error) {
	err = d.withSession(ctx, func(bmc *client.Client) error {
		confirmed, err = d.compareGUID(ctx, bmc, node)
		if err != nil {
			return err
		}
		_, err = chassisState(ctx, bmc)
		return err
	})
	return confirmed, err
}

// Shutdown sends nothing to a machine that is off: a soft shutdown acts as a press of the power button.
func (d ipmiDriver) Shutdown(ctx context.Context, node *v1.Node) error {
	return d.withSession(ctx, func(bmc *client.Client) error {
		if _, err := d.compareGUID(ctx, bmc, node); err != nil {
			return err
		}
		return judgePress(switchChassis(ctx, bmc, Off, chassis.ChassisControlSoftShutdown))
	})
}

func (ipmiDriver) Cut(context.Context) error { return errNoPlug }

func (d ipmiDriver) State(ctx context.Context) (State, error) {
	state := Unknown
	err := d.withSession(ctx, func(bmc *client.Client) (err error) {
		state, err = chassisState(ctx, bmc)
		return err
	})
	return state, err
}

func (d ipmiDriver) On(ctx context.Context) error {
	return d.withSession(ctx, func(bmc *client.Client) error {
		return switchChassis(ctx, bmc, On, chassis.ChassisControlPowerUp)
	})
}

// compareGUID refuses a controller that belongs to another machine. It confirms nothing, and
// refuses nothing, where the controller or the Node has no identity.
func (d ipmiDriver) compareGUID(ctx context.Context, bmc *client.Client, node *v1.Node) (confirmed bool, err error) {
	var guid uuid.UUID
	answer, err := bmc.GetSystemGUID(ctx)
	switch {
	case err == nil:
		guid = answer.GUID
	case !hasCode(err, types.CodeInvalidCommand, types.CodeNotSupported, types.CodeRequestedDataNotPresent):
		return false, ipmiRefusal(fmt.Errorf("reading the system's GUID: %w", err))
	}
	// IPMI asks for all 16 bytes in reverse. Most vendors use one of the two orders that sameUUID knows.
	reversed := guid
	slices.Reverse(reversed[:])
	want := cmp.Or(d.target.GUID, node.Status.NodeInfo.SystemUUID)
	canCompare := isUnique(guid.String()) && isUnique(reversed.String()) && isUnique(want)
	switch {
	case sameUUID(guid.String(), want), sameUUID(reversed.String(), want):
		// A guid in the entry is only the owner's word for the machine.
		return canCompare && d.target.GUID == "", nil
	case !canCompare && d.target.GUID == "":
		return false, nil
	}
	return false, refused(fmt.Errorf("the system's GUID %s does not identify the node, whose UUID is %.40q; check the host, and set guid only if that is right", guid, want))
}

func chassisState(ctx context.Context, bmc *client.Client) (State, error) {
	status, err := bmc.GetChassisStatus(ctx)
	if err != nil {
		return Unknown, ipmiRefusal(fmt.Errorf("reading the power state: %w", err))
	}
	if status.PowerIsOn {
		return On, nil
	}
	return Off, nil
}

// switchChassis sends a command, unless the machine is in the state that it leads to.
func switchChassis(ctx context.Context, bmc *client.Client, want State, command chassis.ChassisControl) error {
	if state, err := chassisState(ctx, bmc); err != nil || state == want {
		return err
	}
	// The command is sent once. A refusal of a second copy would hide that the first had landed.
	_, err := bmc.WithRetry(0).WithTimeout(ipmiCommandTimeout).ChassisControl(ctx, command)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("switching it %s: %w", want, err)
	_, answered := types.IsResponseError(err)
	if !answered || hasCode(err, types.CodeProcessTimeout, types.CodeCannotProvideResponse, types.CodeCannotExecuteDuplicatedRequest, types.CodeUnspecifiedError) {
		return err // the controller may have acted
	}
	return ipmiRefusal(err)
}

// ipmiRefusal marks the error of a request that switched nothing.
func ipmiRefusal(err error) error {
	return verdict{error: err, denied: hasCode(err, types.CodeInsufficientPrivilege)}
}

func hasCode(err error, codes ...types.CompletionCode) bool {
	answer, ok := types.IsResponseError(err)
	return ok && slices.Contains(codes, answer.CompletionCode())
}
