package power

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// This file keeps a drain from moving a pod to a CPU architecture that its image may not be built for.

// An archQuestion is all that mayChangeArch depends on, of a pod and its node.
type archQuestion struct{ selection, arch string }

// mayChangeArch reports whether a pod's replacement could go to an architecture that it does
// not allow by name. The scheduler, not the planner, picks its node.
func (r *round) mayChangeArch(p *Pod, from *candidate) bool {
	key := archQuestion{p.selection, from.Object.Labels[v1.LabelArchStable]}
	if changesArch, known := r.changesArch[key]; known {
		return changesArch
	}
	required := nodeaffinity.GetRequiredNodeAffinity(p.Object)
	r.changesArch[key] = slices.ContainsFunc(r.candidates, func(node *candidate) bool {
		arch := node.Object.Labels[v1.LabelArchStable]
		if arch == key.arch || namesArchitecture(p.Object, arch) {
			return false
		}
		matches, _ := required.Match(node.Object)
		return matches
	})
	return r.changesArch[key]
}

// namesArchitecture reports whether a pod's node selector or required affinity lists an architecture.
func namesArchitecture(pod *v1.Pod, arch string) bool {
	if pod.Spec.NodeSelector[v1.LabelArchStable] == arch && arch != "" {
		return true
	}
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	return slices.ContainsFunc(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, func(t v1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(t.MatchExpressions, func(e v1.NodeSelectorRequirement) bool {
			return e.Key == v1.LabelArchStable && e.Operator == v1.NodeSelectorOpIn && slices.Contains(e.Values, arch)
		})
	})
}
