package scheduler

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/pkg/scheduler/skew"
)

// How the API server is asked for its version. It may be starting along with us.
const (
	versionRetry    = time.Second
	versionTimeout  = 10 * time.Second
	versionPatience = 2 * time.Minute
)

// adaptToServer sets the emulated version and the feature gates that the API server
// calls for, except those that the user set.
func (p *process) adaptToServer(ctx context.Context) error {
	server, err := p.serverVersion(ctx)
	if err != nil {
		return err
	}
	settings, err := skew.For(server)
	if err != nil {
		return err
	}
	if settings.Emulate != "" && !p.flags.Changed("emulated-version") {
		if err := p.flags.Set("emulated-version", settings.Emulate); err != nil {
			return err
		}
	}
	usersGates := p.flag("feature-gates")
	for _, gate := range settings.Off {
		if strings.Contains(usersGates, gate+"=") {
			continue
		}
		if err := p.flags.Set("feature-gates", gate+"=false"); err != nil {
			return err
		}
	}
	klog.FromContext(ctx).Info("Adapted to the API server", "server", server.GitVersion,
		"emulatedVersion", p.flag("emulated-version"), "featureGates", p.flag("feature-gates"))
	return nil
}

// serverVersion asks the API server for its version, and waits for one that is still starting.
func (p *process) serverVersion(ctx context.Context) (*version.Info, error) {
	connection, err := clientcmd.BuildConfigFromFlags(p.flag("master"), p.config.running.ClientConnection.Kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("no way to reach the API server (outside a pod, pass --kubeconfig): %w", err)
	}
	connection.Timeout = versionTimeout
	client, err := discovery.NewDiscoveryClientForConfig(connection)
	if err != nil {
		return nil, err
	}
	var server *version.Info
	ask := func(context.Context) (done bool, _ error) {
		server, err = client.ServerVersion()
		if err != nil {
			klog.FromContext(ctx).Info("Waiting for the API server", "reason", err)
		}
		return err == nil, nil
	}
	gaveUp := wait.PollUntilContextTimeout(ctx, versionRetry, versionPatience, true, ask)
	if gaveUp != nil {
		return nil, fmt.Errorf("asking the API server at %s for its version: %w", connection.Host, err)
	}
	return server, nil
}
