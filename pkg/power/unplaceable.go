package power

import (
	"encoding/json"
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file tells that a pending pod fits nowhere without asking the framework, so that a backlog costs a round little.

// A podSignature is the same for pods that the scheduler's filters cannot tell apart. If one of them
// fits nowhere, the others need not be tried.
type podSignature = unique.Handle[string]

// signatureOf returns a pod's signature: all of the pod but what differs between replicas and means
// nothing to a filter.
func signatureOf(p *Pod) podSignature {
	if p.signature != (podSignature{}) {
		return p.signature
	}
	pod := v1.Pod{Spec: *p.Object.Spec.DeepCopy()}
	pod.Namespace = p.Object.Namespace
	pod.Labels = p.Object.Labels
	pod.Annotations = p.Object.Annotations
	pod.Spec.Hostname = ""
	// The volume with a pod's token has a random name.
	pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Projected != nil })
	for _, containers := range [][]v1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = nil
			containers[i].Env = nil
		}
	}
	encoded, err := json.Marshal(&pod)
	if err != nil || hasOwnClaims(p.Object) {
		encoded = []byte(p.Object.UID)
	}
	p.signature = unique.Make(string(encoded))
	return p.signature
}

// hasOwnClaims reports whether a pod may have claims that were made for it alone, which its spec does not name.
func hasOwnClaims(pod *v1.Pod) bool {
	return len(pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Ephemeral != nil })
}

// dependsOnOtherPods reports whether a pod has a spread or an affinity, so that placing other pods may make it fit.
func dependsOnOtherPods(pod *v1.Pod) bool {
	if len(pod.Spec.TopologySpreadConstraints) > 0 {
		return true
	}
	affinity := pod.Spec.Affinity
	if affinity == nil {
		return false
	}
	return affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil
}

// mayTakePods reports whether a node takes pods, or a pending pod could have it woken or tried again.
func (node *candidate) mayTakePods() bool {
	return node.schedulable || node.canBringUp() || node.State == apis.Failed
}

// mostRoom returns the most CPU, and the most memory, that any such node has free.
func (r *round) mostRoom() (most Amount) {
	for _, node := range r.candidates {
		if node.mayTakePods() {
			most = most.atLeast(node.free)
		}
	}
	return most
}

// anyHasRoom reports whether one such node has both the CPU and the memory for a pod.
func (r *round) anyHasRoom(p *Pod) bool {
	return slices.ContainsFunc(r.candidates, func(node *candidate) bool { return node.free.holds(p.requests) && node.mayTakePods() })
}

// skipUnplaceable returns the queue without the pods that the last rounds found no place for.
func (h *History) skipUnplaceable(pending []*Pod) []*Pod {
	h.skipped = len(h.unplaceable) > 0
	if !h.skipped {
		return pending
	}
	return slices.DeleteFunc(slices.Clone(pending), func(p *Pod) bool { return h.unplaceable[signatureOf(p)] })
}

// noteUnplaceable keeps pods that fit nowhere from starving those behind them. If this round ran out
// of effort after finding some, the next skips them. Otherwise the next tries the whole queue again.
func (h *History) noteUnplaceable(failed map[podSignature]int) {
	if !h.cutShort || len(failed) == 0 {
		h.unplaceable = nil
		return
	}
	if h.unplaceable == nil {
		h.unplaceable = map[podSignature]bool{}
	}
	for signature := range failed {
		h.unplaceable[signature] = true
	}
}
