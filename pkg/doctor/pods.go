package doctor

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/live"
)

func (p program) checkPods() Finding {
	switch {
	case !p.installed():
		return failure("Deployment "+p.name+" is missing", applyBase)
	case ptr.Deref(p.deployment.Spec.Replicas, 1) == 0:
		return failure(p.name+" is scaled to 0", fmt.Sprintf("run '%s scale deployment %s --replicas=1'", kubectl, p.name))
	case len(p.pods) == 0:
		return failure(p.name+" has no pods", fmt.Sprintf("'%s get events' says why they were not created", kubectl))
	}
	var troubles []string
	var fix string
	for _, pod := range p.pods {
		if !podutil.IsPodReady(&pod) {
			trouble, remedy := diagnose(&pod)
			troubles = append(troubles, pod.Name+": "+trouble)
			fix = cmp.Or(fix, remedy)
		}
	}
	ready := fmt.Sprintf("%s has %d of %s Ready", p.name, len(p.pods)-len(troubles), live.Count(len(p.pods), "pod"))
	switch len(troubles) {
	case 0:
		return okf("%s", ready)
	case len(p.pods):
		return failure(ready, fix, troubles...)
	}
	return warning(ready, fix, troubles...)
}

func diagnose(pod *v1.Pod) (trouble, fix string) {
	fix = fmt.Sprintf("'%s describe pod %s' says why", kubectl, pod.Name)
	if pod.Spec.NodeName == "" {
		return "not scheduled", fix
	}
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Waiting == nil {
			continue
		}
		switch {
		case slices.Contains(pullFailures, c.State.Waiting.Reason):
			fix = importImage
		case c.State.Waiting.Reason == "CrashLoopBackOff":
			fix = fmt.Sprintf("'%s logs --previous %s' says why", kubectl, pod.Name)
		}
		return c.State.Waiting.Reason + " on " + pod.Spec.NodeName, fix
	}
	return "not Ready on " + pod.Spec.NodeName, fix
}
