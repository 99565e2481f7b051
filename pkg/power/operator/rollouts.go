package operator

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// awaitRollouts keeps nodes up through a DaemonSet's rolling update. A single sleeping node
// uses up its maxUnavailable of 1, and would stall it for all.
func (v *view) awaitRollouts(s *survey) error {
	sets, err := v.others.Apps().V1().DaemonSets().Lister().List(labels.Everything())
	if err != nil {
		return err
	}
	for _, set := range sets {
		if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType || !rollingOut(set, s.Nodes) {
			continue
		}
		why := "DaemonSet " + set.Namespace + "/" + set.Name + " is being rolled out"
		s.NoSleep = cmp.Or(s.NoSleep, why)
		for _, n := range s.Nodes {
			if n.State == apis.Asleep && slices.ContainsFunc(n.Pods, func(p *power.Pod) bool { return ownedBy(p.Object, set.UID) }) {
				n.Summons = why
			}
		}
	}
	return nil
}

// rollingOut also looks at the pods: our taint takes a node out of the DaemonSet's own counts.
func rollingOut(set *appsv1.DaemonSet, nodes []*power.Node) bool {
	if set.Status.UpdatedNumberScheduled < set.Status.DesiredNumberScheduled {
		return true
	}
	current, err := strconv.Atoi(set.Annotations[appsv1.DeprecatedTemplateGeneration])
	if err != nil || current <= 1 {
		return false
	}
	return slices.ContainsFunc(nodes, func(n *power.Node) bool {
		return n.State == apis.Asleep && slices.ContainsFunc(n.Pods, func(p *power.Pod) bool {
			return ownedBy(p.Object, set.UID) && p.Object.DeletionTimestamp != nil
		})
	})
}
