package profiles

import (
	"slices"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/wattpack/wattpack/pkg/plugins/deadline"
	"github.com/wattpack/wattpack/pkg/plugins/podchecks"
	"github.com/wattpack/wattpack/pkg/plugins/wakefirst"
)

// complete adds what every profile needs and no user should have to type.
func complete(file *configv1.KubeSchedulerConfiguration) {
	// Profiles share one queue, and upstream wants each to name the same order.
	byDeadline := slices.ContainsFunc(file.Profiles, enablesDeadline)
	for i := range file.Profiles {
		profile := &file.Profiles[i]
		if profile.Plugins == nil {
			profile.Plugins = &configv1.Plugins{}
		}
		enable(&profile.Plugins.PreEnqueue, podchecks.Name)
		enable(&profile.Plugins.PreFilter, podchecks.Name)
		ignoreSteeringTaints(&profile.Plugins.PreScore)
		if byDeadline {
			sortByDeadline(&profile.Plugins.QueueSort)
		}
		wakeBeforePreempting(profile.Plugins)
	}
}

func enablesDeadline(profile configv1.KubeSchedulerProfile) bool {
	if profile.Plugins == nil {
		return false
	}
	return enables(profile.Plugins.MultiPoint, deadline.Name) || enables(profile.Plugins.QueueSort, deadline.Name)
}

// sortByDeadline has Deadline order the queue, unless the user has named another order.
func sortByDeadline(queueSort *configv1.PluginSet) {
	if len(queueSort.Enabled) == 0 || enables(*queueSort, deadline.Name) {
		enable(queueSort, deadline.Name)
		queueSort.Disabled = []configv1.Plugin{{Name: names.PrioritySort}}
	}
}

// wakeBeforePreempting puts wakefirst ahead of the other PostFilter plugins, unless the user has disabled it.
func wakeBeforePreempting(p *configv1.Plugins) {
	if disables(p.MultiPoint, wakefirst.Name) || disables(p.PostFilter, wakefirst.Name) || disables(p.PostFilter, "*") {
		return
	}
	// Upstream runs first the plugins that are under both multiPoint and their own point.
	enable(&p.MultiPoint, wakefirst.Name)
	enable(&p.PostFilter, wakefirst.Name)
}

// ignoreSteeringTaints puts the PreScore of podchecks in the place of TaintToleration's.
func ignoreSteeringTaints(preScore *configv1.PluginSet) {
	preScore.Enabled = slices.DeleteFunc(preScore.Enabled, func(p configv1.Plugin) bool { return p.Name == names.TaintToleration })
	if !disables(*preScore, names.TaintToleration) {
		preScore.Disabled = append(preScore.Disabled, configv1.Plugin{Name: names.TaintToleration})
	}
	enable(preScore, podchecks.Name)
}

func enable(set *configv1.PluginSet, name string) {
	if !enables(*set, name) {
		set.Enabled = append(set.Enabled, configv1.Plugin{Name: name})
	}
}

func disables(set configv1.PluginSet, name string) bool {
	return enables(configv1.PluginSet{Enabled: set.Disabled}, name)
}

func enables(set configv1.PluginSet, name string) bool {
	return slices.ContainsFunc(set.Enabled, func(p configv1.Plugin) bool { return p.Name == name })
}
