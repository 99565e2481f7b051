package telemetry

import (
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// A Draw is what a node uses now.
type Draw struct {
	// Watts is unknown for a node that has no reading and no load, and is not Ready although we did not stop it.
	Watts apis.Maybe
	// Source is that of the reading. It is empty where Watts is modelled from Machine.
	Source Source
	// Load is the share of the CPU in use: measured, or else estimated from requests.
	Load    apis.Maybe
	Asleep  bool
	Machine energy.Machine
	// GPUWatts is the part of Watts that is the GPUs', idle and work. It is unknown for a node
	// whose GPUs are neither measured nor modelled.
	GPUWatts apis.Maybe
}

// Measured reports whether Watts was measured, for the whole machine.
func (d *Draw) Measured() bool { return d.Source.WholeMachine() }

// Guessed reports whether Watts comes from the generic curve.
func (d *Draw) Guessed() bool {
	return d.Source == "" && !d.Asleep && d.Machine.Source == energy.Guessed
}

// Scale is what the curve's watts are multiplied by, to be compared with Watts. Beside a reading,
// the generic curve is on another scale, and so is any curve beside a reading of the CPU alone.
func (d *Draw) Scale() float64 {
	otherScale := d.Machine.Source == energy.Guessed || !d.Measured()
	modelled := float64(d.Machine.Curve.At(d.Load.Value))
	if d.Source != "" && otherScale && modelled > 0 {
		// The curve holds what the GPUs draw idle, and none of their work.
		work := max(d.GPUWatts.Value-float64(d.Machine.GPUs.IdleWatts()), 0)
		return (d.Watts.Value - work) / modelled
	}
	return 1
}

// Draw is the one answer to "what does this node draw now?": a reading, or else its standby
// watts if it is asleep, or else its curve at its load and its GPUs' work. pods are those on the node.
func (s *Snapshot) Draw(node *v1.Node, pods []*v1.Pod) Draw {
	sample := s.Node(node.Name)
	state := apis.PowerStatusOf(node).State
	d := Draw{Load: sample.CPU, Asleep: state == apis.Asleep, Machine: energy.ForNode(node)}
	// The requests of a node that is not Ready say nothing of what it does.
	running := apis.IsReady(node) && !d.Asleep
	if !d.Load.Known && running {
		d.Load = apis.Known(s.requestedLoad(node, pods))
	}
	switch {
	case sample.Watts.Known:
		d.Watts = sample.Watts
		d.Source = sample.Origins[Watts].Source
	case d.Asleep:
		d.Watts = apis.Known(float64(d.Machine.Standby))
	case d.Load.Known:
		d.Watts = apis.Known(float64(d.Machine.Curve.At(d.Load.Value)))
	case state == apis.Stopping, state == apis.Waking:
		d.Watts = apis.Known(float64(d.Machine.Curve.At(0.5))) // as the planner prices a shutdown and a boot
	}
	if d.Watts.Known {
		d.countGPUs(gpuWatts(&d.Machine.GPUs, sample.GPUs, pods, running))
	}
	return d
}

// countGPUs sets GPUWatts, and adds to Watts whatever of it the reading or the curve leaves out.
func (d *Draw) countGPUs(watts apis.Maybe) {
	switch {
	case !watts.Known:
		return
	case d.Asleep:
		watts.Value = 0
	case d.Measured():
	case d.Source != "":
		d.Watts.Value += watts.Value
	case d.Machine.GPUs.Cards > 0 || d.Machine.Source == energy.Guessed:
		// Any other curve is the whole machine's, and nothing tells how much of the GPUs it holds.
		d.Watts.Value += watts.Value - float64(d.Machine.GPUs.IdleWatts())
	}
	d.GPUWatts = apis.Known(min(watts.Value, d.Watts.Value))
}

// gpuWatts is what a node's GPUs draw: as measured, or else by the model at their utilisation, or else at the pods' requests.
func gpuWatts(model *energy.GPUs, measured GPUSample, pods []*v1.Pod, running bool) apis.Maybe {
	if measured.Watts.Known || model.Cards <= 0 {
		return measured.Watts
	}
	if measured.Busy.Known {
		return apis.Known(float64(model.IdleWatts()) + measured.Busy.Value*float64(model.Busy-model.Idle))
	}
	var busyUnits float64
	if running {
		for _, pod := range pods {
			busyUnits += apis.CountGPUs(PodResource(pod).Resource.GetScalarResources(), model.Resource)
		}
	}
	return apis.Known(float64(model.IdleWatts() + model.WorkWatts(busyUnits)))
}

// requestedLoad estimates a node's CPU load from its pods' requests.
func (s *Snapshot) requestedLoad(node *v1.Node, pods []*v1.Pod) float64 {
	cores := node.Status.Allocatable.Cpu().AsApproximateFloat64()
	if cores <= 0 {
		return 0
	}
	var requested float64
	for _, pod := range pods {
		requested += RequestsOf(pod).CPU
	}
	return energy.Clamp(s.CPURatio*requested/cores, 0, 1)
}

// GridIntensityOf returns the gCO2e/kWh of a node's supply: as measured, or else as annotated, or else as forecast.
func (s *Snapshot) GridIntensityOf(node *v1.Node) apis.Maybe {
	if measured := s.Node(node.Name).GridIntensity; measured.Known {
		return measured
	}
	if settings, _ := apis.ReadNode(node); settings.GridIntensity.Known {
		return settings.GridIntensity
	}
	return s.forecastIntensity
}

// CarbonFactorOf returns what the scheduler and the planner multiply a node's watts by. It has the
// sources of GridIntensityOf, in that order.
func (s *Snapshot) CarbonFactorOf(node string, settings *apis.NodeSettings) float64 {
	return energy.CarbonFactorWithProvider(settings, s.Node(node).GridIntensity, s.forecastIntensity, s.WorstGridIntensity)
}

// PodsByNode groups pods by the name of their node.
func PodsByNode(pods []*v1.Pod) map[string][]*v1.Pod {
	byNode := map[string][]*v1.Pod{}
	for _, pod := range pods {
		byNode[pod.Spec.NodeName] = append(byNode[pod.Spec.NodeName], pod)
	}
	return byNode
}
