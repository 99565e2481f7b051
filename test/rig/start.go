package rig

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/test/cluster"
)

const (
	bridge      = "rig0"
	podCIDR     = "10.1.0.0/16"
	serviceCIDR = "10.152.183.0/24"
	nodeCount   = 3
)

// Rig is a running cluster. It ends with the program.
type Rig struct {
	// Cluster has an administrator's connection.
	Cluster *cluster.Cluster
	Nodes   []*Node
	// Dir is the scratch folder, which has the logs.
	Dir string

	cgroups cgroups

	mu                    sync.Mutex
	apiServer, prometheus *daemon
}

// Start returns once every node is Ready and Prometheus has scraped it. Call it once, inside [Isolate].
func Start(ctx context.Context) (*Rig, error) {
	if !isolated() {
		return nil, errors.New("the rig runs only in its own namespaces: call rig.Main from TestMain")
	}
	r := &Rig{Dir: os.Getenv(scratchVariable)}
	for number := 1; number <= nodeCount; number++ {
		r.Nodes = append(r.Nodes, newNode(r, number))
	}
	for _, step := range []func(context.Context) error{
		r.createCgroups, r.createBridge, r.writeCredentials, r.packBaseImages, r.StartPrometheus,
		r.startControlPlane, r.serveDNS, r.startNodes, r.exposePrometheus, r.awaitDefaultAccount,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Launcher is a script that runs its arguments, from any terminal, with the rig's network and kubectl.
func (r *Rig) Launcher() string { return r.path("run") }

func (r *Rig) path(name string) string { return filepath.Join(r.Dir, name) }

func (r *Rig) createCgroups(context.Context) error {
	own, err := ownCgroups()
	if err != nil {
		return err
	}
	r.cgroups, err = own.create(filepath.Base(r.Dir), "")
	return err
}

// The bridge has a MAC of its own because it would otherwise borrow a node's, and lose it at a stop.
func (r *Rig) createBridge(ctx context.Context) error {
	errs := []error{ip(ctx, `link add %[1]s address 02:77:00:00:00:01 type bridge
		address add %[2]s/24 broadcast + dev %[1]s
		link set %[1]s up
		route add %[3]s via %[4]s`, bridge, BridgeAddress, serviceCIDR, r.Nodes[0].Address)}
	for _, node := range r.Nodes {
		errs = append(errs, ip(ctx, "route add %s via %s", node.podCIDR, node.Address))
	}
	return errors.Join(errs...)
}

func (r *Rig) startNodes(ctx context.Context) error {
	return r.eachNode(func(node *Node) error { return node.Start(ctx) })
}

func (r *Rig) eachNode(do func(*Node) error) error {
	errs := make([]error, len(r.Nodes))
	var group sync.WaitGroup
	for i, node := range r.Nodes {
		group.Go(func() { errs[i] = do(node) })
	}
	group.Wait()
	return errors.Join(errs...)
}

// Pods are refused until the controller manager has made their ServiceAccount.
func (r *Rig) awaitDefaultAccount(ctx context.Context) error {
	return cluster.Wait(ctx, "the default ServiceAccount", func(ctx context.Context) (bool, error) {
		_, err := r.Cluster.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err == nil, nil
	})
}
