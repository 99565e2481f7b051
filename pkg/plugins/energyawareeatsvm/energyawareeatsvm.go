// Package energyawareeatsvm prefers the node where a pod costs the least power or carbon.
package energyawareeatsvm

import (
	"context"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "EnergyAwareEATSVM"

// The objectives.
const (
	totalPower  = "TotalPower"
	addedPower  = "AddedPower"
	addedCarbon = "AddedCarbon"
)

type args struct {
	metav1.TypeMeta `json:",inline"`
	// Objective is what to keep low: `AddedPower`, `AddedCarbon`, or the published `TotalPower`, which spreads pods.
	Objective string `json:"objective"`
	// Load is the CPU load to go by: `Requested`, the share that pods have requested, or `Measured`, the share in use. Where
	// that is unknown, requests stand in.
	Load fleet.Basis `json:"load"`
}

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	a := args{Objective: totalPower, Load: fleet.Requested}
	errs := setup.Decode(&a)
	errs = slices.Concat(errs, setup.Load(a.Load),
		apis.OneOf(setup.Path.Child("objective"), a.Objective, totalPower, addedPower, addedCarbon))
	if a.Objective == totalPower {
		return &totalScorer{setup.Base(), a.Load}, errs
	}
	return &addedScorer{setup.Base(), a.Load, a.Objective == addedCarbon}, errs
}

// addedScorer scores 100 · the cheapest candidate's cost / this node's cost.
type addedScorer struct {
	plugin.Base
	load   fleet.Basis
	carbon bool
}

var _ fwk.ScorePlugin = (*addedScorer)(nil)

// Score returns the cost in nanowatts, and at least 1 so that it can divide.
func (s *addedScorer) Score(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) (int64, *fwk.Status) {
	cycle := s.Fleet.Cycle(state, pod)
	node := cycle.Node(info)
	if node.Allocatable.CPU <= 0 {
		return maxCost, nil // every share of no CPU is 0, which must not read as free
	}
	cost := cycle.Cost(node, s.load, s.carbon)
	return int64(energy.Clamp(cost*1e9, 1, maxCost)), nil
}

// maxCost is the highest raw score, which fits an int64.
const maxCost = 1 << 62

func (s *addedScorer) ScoreExtensions() fwk.ScoreExtensions { return s }

// NormalizeScore gives the cheapest node 100, and one that costs twice as much 50.
func (*addedScorer) NormalizeScore(_ context.Context, _ fwk.CycleState, _ *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	cheapest := int64(math.MaxInt64)
	for _, s := range scores {
		cheapest = min(cheapest, s.Score)
	}
	for i, s := range scores {
		scores[i].Score = plugin.Score(float64(cheapest) / float64(s.Score))
	}
	return nil
}
