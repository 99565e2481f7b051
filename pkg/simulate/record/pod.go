package record

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// movable reports whether a pod would be replaced if it were evicted, and lose nothing by it.
// A claim may be for a local disk, so it counts as local data.
func movable(pod *v1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && slices.Contains([]string{"ReplicaSet", "ReplicationController", "StatefulSet"}, owner.Kind) &&
		pod.Annotations["wattpack.io/do-not-disrupt"] != "true" && pod.Spec.NodeSelector[v1.LabelHostname] == "" &&
		!slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool {
			return v.HostPath != nil || v.EmptyDir != nil || v.PersistentVolumeClaim != nil || v.Ephemeral != nil
		})
}

func finished(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed
}

func bindTime(pod *v1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == v1.PodScheduled && c.Status == v1.ConditionTrue {
			return c.LastTransitionTime.Time
		}
	}
	return pod.CreationTimestamp.Time // it was created with its node's name
}

// startTime returns when the last container started, if the pod says, and whether it has run.
func startTime(pod *v1.Pod) (at time.Time, ran bool) {
	for _, c := range pod.Status.ContainerStatuses {
		if state := c.State.Running; state != nil {
			at = later(at, state.StartedAt.Time)
		} else if state := c.State.Terminated; state != nil {
			at = later(at, state.StartedAt.Time)
		}
	}
	return at, pod.Status.Phase == v1.PodRunning || finished(pod) && !at.IsZero()
}

func finishTime(pod *v1.Pod) (at time.Time) {
	for _, c := range pod.Status.ContainerStatuses {
		if state := c.State.Terminated; state != nil {
			at = later(at, state.FinishedAt.Time)
		}
	}
	return at
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
