package profiles

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	upstream "k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/internal/shortlist"
	"github.com/wattpack/wattpack/pkg/plugins"
)

// checkProfiles reports the unknown plugins, bad args and bad weights of every profile.
func checkProfiles(file *configv1.KubeSchedulerConfiguration) field.ErrorList {
	known := plugins.Names()
	for name := range upstream.NewInTreeRegistry() {
		known = append(known, name)
	}
	var errs field.ErrorList
	for i, profile := range file.Profiles {
		path := field.NewPath("profiles").Index(i)
		if name := ptr.Deref(profile.SchedulerName, ""); name != "" {
			errs = append(errs, checkObjectName(path.Child("schedulerName"), name)...)
		}
		for j, c := range profile.PluginConfig {
			at := path.Child("pluginConfig").Index(j)
			errs = slices.Concat(errs, checkName(at, c.Name, known), plugins.CheckArgs(c.Name, c.Args.Raw, at.Child("args")))
		}
		if profile.Plugins == nil {
			continue
		}
		errs = append(errs, checkCapacityFilter(path.Child("plugins"), profile.Plugins)...)
		// Every field of Plugins is an extension point, and upstream keeps adding them.
		for point, set := range reflect.ValueOf(*profile.Plugins).Fields() {
			name, _, _ := strings.Cut(point.Tag.Get("json"), ",")
			errs = append(errs, checkSet(path.Child("plugins", name), set.Interface().(configv1.PluginSet), known)...)
		}
	}
	return errs
}

// checkCapacityFilter catches the slip of turning off all of NodeResourcesFit, which
// overfills nodes, where only its score was meant.
func checkCapacityFilter(path *field.Path, p *configv1.Plugins) field.ErrorList {
	i := slices.IndexFunc(p.MultiPoint.Disabled, func(d configv1.Plugin) bool { return d.Name == names.NodeResourcesFit })
	if i < 0 || enables(p.MultiPoint, names.NodeResourcesFit) || enables(p.Filter, names.NodeResourcesFit) {
		return nil
	}
	return field.ErrorList{field.Invalid(path.Child("multiPoint", "disabled").Index(i).Child("name"), names.NodeResourcesFit,
		"this also turns off the check that a pod fits its node; disable it under score instead")}
}

// checkSet checks the plugins that are enabled and disabled at one extension point.
func checkSet(path *field.Path, set configv1.PluginSet, known []string) field.ErrorList {
	var errs field.ErrorList
	for i, p := range set.Enabled {
		at := path.Child("enabled").Index(i)
		errs = append(errs, checkName(at, p.Name, known)...)
		if enables(configv1.PluginSet{Enabled: set.Enabled[:i]}, p.Name) {
			errs = append(errs, field.Duplicate(at.Child("name"), p.Name))
		}
		if weight := ptr.Deref(p.Weight, 1); weight < 1 {
			errs = append(errs, field.Invalid(at.Child("weight"), weight,
				"must be at least 1; to turn a plugin off, move it from enabled to disabled"))
		}
	}
	for i, p := range set.Disabled {
		turnsOffShortlist := p.Name == shortlist.Name && strings.HasSuffix(path.String(), ".multiPoint")
		if p.Name != "*" && !turnsOffShortlist {
			errs = append(errs, checkName(path.Child("disabled").Index(i), p.Name, known)...)
		}
		// Upstream's plugins are listed twice to reorder them; with ours it is a mistake.
		if slices.Contains(plugins.Names(), p.Name) && enables(set, p.Name) {
			errs = append(errs, field.Invalid(path.Child("disabled").Index(i).Child("name"), p.Name, "stays on until it is removed from enabled"))
		}
	}
	return errs
}

func checkName(path *field.Path, name string, known []string) field.ErrorList {
	if slices.Contains(known, name) {
		return nil
	}
	if name == shortlist.Name {
		return field.ErrorList{field.Invalid(path.Child("name"), name, "is on by default and takes no args; it can only be listed under multiPoint.disabled")}
	}
	return field.ErrorList{field.Invalid(path.Child("name"), name,
		"no such plugin; besides kube-scheduler's own there are "+strings.Join(plugins.Names(), ", "))}
}
