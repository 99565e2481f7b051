package apis

import v1 "k8s.io/api/core/v1"

// The annotations by which users tell the cluster autoscaler, Karpenter and the descheduler to keep off.
const (
	SafeToEvictKey       = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	scaleDownDisabledKey = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	karpenterDisruptKey  = "karpenter.sh/do-not-disrupt"
	karpenterEvictKey    = "karpenter.sh/do-not-evict"
	karpenterNodeKey     = "karpenter.sh/do-not-consolidate"
	preferNoEvictionKey  = "descheduler.alpha.kubernetes.io/prefer-no-eviction"
)

// ProhibitionKeys returns the annotations of a pod that ForbidsDisruption reads.
func ProhibitionKeys() []string {
	return []string{DoNotDisruptKey, karpenterDisruptKey, karpenterEvictKey, SafeToEvictKey, preferNoEvictionKey}
}

// ForbidsDisruption reports whether a pod's own annotations forbid its eviction.
func ForbidsDisruption(pod *v1.Pod) bool { return PodProhibition(pod) != "" }

// PodProhibition returns the key of the first such annotation, or "".
func PodProhibition(pod *v1.Pod) string {
	if len(pod.Annotations) == 0 {
		return ""
	}
	if key := firstSet(pod.Annotations, DoNotDisruptKey, karpenterDisruptKey, karpenterEvictKey); key != "" {
		return key
	}
	// The other two tools never apply theirs to a DaemonSet's pods, so charts set them there freely.
	if BelongsToNode(pod) {
		return ""
	}
	if pod.Annotations[SafeToEvictKey] == "false" {
		return SafeToEvictKey
	}
	return firstSet(pod.Annotations, preferNoEvictionKey)
}

// NodeProhibition returns the key of an annotation that forbids taking a node away, or "".
func NodeProhibition(node *v1.Node) string {
	if len(node.Annotations) == 0 {
		return ""
	}
	return firstSet(node.Annotations, DoNotDisruptKey, scaleDownDisabledKey, karpenterDisruptKey, karpenterNodeKey)
}

// firstSet returns the first of the keys whose value is not "false". A value such as "True" or "yes" counts, to be
// on the safe side.
func firstSet(annotations map[string]string, keys ...string) string {
	for _, key := range keys {
		if value, set := annotations[key]; set && value != "false" {
			return key
		}
	}
	return ""
}
