package scaler

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
)

// The defaults of the HPA's controller.
const (
	// cpuInitializationPeriod is how long after its start a pod may still be starting.
	cpuInitializationPeriod = 5 * time.Minute
	// initialReadinessDelay is how soon after its start a pod that was never Ready last changed.
	initialReadinessDelay = 30 * time.Second
)

// A stage says how much of a pod's CPU use over the last window is demand.
type stage int

const (
	// settled pods' use is all demand.
	settled stage = iota
	// warming pods are Ready, but the window still holds some of their start-up.
	warming
	// idle pods serve nothing: they are starting, being deleted or gone.
	idle
)

// stageOf follows groupPods in Kubernetes' pkg/controller/podautoscaler, except that a container's
// restart is a start too.
func stageOf(pod *v1.Pod, now time.Time, window time.Duration) stage {
	if pod.DeletionTimestamp != nil {
		return idle
	}
	if pod.Status.Phase == v1.PodPending {
		if pod.Status.StartTime == nil {
			return settled // nothing runs yet, so any use is of a StatefulSet's earlier pod of this name
		}
		return idle
	}
	ready := readiness(pod)
	started := lastStart(pod)
	changed := ready.LastTransitionTime.Time
	young := now.Sub(started) < cpuInitializationPeriod
	neverReady := changed.Before(started.Add(initialReadinessDelay))
	stillStarting := young || neverReady
	switch {
	case ready.Status != v1.ConditionTrue && stillStarting:
		return idle
	case ready.Status != v1.ConditionTrue:
		return settled // it has served, and may be failing its probe from overload
	case now.Sub(changed) < window && changed.Sub(started) < cpuInitializationPeriod:
		return warming
	}
	return settled
}

func readiness(pod *v1.Pod) v1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1.PodReady {
			return condition
		}
	}
	return v1.PodCondition{}
}

func lastStart(pod *v1.Pod) time.Time {
	started := pod.CreationTimestamp.Time
	if pod.Status.StartTime != nil {
		started = pod.Status.StartTime.Time
	}
	for _, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if running := container.State.Running; running != nil && running.StartedAt.After(started) {
			started = running.StartedAt.Time
		}
		// Between the tries of a crash loop, nothing runs.
		for _, ended := range []*v1.ContainerStateTerminated{container.State.Terminated, container.LastTerminationState.Terminated} {
			if ended != nil && ended.StartedAt.After(started) {
				started = ended.StartedAt.Time
			}
		}
	}
	return started
}
