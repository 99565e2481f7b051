// Package pinning estimates how much of a node's idling a pod would be the cause of.
// Layer: models, pure.
package pinning

import (
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
)

// A Kind is the way in which a pod keeps its node awake.
type Kind string

// The kinds. The zero value is that of a pod that keeps no node awake, such as a DaemonSet's.
const (
	// Movable stays until a drain moves it.
	Movable Kind = "Movable"
	// Finishing cannot be moved, and runs to completion.
	Finishing Kind = "Finishing"
	// Lasting cannot be moved, and has no end.
	Lasting Kind = "Lasting"
)

// A Stay is how a pod keeps its node awake, and for how long.
type Stay struct {
	Kind Kind
	// Runtime is what a Finishing pod declares, or 0.
	Runtime time.Duration
}

// StayOf returns how a pod would keep its node awake. drains says that power.drain.enabled is true.
// A pod with a ReadWriteOnce claim counts as unmovable: on small clusters that is mostly a directory
// of whichever node the pod first runs on.
func StayOf(facts mobility.Facts, drains bool) Stay {
	switch way := mobility.Judge(facts).Way; {
	case way == mobility.WithNode:
		return Stay{}
	case way != mobility.Never && drains && facts.ExclusiveClaim == "":
		return Stay{Kind: Movable}
	}
	if runtime := apis.ExpectedRuntime(facts.Pod); runtime > 0 || runsToCompletion(facts.Pod) {
		return Stay{Kind: Finishing, Runtime: runtime}
	}
	return Stay{Kind: Lasting}
}

// runsToCompletion also knows the pods of workflow engines, which are no Job's.
func runsToCompletion(pod *v1.Pod) bool {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "Job" {
		return true
	}
	return pod.Spec.RestartPolicy == v1.RestartPolicyNever || pod.Spec.RestartPolicy == v1.RestartPolicyOnFailure
}

// Holds sums up the pods that keep one node awake and that no drain can move.
type Holds struct {
	lasting int
	// undeclared counts the Finishing pods without a runtime. The last of the others ends at until.
	undeclared int
	until      time.Time
}

// Add counts a pod that is on the node. One that is leaving holds nothing.
func (h *Holds) Add(pod *v1.Pod, stay Stay) {
	switch {
	case pod.DeletionTimestamp != nil || apis.IsMoving(pod):
	case stay.Kind == Lasting:
		h.lasting++
	case stay.Runtime > 0:
		if end := apis.BindTime(pod).Add(stay.Runtime); end.After(h.until) {
			h.until = end
		}
	case stay.Kind == Finishing:
		h.undeclared++
	}
}

// shortStay is the part of any runtime that is free. A node waits minutes before it sleeps, so
// a shorter Job forfeits little, and is better placed by its watts alone.
const shortStay = 10 * time.Minute

// Forced returns the share of the node's idle watts that a new pod answers for, over its stay.
//
// Lasting pods split them, so the next one is cheapest where most are: each may be deleted some
// day, and that node is the least likely to come free. A Job answers for the time by which it
// outlasts the others, and splits that with those whose end is unknown.
func (h *Holds) Forced(stay Stay, now time.Time) float64 {
	if stay.Kind == Lasting {
		return 1 / float64(h.lasting+1)
	}
	beyond := stay.Runtime - max(h.until.Sub(now), shortStay)
	if h.lasting > 0 || beyond <= 0 {
		return 0
	}
	return float64(beyond) / float64(stay.Runtime) / float64(h.undeclared+1)
}
