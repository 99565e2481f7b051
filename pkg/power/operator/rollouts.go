package operator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// daemonStartTime is how long after its node a DaemonSet's pod has to become Ready.
const daemonStartTime = 5 * time.Minute

// awaitRollouts keeps nodes up through a DaemonSet's rolling update. A single sleeping node
// uses up its maxUnavailable of 1, and would stall it for all.
func (v *view) awaitRollouts(s *survey) error {
	sets, err := v.others.Apps().V1().DaemonSets().Lister().List(labels.Everything())
	if err != nil {
		return err
	}
	slices.SortFunc(sets, func(a, b *appsv1.DaemonSet) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, set := range sets {
		s.awaitFirstRollout(set)
		if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			continue
		}
		if outdated(set) == 0 && !waitsForSleeper(set, s.Nodes) {
			continue
		}
		name := "DaemonSet " + set.Namespace + "/" + set.Name
		if dead := stalledBy(set, s); len(dead) > 0 {
			s.warnings = append(s.warnings, "the rollout of "+name+" waits for a node that is not Ready ("+someOf(dead)+
				"), so nodes sleep without waiting for it; bring that node back, or delete it")
			continue
		}
		why := name + " is being rolled out"
		s.NoSleep = cmp.Or(s.NoSleep, why)
		for _, n := range s.Nodes {
			if n.State == apis.Asleep && podOf(set, n) != nil {
				n.Summons = why
			}
		}
	}
	return nil
}

// outdated counts the nodes that lack its present revision.
func outdated(set *appsv1.DaemonSet) int {
	return int(max(set.Status.DesiredNumberScheduled-set.Status.UpdatedNumberScheduled, 0))
}

// waitsForSleeper reports whether a rollout has deleted a pod on a sleeping node, which cannot end
// it. It looks at the pods, because our taint takes a node out of the DaemonSet's own counts.
func waitsForSleeper(set *appsv1.DaemonSet, nodes []*power.Node) bool {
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

// stalledBy names the dead nodes that a rollout waits for, if keeping the others up would not help it.
func stalledBy(set *appsv1.DaemonSet, s *survey) (dead []string) {
	for _, n := range s.Nodes {
		pod := podOf(set, n)
		since, ready := apis.ReadySince(n.Object)
		switch {
		case pod == nil || n.State.IsDown():
		case !ready:
			dead = append(dead, n.Object.Name)
		case !podutil.IsPodReady(pod) && s.Now.Sub(since) > daemonStartTime:
			// The rollout is at work here, or its revision is broken. A node that slept would come back with that.
			return nil
		}
	}
	onlyDeadAreLeft := outdated(set) <= len(dead) && !waitsForSleeper(set, s.Nodes)
	if onlyDeadAreLeft || len(dead) >= updatedAtOnce(set) {
		return dead
	}
	return nil
}

// updatedAtOnce is how many nodes a rollout works on before it waits for one of them.
func updatedAtOnce(set *appsv1.DaemonSet) int {
	most := 1
	if update := set.Spec.UpdateStrategy.RollingUpdate; update != nil {
		for _, limit := range []*intstr.IntOrString{update.MaxUnavailable, update.MaxSurge} {
			nodes, _ := intstr.GetScaledValueFromIntOrPercent(limit, int(set.Status.DesiredNumberScheduled), true) // 0 if it is not set
			most = max(most, nodes)
		}
	}
	return most
}

// podOf returns a DaemonSet's pod on a node, or nil.
func podOf(set *appsv1.DaemonSet, n *power.Node) *v1.Pod {
	for _, p := range n.Pods {
		if ownedBy(p.Object, set.UID) {
			return p.Object
		}
	}
	return nil
}

// someOf lists the first few of some names.
func someOf(names []string) string {
	const most = 3
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}
