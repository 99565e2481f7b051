package profiles

import (
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	upstream "k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/plugins"
)

// checkSecondScheduler refuses a file that would compete with the cluster's own scheduler.
// Upstream defaults both the profile's name and the Lease to that scheduler's.
func checkSecondScheduler(file *configv1.KubeSchedulerConfiguration) field.ErrorList {
	const waiver = " (to replace the cluster's scheduler, pass --allow-default-scheduler)"
	var errs field.ErrorList
	path := field.NewPath("profiles")
	if len(file.Profiles) == 0 {
		errs = append(errs, field.Required(path, "without a profile, Wattpack would take the pods of default-scheduler"+waiver))
	}
	for i, profile := range file.Profiles {
		if name := ptr.Deref(profile.SchedulerName, ""); name == "" || name == v1.DefaultSchedulerName {
			errs = append(errs, field.Invalid(path.Index(i).Child("schedulerName"), name,
				"this would take the pods of default-scheduler; choose a name such as wattpack"+waiver))
		}
	}
	election := file.LeaderElection
	if ptr.Deref(election.LeaderElect, true) && (election.ResourceName == "" || election.ResourceName == configv1.SchedulerDefaultLockObjectName) {
		errs = append(errs, field.Invalid(field.NewPath("leaderElection", "resourceName"), election.ResourceName,
			"this would take the Lease of the cluster's scheduler; set resourceName to wattpack-scheduler and resourceNamespace to wattpack-system"+waiver))
	}
	return errs
}

func checkProfiles(file *configv1.KubeSchedulerConfiguration) field.ErrorList {
	known := plugins.Names()
	for name := range upstream.NewInTreeRegistry() {
		known = append(known, name)
	}
	var errs field.ErrorList
	for i, profile := range file.Profiles {
		path := field.NewPath("profiles").Index(i)
		for j, c := range profile.PluginConfig {
			at := path.Child("pluginConfig").Index(j)
			errs = slices.Concat(errs, checkName(at, c.Name, known), plugins.CheckArgs(c.Name, c.Args.Raw, at.Child("args")))
		}
		if profile.Plugins == nil {
			continue
		}
		// Every field of Plugins is an extension point, and upstream keeps adding them.
		for point, set := range reflect.ValueOf(*profile.Plugins).Fields() {
			name, _, _ := strings.Cut(point.Tag.Get("json"), ",")
			errs = append(errs, checkSet(path.Child("plugins", name), set.Interface().(configv1.PluginSet), known)...)
		}
	}
	return errs
}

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
		if p.Name != "*" {
			errs = append(errs, checkName(path.Child("disabled").Index(i), p.Name, known)...)
		}
	}
	return errs
}

func checkName(path *field.Path, name string, known []string) field.ErrorList {
	if slices.Contains(known, name) {
		return nil
	}
	return field.ErrorList{field.Invalid(path.Child("name"), name,
		"no such plugin; besides kube-scheduler's own there are "+strings.Join(plugins.Names(), ", "))}
}
