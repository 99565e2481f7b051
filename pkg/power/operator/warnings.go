package operator

import (
	"fmt"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file has the report's warnings about settings that the cluster cannot meet.

// warnOfKeepAwake tells of the windows that ask for nodes which the cluster lacks.
func (s *survey) warnOfKeepAwake() {
	for i, w := range s.Config.KeepAwake {
		unknown := slices.DeleteFunc(slices.Clone(w.Nodes), func(name string) bool { return s.byName[name] != nil })
		if len(unknown) > 0 {
			s.warnings = append(s.warnings, fmt.Sprintf("power.keepAwake[%d] names %s, which the cluster lacks; correct that in %s", i, someOf(unknown), apis.WattpackFile))
		}
		if w.Count > len(s.Nodes) {
			s.warnings = append(s.warnings, fmt.Sprintf("power.keepAwake[%d] asks for %d nodes, and the cluster has %d; lower its count", i, w.Count, len(s.Nodes)))
		}
	}
}
