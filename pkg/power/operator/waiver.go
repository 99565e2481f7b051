package operator

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/internal/power/storage"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// This file deals with the storage pods that the waiver lets go down with their node.

// storageBudgets returns, by node, the budgets that keep such pods up for now. The waiver speaks
// for one node, so it overrides only a budget that covers no pod elsewhere, as Longhorn's do, and
// on one node at a time. Under any other, such as Rook's, nodes sleep one at a time and while it
// allows a disruption.
func (s *survey) storageBudgets() map[string][]*policyv1.PodDisruptionBudget {
	spent := map[string][]*policyv1.PodDisruptionBudget{}
	for _, n := range s.Nodes {
		name := n.Object.Name
		for _, p := range n.Pods {
			if n.State.IsDown() || !storage.SleepsWith(n.Object, p.Object) || apis.BelongsToNode(p.Object) {
				continue
			}
			for _, budget := range s.budgets.Covering(p.Object) {
				if !slices.Contains(spent[name], budget) && !s.letsSleep(budget, n) {
					spent[name] = append(spent[name], budget)
				}
			}
		}
	}
	return spent
}

// letsSleep reports whether a budget lets the storage pods that it covers on a node go down now.
func (s *survey) letsSleep(budget *policyv1.PodDisruptionBudget, n *power.Node) bool {
	selector, _ := metav1.LabelSelectorAsSelector(budget.Spec.Selector) // it has matched a pod
	isCovered := func(p *power.Pod) bool {
		return p.Object.Namespace == budget.Namespace && selector.Matches(labels.Set(p.Object.Labels))
	}
	own := 0
	for _, p := range n.Pods {
		if isCovered(p) {
			own++
		}
	}
	// The status also counts the pods that wait, unbound, for a node that sleeps.
	shared := int(budget.Status.ExpectedPods) > own
	for _, other := range s.Nodes {
		if other == n || !slices.ContainsFunc(other.Pods, isCovered) {
			continue
		}
		if goesFirst(other, n) {
			return false // the budget's status shows that only a minute later
		}
		shared = true
	}
	if budget.Name == "rook-ceph-osd" {
		own = 1 // once one disk of a node has gone, Rook lets the others follow
	}
	if int(budget.Status.DisruptionsAllowed) >= own {
		return true
	}
	// Another waived node may hold the only other replica of what this budget guards.
	anotherIsDown := slices.ContainsFunc(s.Nodes, func(other *power.Node) bool {
		return other != n && storage.IsWaived(other.Object) && goesFirst(other, n)
	})
	return !shared && !anotherIsDown
}

// goesFirst reports whether a node is further on its way to sleep than another. Names break a tie.
func goesFirst(a, b *power.Node) bool {
	if a.State == apis.Draining && b.State == apis.Draining {
		return a.Object.Name < b.Object.Name
	}
	return a.State != apis.Awake
}

func budgetBlockers(budgets []*policyv1.PodDisruptionBudget) (all []apis.Blocker) {
	for _, b := range budgets {
		object := "PodDisruptionBudget " + b.Namespace + "/" + b.Name
		all = append(all, apis.Blocker{
			Reason: guard.StorageBudget, Object: object, Message: object + " lets no more storage pods go down",
			Fix: "wait for the others to be up, or see 'kubectl -n " + b.Namespace + " describe poddisruptionbudget " + b.Name + "'",
		})
	}
	return all
}

// waitsForItsNode reports whether a pending pod replaces one that went down with its node. Waking
// the node for it would undo every sleep.
func (s *survey) waitsForItsNode(pod *v1.Pod) bool {
	host := pod.Spec.NodeSelector[v1.LabelHostname]
	return host != "" && slices.ContainsFunc(s.Nodes, func(n *power.Node) bool {
		return n.Object.Labels[v1.LabelHostname] == host && storage.SleepsWith(n.Object, pod)
	})
}
