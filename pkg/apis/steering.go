package apis

import (
	"slices"

	v1 "k8s.io/api/core/v1"
)

// The keys of the PreferNoSchedule taints that steer other schedulers away from a node. Wattpack's
// own profiles ignore them.
const (
	// KeepFreeKey is on every node that may sleep.
	KeepFreeKey = "wattpack.io/keep-free"
	// EmptyKey is on those of them that hold no workload pod. A scheduler counts such taints, so
	// where every node with room may sleep, it still picks one that is in use.
	EmptyKey = "wattpack.io/empty"
)

// IsSteeringTaint reports whether a taint is one of those.
func IsSteeringTaint(t v1.Taint) bool {
	hasOurKey := t.Key == KeepFreeKey || t.Key == EmptyKey
	return hasOurKey && t.Effect == v1.TaintEffectPreferNoSchedule
}

// SteeringKeys returns the keys of a node's steering taints.
func SteeringKeys(node *v1.Node) (keys []string) {
	for _, t := range node.Spec.Taints {
		if IsSteeringTaint(t) {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

// WithSteeringTaints returns a new list of taints, whose steering taints are those of the keys.
func WithSteeringTaints(taints []v1.Taint, keys ...string) []v1.Taint {
	taints = slices.DeleteFunc(slices.Clone(taints), IsSteeringTaint)
	for _, key := range keys {
		taints = append(taints, v1.Taint{Key: key, Effect: v1.TaintEffectPreferNoSchedule})
	}
	return taints
}
