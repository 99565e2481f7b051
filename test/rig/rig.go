// Package rig runs a whole Kubernetes cluster on one Linux machine: a control plane, three nodes
// with real kubelets and containerd, and Prometheus with a node-exporter for each node.
//
// The calling program runs again inside new namespaces, from where it reaches every node, pod and
// Service, and no other network. There, KUBECONFIG names the rig and PATH starts with its
// release's kubectl, so a shell command needs no setting up. See docs/testing.md.
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
//	func TestPodsRun(t *testing.T) {
//		f := rig.Use(t)
//		f.Kubectl("run", "hello", "--image="+rig.Busybox, "--", "sleep", "1000")
//	}
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/test/cluster"
)

const (
	// Busybox is an image that every node has.
	Busybox = "busybox:1.36"
	// NodeMemory is the capacity that each node reports, in bytes.
	NodeMemory = 2 << 30
	// BridgeAddress is where nodes and pods reach the test, the API server, DNS and Prometheus.
	BridgeAddress = "10.77.0.1"
	// BroadcastAddress reaches the bridge from a node's own network, though not from a pod's.
	BroadcastAddress = "10.77.0.255"
	// PrometheusURL is for the test. Pods use the Service that the shipped wattpack.yaml names.
	PrometheusURL = "http://" + BridgeAddress + ":9090"
)

var shared = sync.OnceValues(func() (*Rig, error) { return Start(context.Background()) })

// Main is the body of TestMain. The cluster starts at the first [Use], and lasts until the last test ends.
func Main(m *testing.M) {
	if Available() != nil {
		os.Exit(m.Run())
	}
	os.Exit(Isolate(m.Run))
}

// Fixture is one test's use of the rig. Its methods fail the test instead of returning errors.
//
// The embedded fixture gives the administrator's Client, Config and Kubeconfig, with Must,
// Eventually, Create, Place, Events, Program and Run. Its Reset and Stop are not for a rig.
type Fixture struct {
	*cluster.Fixture
	// Rig has the same operations with errors, for goroutines other than the test's.
	Rig *Rig
	t   testing.TB
}

// Use lends the rig to a test or benchmark. It skips where the rig cannot run, but fails if CI=true.
// Tests share one cluster, so they cannot be parallel, and each deletes the objects it made.
// Whatever a test stops or pins through the fixture is put back when it ends.
func Use(t testing.TB) *Fixture {
	t.Helper()
	if err := Available(); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	r, err := shared()
	if err != nil {
		t.Fatalf("starting the rig: %v", err)
	}
	return &Fixture{Fixture: (&cluster.Fixture{Cluster: r.Cluster}).In(t), Rig: r, t: t}
}

// In returns the fixture for a subtest.
func (f *Fixture) In(t testing.TB) *Fixture {
	return &Fixture{Fixture: f.Fixture.In(t), Rig: f.Rig, t: t}
}

// Kubectl runs the release's kubectl in the repository's root, and returns its standard output.
func (f *Fixture) Kubectl(args ...string) string {
	f.t.Helper()
	return f.KubectlWith(Input{}, args...)
}

// KubectlWith is Kubectl with a standard input or more environment.
func (f *Fixture) KubectlWith(input Input, args ...string) string {
	f.t.Helper()
	output, err := f.TryKubectl(input, args...)
	f.Must(err)
	return output
}

// TryKubectl is KubectlWith for a command that may fail. The error holds its standard error.
func (f *Fixture) TryKubectl(input Input, args ...string) (string, error) {
	// Not the test's context, which has ended by the time its cleanups run.
	return f.Rig.Kubectl(context.Background(), input, args...)
}

// ImportImage loads an image archive, such as the one from `make image`, into every node.
func (f *Fixture) ImportImage(archive string) {
	f.t.Helper()
	f.Must(f.Rig.ImportImage(f.t.Context(), archive))
}

// ImportPrograms gives every node an image, such as localhost/inference:test, that holds local
// static programs at its root, which is its PATH. It runs the first of them as user 65532.
func (f *Fixture) ImportPrograms(image string, programs ...string) {
	f.t.Helper()
	archive := filepath.Join(f.t.TempDir(), "image.tar")
	f.Must(packPrograms(archive, image, programs))
	f.ImportImage(archive)
}

// Node returns node-1, which has MicroK8s's control-plane label, or the worker node-2 or node-3.
func (f *Fixture) Node(name string) *Node {
	f.t.Helper()
	for _, node := range f.Rig.Nodes {
		if node.Name == name {
			return node
		}
	}
	f.t.Fatalf("the rig has no node %q", name)
	return nil
}

// Exec runs a command as root in a node's namespaces, and returns its standard output.
func (f *Fixture) Exec(node string, command ...string) string {
	f.t.Helper()
	output, err := f.Node(node).Exec(context.Background(), command...)
	f.Must(err)
	return output
}

// StopNode cuts a node's power. Kubernetes takes about 30 seconds to call it NotReady.
func (f *Fixture) StopNode(name string) {
	f.t.Helper()
	node := f.Node(name)
	f.undo(node.Start)
	f.Must(node.Stop(f.t.Context()))
}

// StartNode boots a stopped node, and waits until it is Ready under a new boot ID.
func (f *Fixture) StartNode(name string) {
	f.t.Helper()
	f.Must(f.Node(name).Start(f.t.Context()))
}

// PinNode reboots a node with only the given core, as its capacity and CPU series then show.
// Pin before starting pods there.
func (f *Fixture) PinNode(name string, core int) {
	f.t.Helper()
	node := f.Node(name)
	f.undo(func(ctx context.Context) error { return node.reboot(ctx, "") })
	f.Must(node.reboot(f.t.Context(), fmt.Sprint(core)))
}

// RestartAPIServer kills the API server, starts it again and waits until it is ready.
func (f *Fixture) RestartAPIServer() {
	f.t.Helper()
	f.Must(f.Rig.RestartAPIServer(f.t.Context()))
}

// StopPrometheus ends Prometheus, and keeps its data.
func (f *Fixture) StopPrometheus() {
	f.undo(f.Rig.StartPrometheus)
	f.Rig.StopPrometheus()
}

// StartPrometheus starts Prometheus again, and waits until it answers.
func (f *Fixture) StartPrometheus() {
	f.t.Helper()
	f.Must(f.Rig.StartPrometheus(f.t.Context()))
}

// KillContainer sends SIGKILL to the running containers in a pod's status. The kubelet restarts them.
func (f *Fixture) KillContainer(pod *v1.Pod) {
	f.t.Helper()
	err := errors.New("pod " + pod.Name + " has no running container in its status")
	for _, status := range pod.Status.ContainerStatuses {
		if status.State.Running != nil {
			id := strings.TrimPrefix(status.ContainerID, "containerd://")
			f.Exec(pod.Spec.NodeName, "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", id)
			err = nil
		}
	}
	f.Must(err)
}

func (f *Fixture) undo(restore func(context.Context) error) {
	f.t.Cleanup(func() {
		if err := restore(context.Background()); err != nil {
			f.t.Errorf("restoring the rig: %v", err)
		}
	})
}
