// Package cluster runs a real Kubernetes control plane on loopback, and Wattpack's programs
// against it, for the demo and the tests. There is no kubelet and no controller manager:
// nodes are objects, and pods are bound but never run.
//
// It links neither the API server nor etcd, so it is cheap to import. A [Backend] supplies
// them: [External], or package embedded.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// A Backend runs etcd and kube-apiserver as the plan says. It blocks until ctx ends or one of them fails.
type Backend func(ctx context.Context, plan Plan) error

// Cluster is a running control plane.
type Cluster struct {
	// Client, Config and the file Kubeconfig all have an administrator's rights.
	Client     kubernetes.Interface
	Config     *rest.Config
	Kubeconfig string

	plan   Plan
	cancel context.CancelFunc
	done   chan struct{}
	err    error // The backend's result, once done is closed.
}

// Start returns a control plane that is ready for requests. The flags are added to the API
// server's. ctx bounds only the start: the cluster runs until Stop.
func Start(ctx context.Context, backend Backend, flags ...string) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "wattpack-cluster-")
	if err != nil {
		return nil, err
	}
	c, err := prepare(dir, flags)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c.cancel, c.done = cancel, make(chan struct{})
	go func() {
		defer close(c.done)
		c.err = backend(running, c.plan)
	}()
	if err := Wait(ctx, "the API server to be ready", c.ready); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop ends the control plane and removes its files.
func (c *Cluster) Stop() error {
	c.cancel()
	<-c.done
	return errors.Join(c.err, os.RemoveAll(c.plan.Dir))
}

func prepare(dir string, flags []string) (*Cluster, error) {
	plan, config, err := newPlan(dir, flags)
	if err != nil {
		return nil, fmt.Errorf("preparing the control plane: %w", err)
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Client: client, Config: config, Kubeconfig: filepath.Join(dir, "admin.kubeconfig"), plan: plan}
	return c, WriteKubeconfig(c.Kubeconfig, config)
}

func (c *Cluster) ready(ctx context.Context) (bool, error) {
	select {
	case <-c.done:
		return false, errors.New("the control plane exited")
	default:
	}
	answered := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil
	return answered && c.hasDefaultNamespace(ctx), nil
}

// The API server creates the default namespace in the background, and readiness does not cover it.
func (c *Cluster) hasDefaultNamespace(ctx context.Context) bool {
	_, err := c.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
	return err == nil
}
