// Package qpsregression prefers the device where an inference pod is predicted to serve the
// most queries a second.
package qpsregression

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "QPSRegression"

// The objectives.
const (
	plainQPS   = "QPS"
	qpsPerWatt = "QPSPerWatt"
)

type args struct {
	metav1.TypeMeta `json:",inline"`
	// Objective is what to prefer: `QPS`, the most queries a second, or `QPSPerWatt`.
	Objective string `json:"objective"`
	// DeviceLabel is the node label that names its type of device in the model.
	DeviceLabel string `json:"deviceLabel"`
}

type scorer struct {
	plugin.Base
	args
}

var (
	_ fwk.PreScorePlugin = (*scorer)(nil)
	_ fwk.ScorePlugin    = (*scorer)(nil)
)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	a := args{Objective: plainQPS, DeviceLabel: v1.LabelInstanceTypeStable}
	errs := setup.Decode(&a)
	return &scorer{setup.Base(), a}, slices.Concat(errs,
		apis.OneOf(setup.Path.Child("objective"), a.Objective, plainQPS, qpsPerWatt),
		metavalidation.ValidateLabelName(a.DeviceLabel, setup.Path.Child("deviceLabel")))
}

// PreScore skips the plugin while there is no model.
func (s *scorer) PreScore(_ context.Context, state fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) *fwk.Status {
	if s.Fleet.Cycle(state, pod).Class == nil {
		return fwk.NewStatus(fwk.Skip)
	}
	return nil
}

// Score returns millionths of a QPS, or of a QPS per watt. An unknown device scores 0.
func (s *scorer) Score(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) (int64, *fwk.Status) {
	cycle := s.Fleet.Cycle(state, pod)
	if cycle.Class == nil {
		return 0, nil
	}
	predictor := cycle.Class.Devices[apis.DeviceType(info.Node(), s.DeviceLabel)]
	if predictor == nil {
		return 0, nil
	}
	node := cycle.Node(info)
	prediction := predict(predictor, node, cycle.Telemetry.HasLoad)
	if cycle.Predictions != nil {
		cycle.Predictions[info.Node().Name] = prediction
	}
	value := prediction.QPS
	if s.Objective == qpsPerWatt {
		value /= addedWatts(predictor, prediction, node, cycle.Telemetry.HasLoad)
	}
	return int64(energy.Clamp(value*1e6, 0, 1<<62)), nil
}

func (s *scorer) ScoreExtensions() fwk.ScoreExtensions { return s }

// NormalizeScore gives the best node 100, and the others their share of that.
func (*scorer) NormalizeScore(_ context.Context, _ fwk.CycleState, _ *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	best := int64(1)
	for _, s := range scores {
		best = max(best, s.Score)
	}
	for i, s := range scores {
		scores[i].Score = plugin.Score(float64(s.Score) / float64(best))
	}
	return nil
}
