package operator

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/power"
)

// countWorkloads gives every pod its workload. Ready pods are counted here, because a
// controller's status lags an eviction.
func (s *survey) countWorkloads(v *view) error {
	budgets, err := v.others.Policy().V1().PodDisruptionBudgets().Lister().List(labels.Everything())
	if err != nil {
		return err
	}
	spent := spentBudgets(budgets)
	workloads := map[types.UID]*power.Workload{}
	for _, p := range v.pods {
		pod, owner := p.Object, metav1.GetControllerOfNoCopy(p.Object)
		if owner == nil {
			continue
		}
		w, seen := workloads[owner.UID]
		if !seen {
			w = v.workload(pod.Namespace, owner)
			workloads[owner.UID] = w
		}
		if p.Workload = w; w == nil {
			continue
		}
		if pod.DeletionTimestamp == nil && podutil.IsPodReady(pod) {
			w.Ready++
		}
		if pod.CreationTimestamp.After(w.Newest) {
			w.Newest = pod.CreationTimestamp.Time
		}
		w.Blocked = w.Blocked || slices.ContainsFunc(spent[pod.Namespace], func(s labels.Selector) bool { return s.Matches(labels.Set(pod.Labels)) })
	}
	return nil
}

// spentBudgets returns, by namespace, the selectors of the budgets that allow no eviction.
func spentBudgets(budgets []*policyv1.PodDisruptionBudget) map[string][]labels.Selector {
	spent := map[string][]labels.Selector{}
	for _, b := range budgets {
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil && b.Status.DisruptionsAllowed <= 0 {
			spent[b.Namespace] = append(spent[b.Namespace], selector)
		}
	}
	return spent
}

// workload returns nil for an owner that is gone, or of a kind not known to replace its pods.
func (v *view) workload(namespace string, owner *metav1.OwnerReference) *power.Workload {
	of := func(object metav1.Object, replicas *int32) *power.Workload {
		if object.GetUID() != owner.UID || object.GetDeletionTimestamp() != nil {
			return nil
		}
		return &power.Workload{Key: string(owner.UID), Replicas: int(ptr.Deref(replicas, 1))}
	}
	switch owner.Kind {
	case "ReplicaSet":
		if o, err := v.others.Apps().V1().ReplicaSets().Lister().ReplicaSets(namespace).Get(owner.Name); err == nil {
			return of(o, o.Spec.Replicas)
		}
	case "StatefulSet":
		if o, err := v.others.Apps().V1().StatefulSets().Lister().StatefulSets(namespace).Get(owner.Name); err == nil {
			return of(o, o.Spec.Replicas)
		}
	case "ReplicationController":
		if o, err := v.others.Core().V1().ReplicationControllers().Lister().ReplicationControllers(namespace).Get(owner.Name); err == nil {
			return of(o, o.Spec.Replicas)
		}
	}
	return nil
}

func ownedBy(pod *v1.Pod, uid types.UID) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.UID == uid
}
