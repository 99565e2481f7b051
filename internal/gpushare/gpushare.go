// Package gpushare tells which pods hold a node's GPUs, and what each makes them draw.
package gpushare

import (
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A Share is the use of one node's GPUs, counted in the units that pods request.
type Share struct {
	// Units is how many the node has, and Held how many its pods request.
	Units, Held float64
	// Work is the watts that they draw above idle. Where their idle draw is unknown, it is all that the held ones draw.
	Work float64

	resource v1.ResourceName
}

// Of returns the use of a node's GPUs by the pods on it.
func Of(node *v1.Node, pods []*v1.Pod, draw *telemetry.Draw) Share {
	settings, _ := apis.ReadNode(node)
	s := Share{Units: settings.GPUs.Units, resource: settings.GPUs.Resource}
	for _, pod := range pods {
		s.Held += s.UnitsOf(pod)
	}
	switch model := &draw.Machine.GPUs; {
	case model.Cards > 0:
		s.Work = max(draw.GPUWatts.Or(0)-float64(model.IdleWatts()), 0)
	case s.Held > 0:
		s.Work = draw.GPUWatts.Or(0) * s.Held / max(s.Units, s.Held)
	}
	return s
}

// UnitsOf returns how many of the node's GPU units a pod holds.
func (s Share) UnitsOf(pod *v1.Pod) float64 {
	return apis.CountGPUs(telemetry.PodResource(pod).Resource.GetScalarResources(), s.resource)
}

// WattsOf returns a pod's part of Work.
func (s Share) WattsOf(pod *v1.Pod) float64 {
	if s.Held == 0 {
		return 0
	}
	return s.Work * s.UnitsOf(pod) / s.Held
}
