package apis

import (
	"maps"

	v1 "k8s.io/api/core/v1"
)

// WithPowerStatus returns a shallow copy of a node with a status, and the taint, the label and the way back that go with it.
func WithPowerStatus(node *v1.Node, s PowerStatus) *v1.Node {
	changed := WithAnnotation(node, PowerStatusKey, s.String())
	changed.Spec.Taints = WithSleepTaint(node.Spec.Taints, s.State != Awake)
	changed.Labels = withExclusion(node.Labels, s.State.IsDown())
	if s.State == Awake {
		delete(changed.Annotations, WayBackKey)
	} else {
		changed.Annotations[WayBackKey] = WayBack(changed)
	}
	return changed
}

// IsMarkedFor reports whether a node has the taint, the label and the way back of a state.
func IsMarkedFor(node *v1.Node, state PowerState) bool {
	outOfUse := state != Awake
	_, hasWayBack := node.Annotations[WayBackKey]
	if HasSleepTaint(node) != outOfUse || hasWayBack != outOfUse {
		return false
	}
	if state.IsDown() {
		_, excluded := node.Labels[ExcludeDisruptionKey]
		return excluded
	}
	return !hasOurExclusion(node)
}

// ExcludeDisruptionKey is the label that leaves a node out of Kubernetes' count of NotReady ones.
// Once 55% of a small cluster are NotReady, the pods of a node that really dies are no longer evicted.
const ExcludeDisruptionKey = "node.kubernetes.io/exclude-disruption"

// ourExclusion is the value that tells our label from a user's. Kubernetes reads only the key.
const ourExclusion = "wattpack"

func hasOurExclusion(node *v1.Node) bool { return node.Labels[ExcludeDisruptionKey] == ourExclusion }

// withExclusion returns labels with ours or without it. A user's own stays as it is.
func withExclusion(labels map[string]string, excluded bool) map[string]string {
	value, set := labels[ExcludeDisruptionKey]
	switch {
	case excluded && !set:
		changed := map[string]string{ExcludeDisruptionKey: ourExclusion}
		maps.Copy(changed, labels)
		return changed
	case !excluded && value == ourExclusion:
		changed := maps.Clone(labels)
		delete(changed, ExcludeDisruptionKey)
		return changed
	}
	return labels
}

// WithAnnotation returns a shallow copy of a node with an annotation set, or removed if value is empty.
func WithAnnotation(node *v1.Node, key, value string) *v1.Node {
	changed := *node
	changed.Annotations = map[string]string{}
	maps.Copy(changed.Annotations, node.Annotations)
	changed.Annotations[key] = value
	if value == "" {
		delete(changed.Annotations, key)
	}
	return &changed
}
