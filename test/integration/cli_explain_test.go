package integration

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/test/cluster"
)

func TestExplainNamesTheNodeThatTheSchedulerPicks(t *testing.T) {
	f := controlPlane.Use(t)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 8 {
		idle := 10 + random.IntN(100)
		node := cluster.Node(fmt.Sprint("node", i), fmt.Sprint(4+random.IntN(12)), fmt.Sprint(8+random.IntN(24), "Gi"),
			cluster.Label("rack", fmt.Sprint(i%2)))
		if i > 0 {
			cluster.Annotation(apis.PowerCurveKey, fmt.Sprintf("%d,%d,%d", idle, idle+random.IntN(60), idle+60+random.IntN(90)))(node)
		}
		f.AddNodes(node)
	}
	f.RunScheduler(cluster.SchedulerOptions{})

	const pods = 30
	outright := 0
	for i := range pods {
		pod := cluster.Pod(fmt.Sprint("pod", i), "wattpack", fmt.Sprint(100+random.IntN(2500), "m"), fmt.Sprint(64+random.IntN(4000), "Mi"))
		if random.IntN(4) == 0 {
			pod.Spec.NodeSelector = map[string]string{"rack": fmt.Sprint(random.IntN(2))}
		}
		e, _ := decodeCLI[live.Explanation](t, f, "explain", "-f", cliPodFile(t, f, pod))
		if len(e.Best) == 0 {
			f.WhyPending(f.Create(pod))
		} else if got := f.Place(pod); !slices.Contains(e.Best, got) {
			t.Errorf("%s went to %s, and explain named %v", pod.Name, got, e.Best)
		}
		if len(e.Best) == 1 {
			outright++
		}
	}
	used := len(f.PodsPerNode())
	t.Logf("%d of %d pods had one best node; %d nodes were used", outright, pods, used)
	if outright < pods*2/3 || used < 4 {
		t.Error("the sequence is too easy to show anything")
	}
}

func TestExplainPreviewsAnEdit(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	pod := cliPodFile(t, f, tornPod("torn"))
	edited, _ := withAffinityWeight(t, 1)

	before, _ := decodeCLI[live.Explanation](t, f, "explain", "-f", pod)
	after, _ := decodeCLI[live.Explanation](t, f, "explain", "-f", pod, "--config", cliFile(t, f, edited))
	if !slices.Equal(before.Best, []string{"hungry"}) || !slices.Equal(after.Best, []string{"frugal"}) {
		t.Errorf("got %v, then %v; want hungry, then frugal", before.Best, after.Best)
	}
}

func TestExplainFollowsABoundPodsVolume(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	cliLocalClaim(t, f, "data", "middling")
	f.Create(smallPod("db", boundTo("middling"), cluster.Spec(func(spec *v1.PodSpec) {
		spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{
			PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
		}}}
	})))

	output, _ := runCLI(t, f, "explain", "db")
	t.Log("\n" + output)
	wantMention(t, "explain", output, "Now on:   middling", "middling, the only node that fits", "VolumeBinding")
}

// cliLocalClaim makes a claim that is bound to a disk of one node.
func cliLocalClaim(t *testing.T, f *cluster.Fixture, name, node string) {
	t.Helper()
	size, modes := v1.ResourceList{v1.ResourceStorage: resource.MustParse("1Gi")}, []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}
	volumes, claims := f.Client.CoreV1().PersistentVolumes(), f.Client.CoreV1().PersistentVolumeClaims(metav1.NamespaceDefault)
	_, err := volumes.Create(t.Context(), &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.PersistentVolumeSpec{
		Capacity: size, AccessModes: modes,
		PersistentVolumeSource: v1.PersistentVolumeSource{Local: &v1.LocalVolumeSource{Path: "/data"}},
		NodeAffinity: &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{
			MatchExpressions: []v1.NodeSelectorRequirement{{Key: v1.LabelHostname, Operator: v1.NodeSelectorOpIn, Values: []string{node}}},
		}}}},
	}}, metav1.CreateOptions{})
	f.Must(err)
	_, err = claims.Create(t.Context(), &v1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       v1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: modes, Resources: v1.VolumeResourceRequirements{Requests: size}},
	}, metav1.CreateOptions{})
	f.Must(err)
	t.Cleanup(func() {
		// No controller runs to lift the finalizers.
		ctx, release := context.Background(), []byte(`{"metadata": {"finalizers": null}}`)
		_, err := claims.Patch(ctx, name, types.MergePatchType, release, metav1.PatchOptions{})
		f.Must(errors.Join(err, claims.Delete(ctx, name, metav1.DeleteOptions{})))
		_, err = volumes.Patch(ctx, name, types.MergePatchType, release, metav1.PatchOptions{})
		f.Must(errors.Join(err, volumes.Delete(ctx, name, metav1.DeleteOptions{})))
	})
}
