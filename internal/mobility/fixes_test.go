package mobility

import (
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/wattpack/wattpack/pkg/apis"
)

func TestAFixIsOneThatWouldWork(t *testing.T) {
	optedOut := func(a *app) { a.pod.Labels[apis.AdoptKey] = "false" }
	for name, c := range map[string]struct {
		changes []change
		pin     Pin
		want    string
	}{
		"adoption asks for consent": {[]change{unadopted}, EmptyDir, "wattpack adopt shop"},
		"adoption would pass it by": {[]change{unadopted, optedOut}, OnlyReplica, "kubectl -n shop annotate --overwrite deployment/web wattpack.io/may-disrupt=true"},
		"the pod itself refuses":    {[]change{onPod(apis.MayDisruptKey, "false")}, EmptyDir, "kubectl -n shop annotate --overwrite pod/web wattpack.io/may-disrupt=true"},
		"ours cannot be adopted":    {[]change{func(a *app) { a.pod.Namespace = apis.Namespace }}, OtherScheduler, "move that pod to a node that stays on"},
		"a Job's would stay anyway": {[]change{func(a *app) { a.pod.OwnerReferences[0].Kind = "Job" }, onPod(apis.DoNotDisruptKey, "true")}, Forbidden, "wait for it to end"},
		"a named node":              {nil, TiedToNode, `kubectl -n shop patch deployment/web --type=merge -p '{"spec":{"template":{"spec":{"nodeName":null}}}}'`},
		"an owner of any name": {[]change{func(a *app) { a.set.OwnerReferences[0].Name = "web; echo" }}, EmptyDir,
			"kubectl -n shop annotate --overwrite 'deployment/web; echo' wattpack.io/may-disrupt=true"},
	} {
		a := newApp()
		for _, change := range c.changes {
			change(a)
		}
		if got := a.facts().Fix(c.pin); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestABudgetThatCanNeverBeMetIsAnObstacle(t *testing.T) {
	for _, c := range []struct {
		minAvailable       string
		replicas, covered  int
		overlaps, obstacle bool
	}{
		{minAvailable: "1", replicas: 2},
		{minAvailable: "2", replicas: 2, obstacle: true},
		{minAvailable: "2", replicas: 2, covered: 3}, // another workload's pod counts too
		{minAvailable: "50%", replicas: 2},
		{minAvailable: "51%", replicas: 2, obstacle: true}, // rounded up
		{minAvailable: "1", replicas: 1, obstacle: true},
		{minAvailable: "1", replicas: 1, overlaps: true},
		{minAvailable: "2", replicas: 1, overlaps: true, obstacle: true},
	} {
		facts := newApp().facts()
		facts.Replicas = c.replicas
		facts.Surges = c.overlaps
		budget := &policyv1.PodDisruptionBudget{
			Spec:   policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.Parse(c.minAvailable))},
			Status: policyv1.PodDisruptionBudgetStatus{ExpectedPods: int32(c.covered)},
		}
		if cause, _ := facts.BudgetObstacle([]*policyv1.PodDisruptionBudget{budget}); (cause != "") != c.obstacle {
			t.Errorf("%+v: got %q", c, cause)
		}
	}
}
