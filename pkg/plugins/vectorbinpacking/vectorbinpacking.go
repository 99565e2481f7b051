// Package vectorbinpacking prefers the node that a pod leaves the least room on.
package vectorbinpacking

import (
	"context"
	"math"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "VectorBinPacking"

type args struct {
	metav1.TypeMeta `json:",inline"`
	// Resources reweighs CPU and memory, which have weight 1, or adds up to eight other resources.
	Resources []plugin.Resource `json:"resources"`
}

type scorer struct {
	plugin.Base
	space plugin.Space
}

var _ fwk.ScorePlugin = (*scorer)(nil)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	var a args
	errs := setup.Decode(&a)
	space, spaceErrs := setup.Space(a.Resources)
	return &scorer{setup.Base(), space}, append(errs, spaceErrs...)
}

func (s *scorer) Score(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) (int64, *fwk.Status) {
	var buffer plugin.Buffer
	dimensions := s.space.Measure(&buffer, s.Fleet.Cycle(state, pod).Pod, info)
	return plugin.Score(bestFit(dimensions)), nil
}

// bestFit is 1 − ‖1 − r − p‖₂ / √d, with each square weighted: 1 for an exact fit.
func bestFit(dimensions []plugin.Dimension) float64 {
	if len(dimensions) == 0 {
		return 0
	}
	var squares, weights float64
	for _, d := range dimensions {
		left := max(1-d.Node-d.Pod, 0)
		squares += d.Weight * left * left
		weights += d.Weight
	}
	return 1 - math.Sqrt(squares/weights)
}
