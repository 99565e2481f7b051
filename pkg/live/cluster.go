// Package live is a cluster as the CLI sees it: its configuration, objects and telemetry
// at one moment. It writes nothing but the QPS model.
// Layer: views.
package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/wattpack/wattpack/pkg/scheduler/skew"
)

// ErrNoCluster says that nothing names a cluster, as opposed to one being out of reach.
var ErrNoCluster = errors.New("no cluster is configured; pass --kubeconfig or set $KUBECONFIG (on MicroK8s, 'microk8s config' prints one)")

// connectTimeout limits the first request, so that a cluster that is off is reported soon.
const connectTimeout = 15 * time.Second

// A Cluster is a connection to an API server.
type Cluster struct {
	Client  kubernetes.Interface
	Config  *rest.Config
	Version version.Info
}

// Connect asks the server its version, and sets this process's feature gates as the
// scheduler sets its own there. It must precede loading a scheduler.yaml.
func Connect(ctx context.Context, config *rest.Config) (*Cluster, error) {
	c := &Cluster{Config: rest.CopyConfig(config)}
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}
	var err error
	c.Client, err = kubernetes.NewForConfig(c.Config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w; check its certificates and keys", err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	answer, err := c.Client.Discovery().RESTClient().Get().AbsPath("/version").MaxRetries(0).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(answer, &c.Version)
	}
	if apierrors.IsUnauthorized(err) {
		return nil, fmt.Errorf("the API server at %s refuses your credentials; renew those in your kubeconfig", config.Host)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach the API server: %w; check that the cluster is up, and --kubeconfig and --context", err)
	}
	settings, err := skew.For(&c.Version)
	if err != nil {
		return nil, err
	}
	return c, settings.Apply()
}
