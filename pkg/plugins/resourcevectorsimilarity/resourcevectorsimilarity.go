// Package resourcevectorsimilarity prefers the node whose mix of resources is most like the pod's.
package resourcevectorsimilarity

import (
	"context"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "ResourceVectorSimilarity"

// The node's vectors that the pod's can be compared against.
const (
	requested = "Requested"
	available = "Available"
)

type args struct {
	metav1.TypeMeta `json:",inline"`
	// Against is what the pod is compared with: `Requested`, the node's requests, which packs, or `Available`, its free
	// room, which spreads.
	Against string `json:"against"`
	// DotWeight weighs the dot product, from 0 to 100. Only its ratio to `cosineWeight` counts.
	DotWeight float64 `json:"dotWeight"`
	// CosineWeight weighs the cosine similarity, from 0 to 100.
	CosineWeight float64 `json:"cosineWeight"`
	// Resources reweighs CPU and memory, which have weight 1, or adds up to eight other resources.
	Resources []plugin.Resource `json:"resources"`
}

type scorer struct {
	plugin.Base
	args
	space plugin.Space
}

var _ fwk.ScorePlugin = (*scorer)(nil)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	a := args{Against: requested, DotWeight: 75, CosineWeight: 25}
	errs := setup.Decode(&a)
	space, spaceErrs := setup.Space(a.Resources)
	return &scorer{setup.Base(), a, space}, slices.Concat(errs, spaceErrs,
		apis.OneOf(setup.Path.Child("against"), a.Against, requested, available),
		setup.Weights("dotWeight", a.DotWeight, "cosineWeight", a.CosineWeight))
}

func (s *scorer) Score(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) (int64, *fwk.Status) {
	var buffer plugin.Buffer
	dimensions := s.space.Measure(&buffer, s.Fleet.Cycle(state, pod).Pod, info)
	return plugin.Score(s.similarity(dimensions)), nil
}

// similarity is the weighted mean of (v·p)/Σp and cos(v, p), or 0 if either vector is zero.
func (a *args) similarity(dimensions []plugin.Dimension) float64 {
	var vp, vv, pp, sum float64
	for _, d := range dimensions {
		v := d.Node
		if a.Against == available {
			v = 1 - v
		}
		vp += d.Weight * v * d.Pod
		vv += d.Weight * v * v
		pp += d.Weight * d.Pod * d.Pod
		sum += d.Weight * d.Pod
	}
	if vp == 0 {
		return 0
	}
	return (a.DotWeight*vp/sum + a.CosineWeight*vp/math.Sqrt(vv*pp)) / (a.DotWeight + a.CosineWeight)
}
