package operator

import (
	"cmp"
	"slices"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// awaitFirstRollout has the nodes of a new DaemonSet up until its pods are Ready on all of them at
// once, which is what helm install --wait looks for. It gives up after the time for a wake and a
// pod's start, so that a broken DaemonSet keeps no node on for good.
func (s *survey) awaitFirstRollout(set *appsv1.DaemonSet) {
	age := s.Now.Sub(set.CreationTimestamp.Time).Abs() // the API server's clock may be ahead
	if s.Config.Mode != apis.Active || set.DeletionTimestamp != nil || age > s.Config.Timeouts.Wake.Duration+daemonStartTime {
		return
	}
	nodes := slices.DeleteFunc(selectedBy(set, s.Nodes), func(n *power.Node) bool { return !canTakePart(n) })
	if !slices.ContainsFunc(nodes, func(n *power.Node) bool { return awaitsPod(set, n) }) {
		return
	}
	for _, n := range nodes {
		if !n.State.IsDown() || awaitsPod(set, n) {
			n.Summons = cmp.Or(n.Summons, "the new DaemonSet "+set.Namespace+"/"+set.Name+" is being rolled out")
		}
	}
}

// selectedBy returns the nodes on which a DaemonSet would run if all were awake.
func selectedBy(set *appsv1.DaemonSet, nodes []*power.Node) (selected []*power.Node) {
	spec := set.Spec.Template.Spec.DeepCopy()
	daemonutil.AddOrUpdateDaemonPodTolerations(spec)
	required := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	repels := func(t *v1.Taint) bool { return t.Effect != v1.TaintEffectPreferNoSchedule }
	for _, n := range nodes {
		matches, _ := required.Match(n.Object)
		namesAnother := spec.NodeName != "" && spec.NodeName != n.Object.Name
		if !matches || namesAnother {
			continue
		}
		taints := apis.AsIfAwake(n.Object).Spec.Taints
		if _, repelled := corev1.FindMatchingUntoleratedTaint(logr.Discard(), taints, spec.Tolerations, repels, true); !repelled {
			selected = append(selected, n)
		}
	}
	return selected
}

// canTakePart is false for a node that is dead or cannot be woken. Keeping the others up would not help it.
func canTakePart(n *power.Node) bool {
	if n.State.IsDown() {
		return n.State != apis.Failed && !n.Unreachable
	}
	return apis.IsReady(n.Object)
}

// awaitsPod reports whether a first rollout has yet to succeed on a node. A pod is not Ready while
// its node is down, so there it is enough that it has run; otherwise each sleep would end in a wake.
func awaitsPod(set *appsv1.DaemonSet, n *power.Node) bool {
	pod := podOf(set, n)
	switch {
	case pod == nil:
		return true
	case n.State.IsDown():
		return pod.Status.Phase != v1.PodRunning
	}
	return !podutil.IsPodReady(pod)
}
