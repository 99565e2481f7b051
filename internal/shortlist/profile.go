package shortlist

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/plugins/densepackingdpm"
	"github.com/wattpack/wattpack/pkg/plugins/energyawareeatsvm"
	"github.com/wattpack/wattpack/pkg/plugins/energyawareusage"
	"github.com/wattpack/wattpack/pkg/plugins/resourcevectorsimilarity"
	"github.com/wattpack/wattpack/pkg/plugins/vectorbinpacking"
)

// An estimate stands for a profile's total score: the cost function, and a reward for a full node.
type estimate struct {
	load   fleet.Basis
	carbon bool
	// packing is the weight of a full node, where that of the cheapest is 1.
	packing float32
}

// args holds those of any of Wattpack's plugins that change what it rewards.
type args struct {
	Objective    string      `json:"objective"`
	Load         fleet.Basis `json:"load"`
	Against      string      `json:"against"`
	UptimeWeight *float64    `json:"uptimeWeight"`
	Resources    []any       `json:"resources"`
}

// estimateFor works out how to estimate a profile's scores. It reports false for a profile that
// has turned the shortlist off, or that scores by something which the index does not know.
func estimateFor(c *config.KubeSchedulerConfiguration, profile *config.KubeSchedulerProfile, built framework.Framework) (estimate, bool) {
	if built == nil || len(c.Extenders) > 0 || isTurnedOff(c, profile) {
		return estimate{}, false
	}
	var e estimate
	var cost, packing int32
	for _, plugin := range built.ListPlugins().Score.Enabled {
		given := argsOf(profile, plugin.Name)
		a := args{Load: fleet.Requested}
		_ = frameworkruntime.DecodeInto(given, &a) // upstream's are typed, and ours were checked on loading
		usesCost := a.Objective == "AddedPower" || a.Objective == "AddedCarbon"
		switch {
		case plugin.Name == energyawareeatsvm.Name && usesCost:
			cost = plugin.Weight
			e.load = a.Load
			e.carbon = a.Objective == "AddedCarbon"
		case rewardsFullNodes(plugin.Name, a):
			packing += plugin.Weight
		case !scoresOnlyPreferences(plugin.Name, given):
			return estimate{}, false
		}
	}
	// Fullness is estimated roughly, which will do only while the cost function leads.
	if cost == 0 || packing > cost {
		return estimate{}, false
	}
	e.packing = float32(packing) / float32(cost)
	return e, true
}

// isTurnedOff reports whether the user has disabled the shortlist. Setting
// percentageOfNodesToScore does so too, as it asks for upstream's sampling.
func isTurnedOff(c *config.KubeSchedulerConfiguration, profile *config.KubeSchedulerProfile) bool {
	percentage := ptr.Deref(profile.PercentageOfNodesToScore, ptr.Deref(c.PercentageOfNodesToScore, 0))
	return percentage != 0 || slices.ContainsFunc(profile.Plugins.MultiPoint.Disabled, func(p config.Plugin) bool { return p.Name == Name })
}

func argsOf(profile *config.KubeSchedulerProfile, plugin string) runtime.Object {
	for _, c := range profile.PluginConfig {
		if c.Name == plugin {
			return c.Args
		}
	}
	return nil
}

// rewardsFullNodes reports whether a plugin's score, under these args, rises with how full a node is.
func rewardsFullNodes(plugin string, a args) bool {
	switch plugin {
	case energyawareusage.Name:
		return true
	case vectorbinpacking.Name:
		return len(a.Resources) == 0
	case resourcevectorsimilarity.Name:
		return len(a.Resources) == 0 && a.Against != "Available"
	case densepackingdpm.Name:
		return a.UptimeWeight != nil && *a.UptimeWeight == 0
	}
	return false
}

// scoresOnlyPreferences reports whether a plugin gives every admitted node the same score, unless mayMislead.
func scoresOnlyPreferences(plugin string, given runtime.Object) bool {
	switch a := given.(type) {
	case *config.PodTopologySpreadArgs:
		return a.DefaultingType == config.ListDefaulting && len(a.DefaultConstraints) == 0
	case *config.NodeAffinityArgs:
		return a.AddedAffinity == nil || len(a.AddedAffinity.PreferredDuringSchedulingIgnoredDuringExecution) == 0
	}
	return plugin == names.TaintToleration || plugin == names.InterPodAffinity || plugin == names.DynamicResources
}
