package agent

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

func (a *Agent) setSpeed(v View, now time.Time) error {
	if !maySlow(v) {
		a.idleSince = time.Time{}
		return a.CPU.Restore()
	}
	if a.idleSince.IsZero() {
		a.idleSince = now
	}
	if now.Sub(a.idleSince) < slowAfter {
		return nil
	}
	return a.CPU.Lower()
}

// maySlow reports whether the node has opted in to a slower CPU, and has no workload that would feel it.
func maySlow(v View) bool {
	if v.Node == nil || v.Power == nil {
		return false
	}
	optedIn := v.Power.Mode == apis.Active && v.Node.Labels[apis.MaySlowKey] == "true"
	isWorkload := func(p *v1.Pod) bool {
		return apis.Occupies(p) && p.Namespace != "kube-system" && p.Namespace != apis.Namespace
	}
	return optedIn && !apis.HasSleepTaint(v.Node) && !slices.ContainsFunc(v.Pods, isWorkload)
}
