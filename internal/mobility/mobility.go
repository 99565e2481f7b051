// Package mobility answers "can this pod be moved, and how?". The planner, the scheduler, the
// simulator and `wattpack adopt` all ask Judge, so that they agree on what pins a node.
package mobility

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A Way is how a pod leaves a node.
type Way string

// The ways.
const (
	// WithNode is a DaemonSet's or a static pod's: it comes and goes with its node.
	WithNode Way = "WithNode"
	// Evict is for one of several replicas, while the others serve.
	Evict Way = "Evict"
	// Overlap is for an only replica whose replacement serves before it goes.
	Overlap Way = "Overlap"
	// Restart is for an only replica whose owner has consented to a gap.
	Restart Way = "Restart"
	// Never leaves the pod where it is until it ends.
	Never Way = "Never"
)

// Facts are all that is known of a pod, its workload and its namespace.
type Facts struct {
	Pod *v1.Pod
	// Workload is the kind and name of its topmost known owner, such as "Deployment/web", or is empty.
	Workload string
	// Replaced says that its owner is known to make a new pod when this one goes, and Replicas how many it wants.
	Replaced bool
	Replicas int
	// TiedToNode says that its template names a node, where its replacement would go too.
	TiedToNode bool
	// Deferred says that its template has wattpack.io/defer, so its replacement could be held for hours.
	Deferred bool
	// Surges says that it is a Deployment's whose strategy allows a pod more than its replicas.
	Surges bool
	// ExclusiveClaim names a claim of its that a second node may be unable to mount.
	ExclusiveClaim string
	// Adopted says that its namespace has opted in, and the pod has not opted out.
	Adopted bool
	// KnownScheduler says that its scheduler is ours, or is listed under power.drain.otherSchedulers.
	KnownScheduler bool
	Consent        Consent
	// NextScheduler is the scheduler that its replacement will name, or is empty for the pod's own.
	NextScheduler string
}

// A Verdict is how a pod moves, or all that keeps it from moving.
type Verdict struct {
	Way  Way
	Pins []Pin
}

// NeedsConsent reports whether may-disrupt is all that the pod lacks.
func (v Verdict) NeedsConsent() bool {
	return len(v.Pins) > 0 && !slices.ContainsFunc(v.Pins, func(p Pin) bool { return p != EmptyDir && p != OnlyReplica })
}

// Judge returns the verdict that follows from the facts.
func Judge(f Facts) Verdict {
	if apis.BelongsToNode(f.Pod) && f.Consent.ForbiddenBy == "" {
		return Verdict{Way: WithNode}
	}
	switch pins := f.pins(); {
	case len(pins) > 0:
		return Verdict{Way: Never, Pins: pins}
	case f.Replicas > 1:
		return Verdict{Way: Evict}
	case f.WhyNoOverlap() == "":
		return Verdict{Way: Overlap}
	}
	return Verdict{Way: Restart}
}

// pins returns every reason why the pod is never moved.
func (f Facts) pins() (pins []Pin) {
	if f.Consent.ForbiddenBy != "" {
		pins = append(pins, Forbidden)
	}
	// Nothing else matters of a pod that no controller would replace.
	switch owner := metav1.GetControllerOfNoCopy(f.Pod); {
	case apis.BelongsToNode(f.Pod):
		return pins
	case owner == nil:
		return append(pins, Bare)
	case owner.Kind == "Job":
		return append(pins, Job)
	}
	add := func(pin Pin, holds bool) {
		if holds {
			pins = append(pins, pin)
		}
	}
	add(HostPath, f.mountsHostPath())
	add(EmptyDir, f.losesScratchData())
	add(ResourceClaims, len(f.Pod.Spec.ResourceClaims) > 0)
	add(OtherScheduler, !f.KnownScheduler && !f.Adopted)
	add(NoOwner, !f.Replaced)
	add(TiedToNode, f.TiedToNode)
	add(Deferred, f.Deferred)
	// Adoption would let an only replica overlap, so it is not asked for consent that it would not need.
	asAdopted := f
	asAdopted.Adopted = f.Adopted || !f.KnownScheduler
	add(OnlyReplica, f.Replaced && f.Replicas < 2 && !f.Consent.Given && asAdopted.WhyNoOverlap() != "")
	return pins
}

// losesScratchData reports whether a move would discard a volume that nobody has given up.
func (f Facts) losesScratchData() bool {
	return !f.Consent.Given && slices.ContainsFunc(f.Pod.Spec.Volumes, f.NeedsConsentToLose)
}

// NeedsConsentToLose reports whether a volume ends with its pod, and has not been given up by name.
func (f Facts) NeedsConsentToLose(v v1.Volume) bool {
	scratch := v.EmptyDir != nil || v.Ephemeral != nil
	givenUp := f.Consent.Volumes != "" && slices.Contains(strings.Split(f.Consent.Volumes, ","), v.Name)
	return scratch && !givenUp
}
