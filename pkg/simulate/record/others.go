package record

import (
	"context"
	"errors"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	policylisters "k8s.io/client-go/listers/policy/v1"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/mobility/cached"
)

// others are the objects that tell whether a pod can move. The listers are nil if they may not be read.
type others struct {
	objects mobility.Objects
	volumes corelisters.PersistentVolumeLister
	budgets policylisters.PodDisruptionBudgetLister
}

// othersIn returns listers of those objects. It must be called before the factory starts.
func othersIn(f informers.SharedInformerFactory) others {
	return others{
		objects: cached.ForController(f),
		volumes: f.Core().V1().PersistentVolumes().Lister(),
		budgets: f.Policy().V1().PodDisruptionBudgets().Lister(),
	}
}

// checkOthers returns an error unless every kind of othersIn can be listed.
func checkOthers(ctx context.Context, client kubernetes.Interface) error {
	const all = metav1.NamespaceAll
	core := client.CoreV1()
	apps := client.AppsV1()
	return errors.Join(
		canList(ctx, core.Namespaces().List),
		canList(ctx, core.PersistentVolumes().List),
		canList(ctx, core.PersistentVolumeClaims(all).List),
		canList(ctx, core.ReplicationControllers(all).List),
		canList(ctx, apps.Deployments(all).List),
		canList(ctx, apps.ReplicaSets(all).List),
		canList(ctx, apps.StatefulSets(all).List),
		canList(ctx, apps.DaemonSets(all).List),
		canList(ctx, client.PolicyV1().PodDisruptionBudgets(all).List),
	)
}

func canList[L any](ctx context.Context, list func(context.Context, metav1.ListOptions) (L, error)) error {
	_, err := list(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// volumeOf returns the volume that a claim is bound to, or nil.
func (o others) volumeOf(namespace, name string) *v1.PersistentVolume {
	claim, known := o.objects("PersistentVolumeClaim", namespace, name).(*v1.PersistentVolumeClaim)
	if !known || o.volumes == nil {
		return nil
	}
	volume, _ := o.volumes.Get(claim.Spec.VolumeName) // nil if there is none
	return volume
}

// budgetForbids reports whether a PodDisruptionBudget would never let a pod move.
func (o others) budgetForbids(facts mobility.Facts) bool {
	if o.budgets == nil || !facts.Replaced {
		return false
	}
	all, _ := o.budgets.PodDisruptionBudgets(facts.Pod.Namespace).List(labels.Everything()) // a cache does not fail
	covering := mobility.NewBudgets(all).Covering(facts.Pod)
	if len(covering) == 0 {
		return false
	}
	cause, _ := facts.BudgetObstacle(covering)
	return cause != ""
}
