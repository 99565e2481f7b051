package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/cluster"
)

// Node is one of the rig's machines. Its methods may be called from any goroutine.
type Node struct {
	// Name, Address and MAC are the same in every rig and after every boot.
	Name, Address, MAC string

	rig             *Rig
	podCIDR, labels string

	mu sync.Mutex
	// cores is a cpuset list, or empty for all of the machine's.
	cores  string
	bootID string
	// init and stopMeter are nil while the node is off.
	init      *daemon
	stopMeter func()
}

func newNode(r *Rig, number int) *Node {
	role := "worker"
	if number == 1 {
		role = "controlplane"
	}
	return &Node{
		Name:    fmt.Sprintf("node-%d", number),
		Address: fmt.Sprintf("10.77.0.1%d", number),
		MAC:     fmt.Sprintf("02:77:00:00:00:1%d", number),
		rig:     r,
		podCIDR: fmt.Sprintf("10.1.%d.0/24", number),
		labels:  fmt.Sprintf("microk8s.io/cluster=true,node.kubernetes.io/microk8s-%s=microk8s-%[1]s", role),
	}
}

// Path returns where the test finds a path of the node's under /var/lib or /var/log, which outlast
// a reboot, or under /run, which does not. The rest of a node's files are the machine's, read-only.
func (n *Node) Path(path string) string { return filepath.Join(n.dir(), "root", path) }

func (n *Node) dir() string { return n.rig.path(n.Name) }

// Running reports whether the node has power.
func (n *Node) Running() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.init.running()
}

// Exec runs a command as root in the node's namespaces, and returns its standard output.
// The command stays outside the node's cgroups, so it adds nothing to the node's load.
func (n *Node) Exec(ctx context.Context, command ...string) (string, error) {
	n.mu.Lock()
	init := n.init
	n.mu.Unlock()
	if !init.running() {
		return "", fmt.Errorf("%s is stopped", n.Name)
	}
	pid := fmt.Sprint(init.cmd.Process.Pid)
	enter := []string{"--target", pid, "--mount", "--net", "--uts", "--ipc", "--pid=/proc/" + pid + "/ns/pid_for_children", "--"}
	return output(exec.CommandContext(ctx, "nsenter", append(enter, command...)...))
}

// Start boots the node unless it is running, and waits until it is Ready under that boot's ID.
func (n *Node) Start(ctx context.Context) error {
	n.mu.Lock()
	var err error
	if !n.init.running() {
		if err = n.powerOff(ctx); err == nil {
			err = n.boot(ctx)
		}
	}
	init, bootID := n.init, n.bootID
	n.mu.Unlock()
	if err != nil {
		return fmt.Errorf("booting %s: %w", n.Name, err)
	}
	return init.await(ctx, n.Name+" to be Ready", func(ctx context.Context) bool {
		node, err := n.rig.Cluster.Client.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{})
		return err == nil && node.Status.NodeInfo.BootID == bootID && takesPods(node)
	})
}

func takesPods(node *v1.Node) bool {
	return apis.IsReady(node) && !slices.ContainsFunc(node.Spec.Taints, func(taint v1.Taint) bool {
		return taint.Key == v1.TaintNodeNotReady || taint.Key == v1.TaintNodeUnreachable
	})
}

// Stop cuts the node's power: its processes die at once, and its address stops answering.
func (n *Node) Stop(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.powerOff(ctx)
}

func (n *Node) powerOff(ctx context.Context) error {
	if n.init == nil {
		return nil
	}
	n.stopMeter()
	n.init.kill()
	n.init, n.stopMeter = nil, nil
	groups := n.rig.cgroups.child(n.Name)
	return errors.Join(
		ip(ctx, "link delete %s\nnetns delete %[1]s", n.Name),
		cluster.Wait(ctx, "the processes of "+n.Name+" to end", func(context.Context) (bool, error) { return groups.remove() == nil, nil }),
		os.RemoveAll(n.Path("/run")),
	)
}

func (n *Node) reboot(ctx context.Context, cores string) error {
	n.mu.Lock()
	n.cores = cores
	err := n.powerOff(ctx)
	n.mu.Unlock()
	if err != nil {
		return err
	}
	return n.Start(ctx)
}
