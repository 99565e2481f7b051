// Package plugin holds what Wattpack's plugins have in common.
package plugin

import (
	"context"
	"math"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/fleet"
)

// Setup is what a plugin is made from.
type Setup struct {
	Name string
	// Args is the profile's args for the plugin, or nil, and Path is where they stand.
	Args runtime.Object
	Path *field.Path
	// Fleet and Handle are nil when the plugin is made only to check its args.
	Fleet  *fleet.Fleet
	Handle fwk.Handle
	// Decoded, if set, receives the struct that the plugin decodes its args into.
	Decoded *any
}

// Base gives a plugin its name, its Fleet and its pod signature. Every plugin embeds it.
type Base struct {
	Fleet *fleet.Fleet
	name  string
}

var _ fwk.SignPlugin = Base{}

// Base returns the plugin's Base.
func (s Setup) Base() Base { return Base{Fleet: s.Fleet, name: s.Name} }

// Name implements fwk.Plugin.
func (b Base) Name() string { return b.name }

// SignPod implements fwk.SignPlugin. One plugin without it would turn batching off for all pods.
func (b Base) SignPod(_ context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return b.Fleet.Sign(pod), nil
}

// ScoreExtensions is the default for scores that need no normalising.
func (Base) ScoreExtensions() fwk.ScoreExtensions { return nil }

// Score turns a share into a score from 0 to 100. A share outside 0 to 1 is clamped, and NaN scores 0.
func Score(share float64) int64 {
	return int64(math.Round(energy.Clamp(share, 0, 1) * float64(fwk.MaxScore)))
}
