package mobility

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/wattpack/wattpack/internal/shell"
)

// Budgets finds the PodDisruptionBudgets that cover a pod.
type Budgets map[string][]budget

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

// NewBudgets indexes them by namespace.
func NewBudgets(all []*policyv1.PodDisruptionBudget) Budgets {
	budgets := Budgets{}
	for _, b := range all {
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil {
			budgets[b.Namespace] = append(budgets[b.Namespace], budget{b, selector})
		}
	}
	return budgets
}

// Covering returns those of a pod. The API server refuses to evict one that has several.
func (budgets Budgets) Covering(pod *v1.Pod) (covering []*policyv1.PodDisruptionBudget) {
	for _, b := range budgets[pod.Namespace] {
		if b.selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, b.PodDisruptionBudget)
		}
	}
	return covering
}

// AllowsNow reports whether a budget would let a pod move now. One that wants its only replica
// available is kept by an overlap, unless it says outright that no pod may go.
func AllowsNow(b *policyv1.PodDisruptionBudget, way Way) bool {
	if b.Status.DisruptionsAllowed > 0 {
		return true
	}
	met := b.Status.CurrentHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
	return way == Overlap && met && !ForbidsAll(b)
}

// ForbidsAll reports whether a budget allows no eviction, however many pods are healthy.
func ForbidsAll(b *policyv1.PodDisruptionBudget) bool {
	if most := b.Spec.MaxUnavailable; most != nil {
		return most.String() == "0" || most.String() == "0%"
	}
	return b.Spec.MinAvailable != nil && b.Spec.MinAvailable.String() == "100%"
}

// BudgetObstacle says why the budgets that cover a pod would not let it move even with every
// replica healthy, and what would mend that. Both are empty if they would.
func (f Facts) BudgetObstacle(covering []*policyv1.PodDisruptionBudget) (cause, fix string) {
	switch {
	case len(covering) == 0:
		return "", ""
	case len(covering) > 1:
		cause = "no pod under two PodDisruptionBudgets can be evicted"
	case ForbidsAll(covering[0]):
		cause = "its PodDisruptionBudget allows no eviction at all"
	case f.wantsEveryReplica(covering[0]):
		cause = "its PodDisruptionBudget wants every replica available"
	default:
		return "", ""
	}
	words := []string{"edit"}
	for _, b := range covering {
		words = append(words, "poddisruptionbudget/"+b.Name)
	}
	slices.Sort(words[1:])
	return cause, shell.Kubectl(f.Pod.Namespace, words...)
}

// wantsEveryReplica reports whether a budget's minAvailable leaves no pod to evict. An only replica
// that can overlap is spared, since its replacement meets the budget first.
func (f Facts) wantsEveryReplica(b *policyv1.PodDisruptionBudget) bool {
	if b.Spec.MinAvailable == nil {
		return false
	}
	pods := max(int(b.Status.ExpectedPods), f.Replicas, 1)
	wanted, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, pods, true) // the API server has checked it
	overlaps := f.Replicas < 2 && f.WhyNoOverlap() == ""
	if overlaps {
		return wanted > pods
	}
	return wanted >= pods
}
