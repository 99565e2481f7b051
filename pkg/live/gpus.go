package live

import (
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/gpushare"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A GPUStatus is the use and the draw of one node's GPUs.
type GPUStatus struct {
	// Allocatable and Requested count what pods ask for, which under time-slicing is shares of a card.
	Allocatable float64 `json:"allocatable"`
	Requested   float64 `json:"requested"`
	// Used is their mean utilisation as measured, from 0 to 1.
	Used apis.Maybe `json:"used"`
	// Watts is their part of the node's. It is Measured, or else comes from Model.
	Watts    apis.Maybe         `json:"watts"`
	Measured bool               `json:"measured"`
	Model    energy.CurveSource `json:"model,omitempty"`
}

// GPUsOf returns the status of a node's GPUs, or nil if it has none. pods are those on the node.
func GPUsOf(node *v1.Node, pods []*v1.Pod, snapshot *telemetry.Snapshot, draw *telemetry.Draw) *GPUStatus {
	share := gpushare.Of(node, pods, draw)
	sample := snapshot.Node(node.Name).GPUs
	if share.Units == 0 && share.Held == 0 && sample.Cards == 0 {
		return nil
	}
	gpus := &GPUStatus{
		Allocatable: share.Units, Requested: share.Held,
		Watts: draw.GPUWatts, Measured: sample.Watts.Known && !draw.Asleep, Model: draw.Machine.GPUs.Source,
	}
	if sample.Busy.Known && sample.Cards > 0 {
		gpus.Used = apis.Known(sample.Busy.Value / float64(sample.Cards))
	}
	return gpus
}
