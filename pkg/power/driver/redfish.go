package driver

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/wattpack/wattpack/pkg/apis"
)

// redfishShutdown makes sure first that the system is the node: a slip in an address must
// not switch off some other machine.
func redfishShutdown(ctx context.Context, target *apis.Redfish, secrets Secrets, nodeUUID string) error {
	return withSystem(ctx, target, secrets, func(system *redfish.ComputerSystem) error {
		if !sameUUID(system.UUID, nodeUUID) {
			return fmt.Errorf("the system's UUID %.40q does not identify the node, whose UUID is %.40q; check the url and system", system.UUID, nodeUUID)
		}
		if system.PowerState == redfish.OffPowerState || system.PowerState == redfish.PoweringOffPowerState {
			return nil
		}
		return system.Reset(redfish.GracefulShutdownResetType)
	})
}

func redfishIsOff(ctx context.Context, target *apis.Redfish, secrets Secrets) (off bool, err error) {
	err = withSystem(ctx, target, secrets, func(system *redfish.ComputerSystem) error {
		off = system.PowerState == redfish.OffPowerState
		return nil
	})
	return off, err
}

// redfishOn sends nothing to a system that is on, which some controllers would refuse.
func redfishOn(ctx context.Context, target *apis.Redfish, secrets Secrets) error {
	return withSystem(ctx, target, secrets, func(system *redfish.ComputerSystem) error {
		if system.PowerState == redfish.OnPowerState || system.PowerState == redfish.PoweringOnPowerState {
			return nil
		}
		return system.Reset(redfish.OnResetType)
	})
}

func withSystem(ctx context.Context, target *apis.Redfish, secrets Secrets, do func(*redfish.ComputerSystem) error) error {
	system, err := findSystem(ctx, target, secrets)
	if err == nil {
		err = do(system)
	}
	if err != nil {
		return fmt.Errorf("redfish at %s: %.300s", target.URL, strings.Join(strings.Fields(err.Error()), " "))
	}
	return nil
}

// findSystem uses basic authentication: sessions leak when we are killed, and controllers have few.
func findSystem(ctx context.Context, target *apis.Redfish, secrets Secrets) (*redfish.ComputerSystem, error) {
	password, passwordErr := secrets.text(target.PasswordKey)
	client, err := newClient(&target.Endpoint, secrets)
	if err := errors.Join(passwordErr, err); err != nil {
		return nil, err
	}
	connection, err := gofish.ConnectContext(ctx, gofish.ClientConfig{
		Endpoint: strings.TrimSuffix(strings.TrimRight(target.URL, "/"), "/redfish/v1"),
		Username: target.Username, Password: password, BasicAuth: true, HTTPClient: client,
	})
	if err != nil {
		return nil, err
	}
	systems, err := connection.Service.Systems()
	if target.System == "" && err == nil && len(systems) == 1 {
		return systems[0], nil
	}
	// A named system is found even if another in its chassis does not answer.
	var ids []string
	for _, system := range systems {
		if ids = append(ids, system.ID); target.System != "" && system.ID == target.System {
			return system, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return nil, errors.New("it lists no systems; check the url")
	}
	slices.Sort(ids)
	return nil, fmt.Errorf("set system to one of %q", ids)
}

// placeholderUUID is left in many boards by their firmware's vendor.
const placeholderUUID = "03000200040005000006000700080009"

// sameUUID allows for the two byte orders in which firmware reports the first three fields.
func sameUUID(a, b string) bool {
	x, errX := hex.DecodeString(strings.ReplaceAll(a, "-", ""))
	y, errY := hex.DecodeString(strings.ReplaceAll(b, "-", ""))
	// Boards without a UUID report all zeros, all ones or the placeholder, and would all match.
	if errX != nil || errY != nil || len(x) != 16 || slices.Min(x) == slices.Max(x) {
		return false
	}
	swapped := slices.Clone(x)
	slices.Reverse(swapped[0:4])
	slices.Reverse(swapped[4:6])
	slices.Reverse(swapped[6:8])
	orders := []string{hex.EncodeToString(x), hex.EncodeToString(swapped)}
	return slices.Contains(orders, hex.EncodeToString(y)) && !slices.Contains(orders, placeholderUUID)
}
