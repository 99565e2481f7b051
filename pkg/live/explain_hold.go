package live

import (
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/hold/allowance"
	"github.com/wattpack/wattpack/pkg/apis"
)

// noteHold says whether a pod is held, or may be. It reads the start from the pod's condition, since the scheduler
// chose that with all held pods in view.
func (e *Explanation) noteHold(pod *v1.Pod) {
	e.Held = allowance.HoldOf(pod)
	if e.Held != nil {
		e.notef("The pod wakes no node while it is held, and is shown where it would go now. To release it, annotate it with %s=0s.", apis.DeferKey)
		return
	}
	if asked := (allowance.Facts{Pod: pod}).Asked(); asked > 0 && allowance.Holdable(pod) {
		e.notef("The pod may be held for up to %s, if a forecast shows a cleaner or cheaper time.", asked)
	}
}
