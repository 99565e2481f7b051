package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/wattpack/wattpack/pkg/live"
)

// addConnectionFlags adds all of kubectl's, and keeps the rare ones out of the help.
func (a *app) addConnectionFlags(flags *pflag.FlagSet) {
	a.kube.AddFlags(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, f.Name)
	})
}

// restConfig loads the kubeconfig as kubectl does. It refuses kubectl's last resort of localhost:8080, whose error
// misleads.
func (a *app) restConfig() (*rest.Config, error) {
	config, err := a.kube.ToRESTConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, live.ErrNoCluster
	} else if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w; check --kubeconfig, --context and $KUBECONFIG", err)
	}
	if config.Host == clientcmd.ClusterDefaults.Server && *a.kube.APIServer == "" {
		if raw, err := a.kube.ToRawKubeConfigLoader().RawConfig(); err != nil || cmp.Or(*a.kube.Context, raw.CurrentContext) == "" {
			return nil, live.ErrNoCluster
		}
	}
	return config, nil
}

// connect reaches the cluster that the flags name. Call it before loading a scheduler.yaml.
func (a *app) connect(ctx context.Context) (*live.Cluster, error) {
	config, err := a.restConfig()
	if err != nil {
		return nil, err
	}
	return live.Connect(ctx, config)
}

// namespace is that of --namespace or, if a cluster is in use, of the kubeconfig's context.
func (a *app) namespace(cluster *live.Cluster) (string, error) {
	if cluster == nil {
		return cmp.Or(*a.kube.Namespace, metav1.NamespaceDefault), nil
	}
	namespace, _, err := a.kube.ToRawKubeConfigLoader().Namespace()
	return namespace, err
}
