package apis

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxAwakeWindows is far above real use. The planner looks at each in every round.
const maxAwakeWindows = 100

// An AwakeWindow is a stretch of the week in which nodes are kept up. It has either Nodes or Count.
type AwakeWindow struct {
	Window `json:",inline"`
	// Nodes are the nodes that must be up. Give this or `count`.
	Nodes []string `json:"nodes"`
	// Count is how many nodes must be up. It counts every node that takes pods.
	Count int `json:"count"`
}

// validateKeepAwake also parses the windows.
func validateKeepAwake(path *field.Path, windows []AwakeWindow) (errs field.ErrorList) {
	if len(windows) > maxAwakeWindows {
		return field.ErrorList{field.TooMany(path, len(windows), maxAwakeWindows)}
	}
	for i := range windows {
		errs = slices.Concat(errs, windows[i].validate(path.Index(i)), windows[i].validateNodes(path.Index(i)))
	}
	return errs
}

func (w *AwakeWindow) validateNodes(path *field.Path) (errs field.ErrorList) {
	switch {
	case len(w.Nodes) == 0 && w.Count == 0:
		return field.ErrorList{field.Required(path.Child("nodes"), "name the nodes to keep awake, or give a count of 1 or more")}
	case len(w.Nodes) == 0:
		return Within(path.Child("count"), float64(w.Count), 1, 100_000)
	case w.Count != 0:
		return field.ErrorList{field.Forbidden(path.Child("count"), "give nodes or count; for both, write two windows")}
	}
	for i, name := range w.Nodes {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			errs = append(errs, field.Invalid(path.Child("nodes").Index(i), name, "must be one node's name, as 'kubectl get nodes' shows it"))
		}
	}
	return errs
}
