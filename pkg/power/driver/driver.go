// Package driver switches machines off and on, for other programs. Every call but Shutdown may be repeated.
// The controller does not use it: package internal/power/switching orders and times its calls.
//
// The agent's part is not here. It acts on the power state stored on a Node, so storing that
// is the whole of a request to it.
package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/pkg/apis"
)

// Secrets returns the value of a key of the Secret wattpack-power.
type Secrets func(key string) ([]byte, error)

// SecretsIn reads keys from the files of a directory, at each use, so that they can be rotated.
func SecretsIn(dir string) Secrets {
	return func(key string) ([]byte, error) {
		value, err := os.ReadFile(filepath.Join(dir, key))
		if err != nil {
			return nil, fmt.Errorf("key %s of the Secret %s: %w", key, apis.PowerSecretName, err)
		}
		return value, nil
	}
}

// Shutdown asks for a clean shutdown. It never cuts power. Where Redfish offers only the power
// button it presses that, so it must not be repeated once it may have landed.
func Shutdown(ctx context.Context, d *apis.NodeDrivers, secrets Secrets, node *v1.Node) error {
	return unlessLeftToAgents(driver.For(d, driver.Secrets(secrets)).Shutdown(ctx, node))
}

// Finish completes the stop of a node that has gone silent, and reports whether it is off. It
// cuts a plug, so the caller must know that the shutdown began, and have let it end. A driver
// that cannot tell takes the silence for an answer.
func Finish(ctx context.Context, d *apis.NodeDrivers, secrets Secrets) (off bool, err error) {
	machine := driver.For(d, driver.Secrets(secrets))
	if d.PowerOff.Plug != nil {
		err = machine.Cut(ctx)
		return err == nil, err
	}
	state, err := machine.State(ctx)
	return err == nil && state != driver.On, err
}

// On asks for a machine to be switched on.
func On(ctx context.Context, d *apis.NodeDrivers, secrets Secrets) error {
	return unlessLeftToAgents(driver.For(d, driver.Secrets(secrets)).On(ctx))
}

func unlessLeftToAgents(err error) error {
	if errors.Is(err, driver.ErrLeftToAgents) {
		return nil
	}
	return err
}
