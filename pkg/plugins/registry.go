// Package plugins is the one registry of Wattpack's scheduler plugins.
// Layer: plugins.
package plugins

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/plugins/deadline"
	"github.com/wattpack/wattpack/pkg/plugins/densepackingdpm"
	"github.com/wattpack/wattpack/pkg/plugins/energyawareeatsvm"
	"github.com/wattpack/wattpack/pkg/plugins/energyawareusage"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
	"github.com/wattpack/wattpack/pkg/plugins/nodeheadroom"
	"github.com/wattpack/wattpack/pkg/plugins/podchecks"
	"github.com/wattpack/wattpack/pkg/plugins/qpsregression"
	"github.com/wattpack/wattpack/pkg/plugins/resourcevectorsimilarity"
	"github.com/wattpack/wattpack/pkg/plugins/vectorbinpacking"
	"github.com/wattpack/wattpack/pkg/plugins/wakefirst"
)

// constructors make the plugins, by name. They must have no side effects, because making a
// plugin is also how its args are checked.
var constructors = map[string]func(plugin.Setup) (fwk.Plugin, field.ErrorList){
	deadline.Name:                 deadline.New,
	densepackingdpm.Name:          densepackingdpm.New,
	energyawareeatsvm.Name:        energyawareeatsvm.New,
	energyawareusage.Name:         energyawareusage.New,
	nodeheadroom.Name:             nodeheadroom.New,
	podchecks.Name:                podchecks.New,
	qpsregression.Name:            qpsregression.New,
	resourcevectorsimilarity.Name: resourcevectorsimilarity.New,
	vectorbinpacking.Name:         vectorbinpacking.New,
	wakefirst.Name:                wakefirst.New,
}

// Names lists Wattpack's plugins in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(constructors)) }

// Registry returns the factories of Wattpack's plugins, all reading from f.
func Registry(f *fleet.Fleet) frameworkruntime.Registry {
	registry := frameworkruntime.Registry{}
	for name, construct := range constructors {
		registry[name] = func(_ context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
			p, errs := construct(plugin.Setup{Name: name, Args: args, Path: field.NewPath("args"), Fleet: f, Handle: handle})
			return p, apis.Join(errs)
		}
	}
	return registry
}

// CheckArgs reports all that is wrong with the JSON args of one of Wattpack's plugins.
// It passes the args of any other plugin.
func CheckArgs(name string, args []byte, path *field.Path) field.ErrorList {
	construct, ours := constructors[name]
	if !ours {
		return nil
	}
	_, errs := construct(plugin.Setup{Name: name, Args: &runtime.Unknown{Raw: args}, Path: path})
	return errs
}

// DefaultArgs returns a pointer to the args of one of Wattpack's plugins, as they are when a profile gives none.
// It returns nil for any other plugin.
func DefaultArgs(name string) any {
	construct, ours := constructors[name]
	if !ours {
		return nil
	}
	var args any
	construct(plugin.Setup{Name: name, Path: field.NewPath("args"), Decoded: &args})
	return args
}
