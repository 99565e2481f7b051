package apis

import (
	"time"

	v1 "k8s.io/api/core/v1"
)

// HasEnded reports whether a pod has succeeded or failed.
func HasEnded(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed
}

// BindTime returns when a bound pod got its node.
func BindTime(pod *v1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == v1.PodScheduled && c.Status == v1.ConditionTrue {
			return c.LastTransitionTime.Time
		}
	}
	return pod.CreationTimestamp.Time // it was created with its node's name
}

// StartTime returns when the last container started, if the pod says, and whether it has run.
func StartTime(pod *v1.Pod) (at time.Time, ran bool) {
	for _, c := range pod.Status.ContainerStatuses {
		if state := c.State.Running; state != nil {
			at = later(at, state.StartedAt.Time)
		} else if state := c.State.Terminated; state != nil {
			at = later(at, state.StartedAt.Time)
		}
	}
	ranAndEnded := HasEnded(pod) && !at.IsZero()
	return at, pod.Status.Phase == v1.PodRunning || ranAndEnded
}

// FinishTime returns when the last container ended, or zero if the pod does not say.
func FinishTime(pod *v1.Pod) (at time.Time) {
	for _, c := range pod.Status.ContainerStatuses {
		if state := c.State.Terminated; state != nil {
			at = later(at, state.FinishedAt.Time)
		}
	}
	return at
}

// later returns the later of two times.
func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
