// Package e2e tests the built programs against released Kubernetes binaries and a real Prometheus.
//
// WATTPACK_KUBERNETES lists the versions, separated by spaces. Each one's programs are in
// $WATTPACK_TOOLS/kubernetes-VERSION/bin, by default under ~/.cache/wattpack.
package e2e

import (
	"cmp"
	"os"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/wattpack/wattpack/test/cluster"
)

func releases() []string {
	return strings.Fields(cmp.Or(os.Getenv("WATTPACK_KUBERNETES"), "1.32.3 1.34.3"))
}

func TestReleasedAPIServers(t *testing.T) {
	for _, release := range releases() {
		t.Run(release, func(t *testing.T) {
			var flags []string
			betaClaims := version.MustParse(release).LessThan(version.MajorMinor(1, 34))
			if betaClaims {
				// Without these the server drops a pod's claims. The scheduler cannot read this beta API.
				flags = []string{"--feature-gates=DynamicResourceAllocation=true", "--runtime-config=resource.k8s.io/v1beta1=true"}
			}
			c := startRelease(t, release, flags...)

			t.Run("pods are bound", func(t *testing.T) { testPodsAreBound(t, c) })
			if betaClaims {
				t.Run("a pod with claims stays pending", func(t *testing.T) { testClaimStaysPending(t, c) })
			}
		})
	}
}

func runOnTwoNodes(t *testing.T, c *cluster.Cluster) *cluster.Fixture {
	t.Helper()
	f := c.Use(t)
	f.AddNodes(
		cluster.Node("green", "8", "16Gi", cluster.Annotation("greenFactor", "2"), cluster.Annotation("carbonPenalty", "0.5")),
		cluster.Node("grey", "8", "16Gi"),
	)
	f.RunScheduler(cluster.SchedulerOptions{})
	return f
}

func testPodsAreBound(t *testing.T, c *cluster.Cluster) {
	f := runOnTwoNodes(t, c)
	for _, profile := range []string{"wattpack", "wattpack-classic"} {
		if node := f.Place(cluster.Pod(profile, profile, "500m", "1Gi")); node != "green" {
			t.Errorf("%s placed its pod on %s, want green", profile, node)
		}
		f.WaitForEvent(profile, "Scheduled")
	}
}

func testClaimStaysPending(t *testing.T, c *cluster.Cluster) {
	f := runOnTwoNodes(t, c)
	pod := f.Create(cluster.Pod("trainer", "wattpack", "500m", "1Gi", cluster.Spec(func(spec *v1.PodSpec) {
		spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimName: new("gpu")}}
	})))
	if len(pod.Spec.ResourceClaims) == 0 {
		t.Fatal("the server dropped the pod's claim")
	}
	if why := f.WhyPending(pod); !strings.Contains(strings.ToLower(why), "claim") {
		t.Errorf("the pod is pending because %q, want its claim named as the cause", why)
	}
	f.Place(cluster.Pod("next-in-line", "wattpack", "500m", "1Gi"))
}
