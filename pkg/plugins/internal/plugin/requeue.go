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
	// timed holds, by UID, when each pod's next retry is.
	timed sync.Map
}

// Retries returns new Retries.
func (s Setup) Retries() *Retries { return &Retries{setup: s} }

// At has a pod tried again at a time, unless it will be by then already.
func (r *Retries) At(when, now time.Time, pod *v1.Pod) {
	if next, timed := r.timed.Load(pod.UID); timed && !next.(time.Time).After(when) {
		return
	}
	r.timed.Store(pod.UID, when)
	retry := func() {
		r.timed.CompareAndDelete(pod.UID, when)
		r.setup.Handle.Activate(klog.Background(), map[string]*v1.Pod{string(pod.UID): pod})
	}
	started := r.setup.Fleet.After(when.Sub(now), retry)
	if !started {
		r.timed.Delete(pod.UID)
	}
}
