package tune

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/wattpack/wattpack/pkg/plugins/densepackingdpm"
	"github.com/wattpack/wattpack/pkg/plugins/energyawareeatsvm"
	"github.com/wattpack/wattpack/pkg/plugins/energyawareusage"
	"github.com/wattpack/wattpack/pkg/plugins/resourcevectorsimilarity"
	"github.com/wattpack/wattpack/pkg/plugins/vectorbinpacking"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

var (
	energyPlugins     = []string{energyawareeatsvm.Name, vectorbinpacking.Name, resourcevectorsimilarity.Name, energyawareusage.Name, densepackingdpm.Name}
	preferencePlugins = []string{names.NodeAffinity, names.InterPodAffinity, names.TaintToleration, names.PodTopologySpread}
)

// preferenceWeight is what the shipped profile gives each preference plugin.
const preferenceWeight = 100

// Weights maps plugins to their score weights.
type Weights map[string]int32

// A space is the weights that a profile may be given.
type space struct {
	// plugins are the energy plugins in use: the search's dimensions.
	plugins []string
	start   Weights
	// budget limits the sum of the energy weights.
	budget int64
	// raised are the preference plugins that were outweighed from the start.
	raised Weights
}

// newSpace returns the weights that a profile may be tuned to. The energy weights must sum to
// less than any preference plugin's, so that a pod's own preferences still decide.
func newSpace(c *profiles.Config, profile string) (*space, error) {
	weights, err := scoreWeights(c, profile)
	if err != nil {
		return nil, err
	}
	s := &space{start: Weights{}, raised: Weights{}}
	var sum int64
	for _, name := range energyPlugins {
		if weight, on := weights[name]; on {
			s.plugins = append(s.plugins, name)
			s.start[name] = weight
			sum += int64(weight)
		}
	}
	if len(s.plugins) < 2 {
		return nil, fmt.Errorf("profile %s has no energy weights to balance; enable two or more of %s", profile, strings.Join(energyPlugins, ", "))
	}
	var preferences []int64
	for _, name := range preferencePlugins {
		weight, on := weights[name]
		if !on {
			continue
		}
		s.start[name] = weight
		if int64(weight) <= sum && weight < preferenceWeight {
			weight = preferenceWeight
			s.raised[name] = preferenceWeight
		}
		preferences = append(preferences, int64(weight))
	}
	s.budget = budgetFor(sum, preferences)
	return s, nil
}

// budgetFor returns the limit on the sum of the energy weights, given that sum at the start.
func budgetFor(startingSum int64, preferences []int64) int64 {
	if len(preferences) == 0 {
		return max(preferenceWeight/2, startingSum)
	}
	// Half leaves a margin for preferences that a node meets only in part.
	weakest := slices.Min(preferences)
	if startingSum < weakest {
		return max(weakest/2, startingSum)
	}
	return weakest / 2
}

// scoreWeights resolves a profile as the framework does: score overrides multiPoint.
func scoreWeights(c *profiles.Config, profile string) (Weights, error) {
	var known []string
	for _, p := range c.Profiles {
		known = append(known, p.SchedulerName)
		if p.SchedulerName != profile {
			continue
		}
		weights := Weights{}
		for _, plugin := range p.Plugins.MultiPoint.Enabled {
			if !slices.ContainsFunc(p.Plugins.Score.Disabled, func(d config.Plugin) bool { return d.Name == "*" || d.Name == plugin.Name }) {
				weights[plugin.Name] = max(plugin.Weight, 1)
			}
		}
		for _, plugin := range p.Plugins.Score.Enabled {
			weights[plugin.Name] = max(plugin.Weight, 1)
		}
		return weights, nil
	}
	return nil, fmt.Errorf("no profile %q to tune; choose from %s", profile, strings.Join(known, ", "))
}

// origin is the starting weights as a point of the search.
func (s *space) origin() (x []float64) {
	for _, name := range s.plugins {
		x = append(x, math.Log(float64(s.start[name])))
	}
	return x
}

// at returns the whole weights for a point of log-weights. Each is at least 1, and they are
// scaled down together if they exceed the budget.
func (s *space) at(x []float64) Weights {
	extra := make([]float64, len(x))
	sum := 0.0
	for i := range x {
		extra[i] = max(math.Round(min(math.Exp(x[i]), math.MaxInt32)), 1) - 1
		sum += extra[i]
	}
	weights := maps.Clone(s.start)
	room := float64(s.budget) - float64(len(x))
	maps.Copy(weights, s.raised)
	for i, name := range s.plugins {
		if sum > room {
			extra[i] = extra[i] * room / sum
		}
		weights[name] = 1 + int32(extra[i])
	}
	return weights
}
