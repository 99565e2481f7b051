package apis

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodSettings is what a pod's annotations and labels tell Wattpack.
type PodSettings struct {
	CarbonIntensity Maybe
	Workload        string
	// MemoryNeed is in bytes, or 0.
	MemoryNeed float64
}

// ReadPod returns a pod's settings, and the values that it had to ignore.
func ReadPod(pod *v1.Pod) (PodSettings, Problems) {
	var ps Problems
	settings := PodSettings{Workload: pod.Labels[WorkloadKey], MemoryNeed: ps.memoryNeed(pod)}
	settings.CarbonIntensity = ps.number(pod.Annotations, CarbonIntensityKey, 0, maxFactor, "")
	if !settings.CarbonIntensity.Known {
		settings.CarbonIntensity = ps.number(pod.Labels, CarbonIntensityKey, 0, maxFactor, "")
	}
	ps.deadline(pod)
	ps.duration(pod.Annotations, DeferKey, longestDefer)
	return settings, ps
}

// BelongsToNode reports whether a pod comes and goes with its node, as DaemonSet and
// static pods do. A node that holds only these is empty.
func BelongsToNode(pod *v1.Pod) bool {
	if _, static := pod.Annotations[v1.MirrorPodAnnotationKey]; static {
		return true
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

// Occupies reports whether a pod keeps its node from being powered off.
func Occupies(pod *v1.Pod) bool {
	if HasEnded(pod) {
		return false
	}
	return !BelongsToNode(pod) || ForbidsDisruption(pod)
}

// ConstrainsArchitecture reports whether a pod says which CPU architectures, or which
// very nodes, it runs on.
func ConstrainsArchitecture(pod *v1.Pod) bool {
	if pod.Spec.NodeSelector[v1.LabelArchStable] != "" || pod.Spec.NodeSelector[v1.LabelHostname] != "" {
		return true
	}
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		named := slices.ContainsFunc(term.MatchExpressions, func(r v1.NodeSelectorRequirement) bool {
			return r.Key == v1.LabelArchStable
		})
		if !named && len(term.MatchFields) == 0 {
			return false
		}
	}
	return true
}
