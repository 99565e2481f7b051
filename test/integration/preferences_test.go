package integration

import (
	"fmt"
	"maps"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/test/cluster"
)

var webPods = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}

func TestUserPreferencesOutweighEnergy(t *testing.T) {
	even := map[string]int{"frugal": 4, "middling": 4, "hungry": 4}
	for _, test := range []struct {
		name       string
		preference cluster.Option
		replicas   int
		want       map[string]int
	}{
		{"none", cluster.Spec(func(*v1.PodSpec) {}), 12, map[string]int{"frugal": 12}},
		{"preferred node affinity", preferNode("hungry"), 12, map[string]int{"hungry": 12}},
		{"preferred anti-affinity", preferApart(), 3, map[string]int{"frugal": 1, "middling": 1, "hungry": 1}},
		{"soft topology spread", spread(v1.ScheduleAnyway), 12, even},
		{"hard topology spread", spread(v1.DoNotSchedule), 12, even},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := controlPlane.Use(t)
			f.AddNodes(unequalFleet()...)
			f.RunScheduler(cluster.SchedulerOptions{})
			for i := range test.replicas {
				f.Place(smallPod(fmt.Sprint("web-", i), cluster.Label("app", "web"), test.preference))
			}
			if got := f.PodsPerNode(); !maps.Equal(got, test.want) {
				t.Errorf("pods per node = %v, want %v", got, test.want)
			}
		})
	}
}

// Upstream spreads the pods of a Service or a ReplicaSet even when nobody asked for it.
func TestAServiceAloneDoesNotSpreadItsPods(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	services := f.Client.CoreV1().Services(metav1.NamespaceDefault)
	_, err := services.Create(t.Context(), &v1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       v1.ServiceSpec{Selector: webPods.MatchLabels, ClusterIP: v1.ClusterIPNone},
	}, metav1.CreateOptions{})
	f.Must(err)
	defer func() { f.Must(services.Delete(t.Context(), "web", metav1.DeleteOptions{})) }()

	f.RunScheduler(cluster.SchedulerOptions{})
	for i := range 6 {
		wantPlaced(t, f, smallPod(fmt.Sprint("web-", i), cluster.Label("app", "web")), "frugal")
	}
}

// The preferences below have weight 1, the weakest a user can express.

func preferNode(name string) cluster.Option {
	return cluster.Spec(func(spec *v1.PodSpec) {
		spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{{
				Weight: 1,
				Preference: v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{
					{Key: v1.LabelHostname, Operator: v1.NodeSelectorOpIn, Values: []string{name}},
				}},
			}},
		}}
	})
}

func preferApart() cluster.Option {
	return cluster.Spec(func(spec *v1.PodSpec) {
		spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{{
				Weight:          1,
				PodAffinityTerm: v1.PodAffinityTerm{LabelSelector: webPods, TopologyKey: v1.LabelHostname},
			}},
		}}
	})
}

func spread(otherwise v1.UnsatisfiableConstraintAction) cluster.Option {
	return cluster.Spec(func(spec *v1.PodSpec) {
		spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: v1.LabelHostname, WhenUnsatisfiable: otherwise, LabelSelector: webPods},
		}
	})
}
