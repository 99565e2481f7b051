package skew

import (
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	_ "k8s.io/kubernetes/pkg/features" // registers the gates
)

// Apply sets the process's feature gates, for programs that run the scheduler's framework
// without its flags. It must precede loading a scheduler.yaml, whose defaults depend on them.
func (s Settings) Apply() error {
	gates := feature.DefaultMutableFeatureGate
	if s.Emulate != "" {
		if err := gates.SetEmulationVersion(version.MustParse(s.Emulate)); err != nil {
			return err
		}
	}
	off := map[string]bool{}
	for _, gate := range s.Off {
		off[gate] = false
	}
	return gates.SetFromMap(off)
}
