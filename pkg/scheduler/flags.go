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
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/scheduler/skew"
)

// How the API server is asked for its version. It may be starting along with us.
const (
	versionRetry    = time.Second
	versionTimeout  = 10 * time.Second
	versionPatience = 2 * time.Minute
)

// overrideFromFlags writes into the file the flags that our checks must see, and
// --kubeconfig, which upstream would ignore beside --config.
func (p *process) overrideFromFlags(file *configv1.KubeSchedulerConfiguration) {
	for name, setting := range map[string]*string{
		"kubeconfig":                      &file.ClientConnection.Kubeconfig,
		"leader-elect-resource-name":      &file.LeaderElection.ResourceName,
		"leader-elect-resource-namespace": &file.LeaderElection.ResourceNamespace,
	} {
		if p.flags.Changed(name) {
			*setting = p.flag(name)
		}
	}
	if p.flags.Changed("leader-elect") {
		file.LeaderElection.LeaderElect = ptr.To(p.flag("leader-elect") == "true")
	}
}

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
	if wait.PollUntilContextTimeout(ctx, versionRetry, versionPatience, true, func(context.Context) (bool, error) {
		if server, err = client.ServerVersion(); err != nil {
			klog.FromContext(ctx).Info("Waiting for the API server", "reason", err)
		}
		return err == nil, nil
	}) != nil {
		return nil, fmt.Errorf("asking the API server at %s for its version: %w", connection.Host, err)
	}
	return server, nil
}
