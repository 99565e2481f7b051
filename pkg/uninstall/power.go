package uninstall

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power/wake"
)

// sleepers returns the change that wakes every sleeping node. It must run while the agents and the Secret are
// still there.
func (u *Uninstaller) sleepers(ctx context.Context) ([]Change, error) {
	names, err := wake.Down(ctx, u.client)
	if len(names) == 0 {
		return nil, err
	}
	wakeThem := func(ctx context.Context) error { return u.wakeNodes(ctx, names) }
	return []Change{{"wake", "Node " + live.Some(names), wakeThem}}, nil
}

// wakeNodes wakes the named nodes. With Force, one that stays off only loses its taint.
func (u *Uninstaller) wakeNodes(ctx context.Context, names []string) error {
	config := u.installedConfiguration(ctx)
	waker := &wake.Waker{Client: u.client, Config: &config.Power, Secrets: wake.SecretsOf(ctx, u.client), Patience: u.timeout}
	var failures error
	for i, err := range waker.All(ctx, names) {
		if err != nil && u.Force && ctx.Err() == nil {
			err = u.untaint(ctx, names[i])
		}
		if err != nil && !apierrors.IsNotFound(err) {
			failures = errors.Join(failures, fmt.Errorf("%s: %w (switch it on by hand, or %s to leave it off)", names[i], err, u.howToForce()))
		}
	}
	return failures
}

// installedConfiguration returns wattpack.yaml, or the defaults if that is missing or broken.
// The agents may then still wake nodes, by their last good copy.
func (u *Uninstaller) installedConfiguration(ctx context.Context) *apis.Configuration {
	installed, err := u.client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.ConfigMapName, metav1.GetOptions{})
	if err != nil {
		return apis.DefaultConfiguration()
	}
	config, err := apis.LoadConfiguration([]byte(installed.Data[apis.WattpackFile]))
	if err != nil {
		return apis.DefaultConfiguration()
	}
	return config
}

// howToForce spells the command out for NodesOnly, whose error is read in the log of Helm's hook.
func (u *Uninstaller) howToForce() string {
	if u.NodesOnly {
		return "run 'wattpack uninstall --nodes-only --force', and give any 'helm uninstall' --no-hooks,"
	}
	return "give --force"
}

func (u *Uninstaller) untaint(ctx context.Context, name string) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := u.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			_, err = u.client.CoreV1().Nodes().Update(ctx, apis.WithPowerStatus(node, apis.PowerStatus{State: apis.Awake}), metav1.UpdateOptions{})
		}
		return err
	})
}
