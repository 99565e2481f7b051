package estimate

import (
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/internal/gpushare"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power/operator"
)

const (
	// hoursPerMonth is a twelfth of a year.
	hoursPerMonth = 730
	// week is the time after which a tariff repeats.
	week = 7 * 24 * time.Hour
)

// An Outcome is what a cluster would draw, and what a month of that would come to.
type Outcome struct {
	Watts  float64  `json:"watts"`
	Asleep []string `json:"asleep"`
	Moves  int      `json:"moves"`
	KWh    float64  `json:"kWhPerMonth"`
	// Cost needs a price, and CO2eKg the grid intensity of every node.
	Cost   *float64 `json:"costPerMonth,omitempty"`
	CO2eKg *float64 `json:"co2eKgPerMonth,omitempty"`

	byNode []float64
}

// outcome returns what the cluster would draw once it had settled. It starts from each node's present watts: a
// node that sleeps falls to standby, and one that takes pods rises along its curve, and by their GPU work.
func (e *estimator) outcome(s *operator.Settlement) Outcome {
	o := Outcome{Asleep: append([]string{}, s.Asleep...), Moves: len(s.Moved)}
	arriving := e.arrivingCores(s)
	gpuWork := e.arrivingGPUWork(s)
	var grams float64
	gramsKnown := true
	for i, node := range e.nodes {
		draw := e.draws[i]
		machine := draw.Machine
		watts := draw.Watts.Or(0)
		switch cores := arriving[node.Name]; {
		case draw.Asleep:
		case slices.Contains(s.Asleep, node.Name):
			watts = min(float64(machine.Standby), draw.Watts.Or(math.Inf(1)))
		case cores > 0:
			load := draw.Load.Value
			added := cores / node.Status.Allocatable.Cpu().AsApproximateFloat64()
			watts += draw.Scale() * float64(machine.Curve.At(load+added)-machine.Curve.At(load))
		}
		watts += gpuWork[node.Name]
		o.byNode = append(o.byNode, watts)
		o.Watts += watts

		intensity := e.State.Telemetry.GridIntensityOf(node)
		gramsKnown = gramsKnown && intensity.Known
		grams += monthlyKWh(watts) * intensity.Value
	}
	o.KWh = monthlyKWh(o.Watts)
	if price := &e.Settings.Price; price.IsSet() {
		o.Cost = new(o.KWh * price.Mean(e.Now, e.Now.Add(week)))
	}
	if gramsKnown {
		o.CO2eKg = new(grams / 1000)
	}
	return o
}

// arrivingCores returns, by node, the CPU that moved pods would use there. As in the planner, that
// is their requests times the cluster's use per core requested.
func (e *estimator) arrivingCores(s *operator.Settlement) map[string]float64 {
	cores := map[string]float64{}
	for _, pod := range e.pods {
		if to := s.Moved[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}]; to != "" {
			cores[to] += e.State.Telemetry.CPURatio * telemetry.RequestsOf(pod).CPU
		}
	}
	return cores
}

// arrivingGPUWork returns, by node, the watts that moved pods would add to its GPUs. A pod keeps its
// utilisation, or its watts where either node's GPUs have no model.
func (e *estimator) arrivingGPUWork(s *operator.Settlement) map[string]float64 {
	perGPU := map[string]float64{}
	for i, node := range e.nodes {
		perGPU[node.Name] = float64(e.draws[i].Machine.GPUs.WorkWatts(1))
	}
	podsOn := telemetry.PodsByNode(e.pods)
	watts := map[string]float64{}
	for i, from := range e.nodes {
		gpus := gpushare.Of(from, podsOn[from.Name], &e.draws[i])
		for _, pod := range podsOn[from.Name] {
			to := s.Moved[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}]
			if to == "" {
				continue
			}
			work := gpus.WattsOf(pod)
			if perGPU[from.Name] > 0 && perGPU[to] > 0 {
				work *= perGPU[to] / perGPU[from.Name]
			}
			watts[to] += work
		}
	}
	return watts
}

func monthlyKWh(watts float64) float64 { return watts * hoursPerMonth / 1000 }
