package record

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// movable reports whether a pod would be replaced if it were evicted, and lose nothing by it.
// A claim may be for a local disk, so it counts as local data.
func movable(pod *v1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && slices.Contains([]string{"ReplicaSet", "ReplicationController", "StatefulSet"}, owner.Kind) &&
		!apis.ForbidsDisruption(pod) && pod.Spec.NodeSelector[v1.LabelHostname] == "" &&
		!slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool {
			return v.HostPath != nil || v.EmptyDir != nil || v.PersistentVolumeClaim != nil || v.Ephemeral != nil
		})
}
