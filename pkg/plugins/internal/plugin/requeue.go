package plugin

import (
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
)

// RoomEvents are the changes in a cluster that can make room for a pod.
func RoomEvents() []fwk.ClusterEventWithHint {
	return []fwk.ClusterEventWithHint{
		{Event: fwk.ClusterEvent{Resource: fwk.AssignedPod, ActionType: fwk.Delete | fwk.UpdatePodScaleDown}},
		{Event: fwk.ClusterEvent{Resource: fwk.Node, ActionType: fwk.Add | fwk.UpdateNodeAllocatable | fwk.UpdateNodeAnnotation}},
	}
}

// Retries requeues pods that wait for a time to come, of which upstream knows nothing.
type Retries struct {
	setup Setup
	// timed holds the UIDs of the pods whose retry is timed already.
	timed sync.Map
}

// Retries returns new Retries.
func (s Setup) Retries() *Retries { return &Retries{setup: s} }

// After has a pod tried again once a time has passed, unless that is arranged already.
func (r *Retries) After(wait time.Duration, pod *v1.Pod) {
	if _, timed := r.timed.LoadOrStore(pod.UID, nil); timed {
		return
	}
	if !r.setup.Fleet.After(wait, func() {
		r.timed.Delete(pod.UID)
		r.setup.Handle.Activate(klog.Background(), map[string]*v1.Pod{string(pod.UID): pod})
	}) {
		r.timed.Delete(pod.UID)
	}
}
