package ledger

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/internal/gpushare"
	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power"
)

// A Cluster is what is known at one time.
type Cluster struct {
	Nodes     []*v1.Node
	Pods      []*v1.Pod
	Telemetry *telemetry.Snapshot
	// PodCPU is the cores in use by the pods that are measured.
	PodCPU map[types.NamespacedName]float64
	// Grid has the market's prices, which outrank the tariff.
	Grid grid.Outlook
}

// A reading is one node's draw, and whose it is.
type reading struct {
	node string
	draw telemetry.Draw
	// watts are by namespace or other line, and add up to the draw.
	watts       map[string]float64
	savingWatts float64
	// intensity is in gCO2e/kWh.
	intensity apis.Maybe
}

func (c *Cluster) read(now time.Time) (readings []reading) {
	podsOn := telemetry.PodsByNode(c.Pods)
	for _, node := range c.Nodes {
		r := reading{node: node.Name, draw: c.Telemetry.Draw(node, podsOn[node.Name])}
		r.watts = c.share(node, podsOn[node.Name], &r.draw)

		planned := power.NewNode(node)
		planned.SetStatus(apis.PowerStatusOf(node), now)
		r.savingWatts = float64(planned.Saving(now))

		r.intensity = c.Telemetry.GridIntensityOf(node)
		readings = append(readings, r)
	}
	return readings
}

// share divides what a node draws above idle: its GPUs' work by the GPUs that each namespace holds, and the rest by the cores that it uses.
func (c *Cluster) share(node *v1.Node, pods []*v1.Pod, draw *telemetry.Draw) map[string]float64 {
	if !draw.Watts.Known {
		return nil
	}
	if draw.Asleep {
		return map[string]float64{Standby: draw.Watts.Value}
	}
	cores := map[string]float64{}
	var ofPods float64
	for _, pod := range pods {
		used, measured := c.PodCPU[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}]
		if !measured && !isWaiting(pod) {
			used = c.Telemetry.CPURatio * telemetry.RequestsOf(pod).CPU
		}
		cores[pod.Namespace] += used
		ofPods += used
	}
	ofNode := max(ofPods, c.Telemetry.Node(node.Name).CPU.Or(0)*node.Status.Allocatable.Cpu().AsApproximateFloat64())

	gpus := gpushare.Of(node, pods, draw)
	idle := idleWatts(draw, gpus)
	gpus.Work = min(gpus.Work, draw.Watts.Value-idle)
	working := draw.Watts.Value - idle - gpus.Work
	watts := map[string]float64{Idle: idle, Unattributed: working}
	if ofNode > 0 {
		watts[Unattributed] = working * (ofNode - ofPods) / ofNode
		for namespace, used := range cores {
			watts[namespace] = working * used / ofNode
		}
	}
	for _, pod := range pods {
		if work := gpus.WattsOf(pod); work > 0 {
			watts[pod.Namespace] += work
		}
	}
	if gpus.Held == 0 {
		watts[Unattributed] += gpus.Work
	}
	return watts
}

// isWaiting reports whether all of a pod's containers wait, as for an image, and so use nothing.
func isWaiting(pod *v1.Pod) bool {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	runs := func(c v1.ContainerStatus) bool { return c.State.Running != nil }
	return len(statuses) > 0 && !slices.ContainsFunc(statuses, runs)
}

// idleWatts is the part of an awake node's draw that no work causes.
func idleWatts(draw *telemetry.Draw, gpus gpushare.Share) float64 {
	idle := float64(draw.Machine.Curve[0]) * draw.Scale()
	hostOnly := draw.Machine.Source == energy.Guessed || draw.Source.Partial()
	curveLacksGPUs := hostOnly && draw.Machine.GPUs.Cards == 0
	if curveLacksGPUs {
		idle += draw.GPUWatts.Or(0) - gpus.Work
	}
	return min(idle, draw.Watts.Value)
}

// periodOf returns the totals of readings that held between two times. currency is empty if there is no price.
func periodOf(readings []reading, perKWh float64, currency string, from, to time.Time) *Period {
	p := NewPeriod()
	p.Seconds = to.Sub(from).Seconds()
	if currency != "" {
		p.Currencies = []string{currency}
	}
	for _, r := range readings {
		amountOf := func(watts float64) Amount {
			kWh := watts * to.Sub(from).Hours() / 1000
			return Amount{KWh: kWh, Cost: kWh * perKWh, CO2eKg: kWh * r.intensity.Or(0) / 1000}
		}
		p.Saved = p.Saved.Plus(amountOf(r.savingWatts))
		if r.draw.Machine.Source == energy.Guessed {
			p.GuessedSavedKWh += amountOf(r.savingWatts).KWh
		}
		if !r.draw.Watts.Known {
			p.UnknownNodeSeconds += p.Seconds
			continue
		}
		for name, watts := range r.watts {
			p.Namespaces.add(name, amountOf(watts))
		}
		whole := amountOf(r.draw.Watts.Value)
		p.Nodes.add(r.node, whole)
		switch {
		case r.draw.Measured():
			p.MeasuredKWh += whole.KWh
		case r.draw.Source.Partial():
			p.PartialKWh += whole.KWh
		case r.draw.Guessed():
			p.GuessedKWh += whole.KWh
		}
		if currency == "" {
			p.NoPriceKWh += whole.KWh
		}
		if !r.intensity.Known {
			p.NoCarbonKWh += whole.KWh
		}
	}
	return p
}
