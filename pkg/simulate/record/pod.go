package record

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/power/storage"
	"github.com/wattpack/wattpack/pkg/apis"
)

// A nature is how the controller would treat a pod once its namespace was adopted.
type nature struct {
	way mobility.Way
	// job says that it ends by itself.
	job bool
	// tied says that it could run on no node but its own.
	tied bool
	// constrained says that it has rules of placement, which a trace cannot hold.
	constrained bool
}

// natureOf asks package mobility about a pod, as the controller would, and adds what keeps its node on.
func (j *journal) natureOf(pod *v1.Pod) nature {
	namespace, known := j.others.objects("Namespace", "", pod.Namespace).(*v1.Namespace)
	if !known {
		namespace = &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: pod.Namespace}}
	}
	facts := mobility.Gather(pod, false, j.others.objects.In(mobility.AsAdopted(namespace, nil)))
	verdict := mobility.Judge(facts)
	n := nature{way: verdict.Way}

	spec := &pod.Spec
	runsOnce := !facts.Replaced && spec.RestartPolicy != v1.RestartPolicyAlways
	n.job = runsOnce || slices.Contains(verdict.Pins, mobility.Job)

	hasNodeAffinity := spec.Affinity != nil && spec.Affinity.NodeAffinity != nil
	selectsNodes := len(spec.NodeSelector) > 0 || hasNodeAffinity
	selectsOwnNode := selectsNodes && mobility.SelectsOnly(pod, spec.NodeName, maps.Values(j.nodes))
	hasLocalData := slices.Contains(verdict.Pins, mobility.HostPath) || j.hasLocalClaim(pod)
	n.tied = facts.TiedToNode || selectsOwnNode || hasLocalData

	hasRules := selectsNodes || spec.Affinity != nil || len(spec.TopologySpreadConstraints) > 0
	n.constrained = hasRules && !n.tied

	// The guard never stops a node that serves storage or runs Wattpack, so such a pod stays too.
	keepsNodeOn := storage.Serves(pod) || pod.Namespace == apis.Namespace
	if n.tied || keepsNodeOn || j.others.budgetForbids(facts) {
		n.way = mobility.Never
	}
	return n
}

// hasLocalClaim reports whether a pod has a claim that only its node can mount. One whose volume is
// unknown counts as such.
func (j *journal) hasLocalClaim(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(mounted v1.Volume) bool {
		if mounted.PersistentVolumeClaim == nil {
			return false
		}
		name := mounted.PersistentVolumeClaim.ClaimName
		volume := j.others.volumeOf(pod.Namespace, name)
		if volume == nil {
			return true
		}
		cause, _ := mobility.ClaimObstacle(name, volume, slices.Collect(maps.Values(j.nodes)))
		return cause != ""
	})
}
