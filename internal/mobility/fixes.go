package mobility

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/shell"
	"github.com/wattpack/wattpack/pkg/apis"
)

// Fix says what would remove a pin. Where one command does, it is that command. Where the owner
// must first decide something, that comes before the command.
func (f Facts) Fix(pin Pin) string {
	owner := metav1.GetControllerOfNoCopy(f.Pod)
	isJobs := owner != nil && owner.Kind == "Job"
	switch {
	case pin == Job, pin == Forbidden && isJobs: // a Job's pod stays even without its annotation
		return "wait for it to end"
	case f.Pod.Namespace == apis.Namespace:
		return "move that pod to a node that stays on"
	}
	switch pin {
	case Forbidden:
		return f.Kubectl("annotate", strings.ToLower(f.Consent.ForbiddenOn), f.Consent.ForbiddenBy+"-")
	case Bare:
		return "once it is no longer needed: " + f.Kubectl("delete", "pod/"+f.Pod.Name)
	case OtherScheduler:
		if !apis.OptsOut(f.Pod) {
			return shell.Command("wattpack", "adopt", f.Pod.Namespace)
		}
		return f.PatchTemplate(`{"metadata":{"labels":{"` + apis.AdoptKey + `":null}}}`)
	case EmptyDir, OnlyReplica:
		return f.consentFix(pin)
	case TiedToNode:
		return f.PatchTemplate(`{"spec":{"nodeName":null}}`)
	case Deferred:
		return f.PatchTemplate(`{"metadata":{"annotations":{"` + apis.DeferKey + `":null}}}`)
	case HostPath:
		return "copy its data to a node that stays on, and select that node: " + f.Edit()
	case ResourceClaims:
		return "select a node that stays on: " + f.Edit()
	}
	return "run it on a node that stays on"
}

func (f Facts) consentFix(pin Pin) string {
	if _, set := f.Pod.Annotations[apis.MayDisruptKey]; set {
		// The pod's own refusal would outrank consent on its workload.
		return f.Kubectl("annotate", "--overwrite", "pod/"+f.Pod.Name, apis.MayDisruptKey+"=true")
	}
	// Adoption asks for consent, and an only replica that can then overlap needs none.
	couldOverlap := pin == OnlyReplica && f.Surges
	adoptionHelps := !f.KnownScheduler || couldOverlap
	if !f.Adopted && !apis.OptsOut(f.Pod) && adoptionHelps {
		return shell.Command("wattpack", "adopt", f.Pod.Namespace)
	}
	return f.Kubectl("annotate", "--overwrite", f.resource(), apis.MayDisruptKey+"=true")
}

// Kubectl returns a command for the pod's namespace.
func (f Facts) Kubectl(words ...string) string { return shell.Kubectl(f.Pod.Namespace, words...) }

// Edit returns the command that opens the pod's workload in an editor.
func (f Facts) Edit() string { return f.Kubectl("edit", f.resource()) }

// PatchTemplate returns the command that merges JSON into the pod template of the pod's workload.
func (f Facts) PatchTemplate(patch string) string {
	if f.Workload == "" {
		return "have its owner merge this into its pods: " + patch
	}
	return f.Kubectl("patch", f.resource(), "--type=merge", "-p", `{"spec":{"template":`+patch+`}}`)
}

// resource names the pod's workload, or else the pod, as kubectl does.
func (f Facts) resource() string {
	if f.Workload != "" {
		return strings.ToLower(f.Workload)
	}
	return "pod/" + f.Pod.Name
}
