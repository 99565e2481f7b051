package shortlist

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
)

// mayMislead reports whether something that the index knows nothing of could decide a pod's node.
func mayMislead(pod *v1.Pod, nodes fwk.NodeInfoLister) bool {
	switch {
	case pod.Status.NominatedNodeName != "", pod.Spec.SchedulingGroup != nil:
		return true
	case len(pod.Spec.ResourceClaims) > 0: // a claim may rank its devices
		return true
	}
	return hasPreferences(pod) || matchesOthersPreferences(pod, nodes)
}

// hasPreferences reports whether a pod has a soft affinity or a soft topology spread.
func hasPreferences(pod *v1.Pod) bool {
	for _, spread := range pod.Spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == v1.ScheduleAnyway {
			return true
		}
	}
	switch a := pod.Spec.Affinity; {
	case a == nil:
		return false
	case a.NodeAffinity != nil && len(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0:
		return true
	case a.PodAffinity != nil && len(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0:
		return true
	default:
		return a.PodAntiAffinity != nil && len(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0
	}
}

// matchesOthersPreferences reports whether a running pod would rather be near this one, or far from
// it. InterPodAffinity scores those terms too. A namespace selector is taken to select any.
func matchesOthersPreferences(pod *v1.Pod, nodes fwk.NodeInfoLister) bool {
	withAffinity, err := nodes.HavePodsWithAffinityList()
	if err != nil {
		return true
	}
	selects := func(term fwk.AffinityTerm) bool {
		_, selectsNamespaces := term.NamespaceSelector.Requirements()
		inScope := selectsNamespaces || term.Namespaces.Has(pod.Namespace)
		return inScope && term.Selector.Matches(labels.Set(pod.Labels))
	}
	prefers := func(term fwk.WeightedAffinityTerm) bool { return selects(term.AffinityTerm) }
	for _, node := range withAffinity {
		for _, other := range node.GetPodsWithAffinity() {
			if slices.ContainsFunc(other.GetRequiredAffinityTerms(), selects) ||
				slices.ContainsFunc(other.GetPreferredAffinityTerms(), prefers) ||
				slices.ContainsFunc(other.GetPreferredAntiAffinityTerms(), prefers) {
				return true
			}
		}
	}
	return false
}

// admission returns the test that keeps sleeping and unselected nodes from filling the ranking.
// It also leaves out a node with a PreferNoSchedule taint, which wins only when no other fits.
func admission(ctx context.Context, pod *v1.Pod) func(*v1.Node) bool {
	logger := klog.FromContext(ctx)
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	return func(node *v1.Node) bool {
		for i := range node.Spec.Taints {
			taint := &node.Spec.Taints[i]
			if !apis.IsSteeringTaint(*taint) && !corev1.TolerationsTolerateTaint(logger, pod.Spec.Tolerations, taint, false) {
				return false
			}
		}
		selected, _ := required.Match(node) // a term that cannot be read selects nothing
		return selected
	}
}
