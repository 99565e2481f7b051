package move

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/wattpack/wattpack/pkg/apis"
)

// drainTime lets proxies and ingress controllers notice that a pod has left its Services, and its
// last requests end. Many servers exit at once on SIGTERM.
const drainTime = 5 * time.Second

// A Step is what a move needs next.
type Step string

// The steps.
const (
	Wait          Step = "Wait"
	LeaveServices Step = "LeaveServices"
	Evict         Step = "Evict"
	CallOff       Step = "CallOff"
)

// A Move is a moving pod, and what the controller's caches show around it.
type Move struct {
	Pod *v1.Pod
	// Deployment is nil if that is gone. Others are its pods.
	Deployment *appsv1.Deployment
	Others     []*v1.Pod
	// Wanted says that the pod's node is still being drained, and Forbidden that its owner has since protected it or withdrawn consent.
	Wanted, Forbidden bool
}

// A network is a namespace's Services, and their endpoints.
type network struct {
	services []v1.Service
	slices   []discoveryv1.EndpointSlice
}

// nextStep chooses from the pod and its surroundings alone, so that any leader chooses alike.
func nextStep(m Move, n network, now time.Time) Step {
	r := recordOf(m.Pod)
	replaced := m.isReplaced(n, now)
	// With no replacement, the pod must serve again if its drain is over, or if it has left its Services already.
	noLongerWaits := !m.Wanted || !r.Left.IsZero()
	neededBack := !replaced && noLongerWaits
	// Without its Deployment, the pod is the garbage collector's, or was orphaned on purpose.
	mustStay := m.Forbidden || m.Deployment == nil || neededBack
	switch {
	case m.Pod.DeletionTimestamp != nil:
		return Wait
	case mustStay && r.canUndo():
		return CallOff
	case m.Forbidden || !replaced:
		return Wait
	case len(n.selecting(m.Pod)) > 0:
		return LeaveServices
	case n.routesTo(m.Pod) || now.Sub(r.Left).Abs() < drainTime:
		return Wait
	}
	return Evict
}

// isReplaced reports whether the Deployment can do without the pod. After a rollout or a scaling
// in mid-move, any pod of its will do, or none.
func (m Move) isReplaced(n network, now time.Time) bool {
	if m.Deployment == nil {
		return false
	}
	if m.Deployment.Spec.Replicas != nil && *m.Deployment.Spec.Replicas == 0 {
		return true
	}
	return slices.ContainsFunc(m.Others, func(other *v1.Pod) bool {
		if other.DeletionTimestamp != nil || apis.IsMoving(other) || !podutil.IsPodReady(other) {
			return false
		}
		minReady := time.Duration(m.Deployment.Spec.MinReadySeconds) * time.Second
		if minReady > 0 && now.Sub(podutil.GetPodReadyCondition(other.Status).LastTransitionTime.Time) < minReady {
			return false
		}
		// A label that the old pod got at run time can put it in Services that the template does not.
		services := slices.Concat(n.selecting(other), n.selecting(m.Pod))
		return !slices.ContainsFunc(services, func(s v1.Service) bool { return !n.serves(s.Name, other) })
	})
}

// selecting returns the Services that a pod is to be in.
func (n network) selecting(pod *v1.Pod) []v1.Service {
	return slices.DeleteFunc(slices.Clone(n.services), func(s v1.Service) bool {
		selects := len(s.Spec.Selector) > 0 && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(pod.Labels))
		return !selects || s.Spec.Type == v1.ServiceTypeExternalName
	})
}

// serves reports whether a Service has the pod as a ready endpoint.
func (n network) serves(service string, pod *v1.Pod) bool {
	return slices.ContainsFunc(n.slices, func(s discoveryv1.EndpointSlice) bool {
		return s.Labels[discoveryv1.LabelServiceName] == service && slices.ContainsFunc(s.Endpoints, func(e discoveryv1.Endpoint) bool {
			ready := e.Conditions.Ready == nil || *e.Conditions.Ready
			return ready && isOf(e, pod)
		})
	})
}

// routesTo reports whether any Service with a selector still lists the pod.
func (n network) routesTo(pod *v1.Pod) bool {
	return slices.ContainsFunc(n.services, func(s v1.Service) bool { return len(s.Spec.Selector) > 0 && n.serves(s.Name, pod) })
}

func isOf(e discoveryv1.Endpoint, pod *v1.Pod) bool {
	return e.TargetRef != nil && e.TargetRef.UID == pod.UID
}

// labelsToLeave returns a label for each of the pod's Services, whose removal takes it out of that one.
func (n network) labelsToLeave(pod *v1.Pod) (keys []string) {
	for _, service := range n.selecting(pod) {
		selected := slices.Sorted(maps.Keys(service.Spec.Selector))
		if !slices.ContainsFunc(selected, func(key string) bool { return slices.Contains(keys, key) }) {
			keys = append(keys, selected[0])
		}
	}
	return keys
}
