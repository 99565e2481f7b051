package simulate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// baselines are upstream's own profile, as it comes and with its packing strategy.
const baselines = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: default-scheduler
  - schedulerName: most-allocated
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: MostAllocated
            resources: [{name: cpu, weight: 1}, {name: memory, weight: 1}]
`

// isBaseline reports whether a profile stands for a cluster without Wattpack.
func isBaseline(profile string) bool {
	return profile == "default-scheduler" || profile == "most-allocated"
}

// configFor returns a configuration with just the named profile: the user's, or else a baseline.
func configFor(users *profiles.Config, profile string) (*profiles.Config, error) {
	stock, err := profiles.Load([]byte(baselines), profiles.Options{AllowDefaultScheduler: true})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range []*profiles.Config{users, stock} {
		if c == nil {
			continue
		}
		for _, p := range c.Profiles {
			names = append(names, p.SchedulerName)
			if p.SchedulerName == profile {
				only := *c.KubeSchedulerConfiguration
				only.Profiles = []config.KubeSchedulerProfile{p}
				return &profiles.Config{KubeSchedulerConfiguration: &only}, nil
			}
		}
	}
	return nil, fmt.Errorf("no profile %q; choose from %s", profile, strings.Join(slices.Compact(names), ", "))
}
