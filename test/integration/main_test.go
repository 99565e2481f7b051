// Package integration tests the built programs against one embedded control plane,
// with RBAC on and only the shipped roles.
package integration

import (
	"context"
	"errors"
	"log"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/cluster/embedded"
)

// controlPlane is shared because a process can hold only one. Tests take turns through Use.
var controlPlane *cluster.Cluster

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	if controlPlane, err = cluster.Start(ctx, embedded.Run); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, controlPlane.Stop()) }()
	if err := controlPlane.Install(ctx); err != nil {
		return err
	}
	m.Run()
	return nil
}

// unequalFleet's nodes differ only in watts per core: 1, 5 and 10.
func unequalFleet() []*v1.Node {
	node := func(name, curve string) *v1.Node {
		return cluster.Node(name, "32", "128Gi", cluster.Annotation("wattpack.io/power-curve", curve))
	}
	return []*v1.Node{node("frugal", "50,82"), node("middling", "50,210"), node("hungry", "50,370")}
}

func smallPod(name string, options ...cluster.Option) *v1.Pod {
	return cluster.Pod(name, "wattpack", "100m", "64Mi", options...)
}

func wantPlaced(t *testing.T, f *cluster.Fixture, pod *v1.Pod, want string) {
	t.Helper()
	if got := f.Place(pod); got != want {
		t.Errorf("pod %s went to %s, want %s", pod.Name, got, want)
	}
}

func wantMention(t *testing.T, what, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s does not mention %q:\n%s", what, want, text)
		}
	}
}
