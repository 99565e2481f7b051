// Package energyawareusage prefers busy nodes on a green supply.
package energyawareusage

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "EnergyAwareUsage"

type args struct {
	metav1.TypeMeta `json:",inline"`
	// Load is the CPU load to go by: `Requested`, the share that pods have requested, or `Measured`, the share in use. Where
	// that is unknown, requests stand in.
	Load fleet.Basis `json:"load"`
	// Clamp bounds the raw score, above and below zero, before it is scaled.
	Clamp float64 `json:"clamp"`
	// DefaultGreenFactor applies to a node without a `greenFactor` annotation.
	DefaultGreenFactor float64 `json:"defaultGreenFactor"`
	// DefaultCarbonPenalty applies to a node without a `carbonPenalty` annotation.
	DefaultCarbonPenalty float64 `json:"defaultCarbonPenalty"`
	// DefaultCarbonIntensity applies to a pod without a `carbonIntensity` annotation or label.
	DefaultCarbonIntensity float64 `json:"defaultCarbonIntensity"`
}

type scorer struct {
	plugin.Base
	args
}

var _ fwk.ScorePlugin = (*scorer)(nil)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	a := args{Load: fleet.Requested, Clamp: 2, DefaultGreenFactor: 1, DefaultCarbonPenalty: 1, DefaultCarbonIntensity: 1}
	errs := setup.Decode(&a)
	return &scorer{setup.Base(), a}, slices.Concat(errs,
		setup.Load(a.Load),
		setup.Within("clamp", a.Clamp, 0.01, 1000),
		setup.Within("defaultGreenFactor", a.DefaultGreenFactor, 0, 1000),
		setup.Within("defaultCarbonPenalty", a.DefaultCarbonPenalty, 0, 1000),
		setup.Within("defaultCarbonIntensity", a.DefaultCarbonIntensity, 0, 1000))
}

// Score maps u·greenFactor − carbonPenalty·carbonIntensity from ±clamp onto 0 to 100.
func (s *scorer) Score(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) (int64, *fwk.Status) {
	cycle := s.Fleet.Cycle(state, pod)
	node := cycle.Node(info)
	reward := cycle.LoadAfter(node, s.Load).CPU * node.Settings.GreenFactor.Or(s.DefaultGreenFactor)
	penalty := node.Settings.CarbonPenalty.Or(s.DefaultCarbonPenalty) * cycle.Pod.Settings.CarbonIntensity.Or(s.DefaultCarbonIntensity)
	return plugin.Score((reward - penalty + s.Clamp) / (2 * s.Clamp)), nil
}
