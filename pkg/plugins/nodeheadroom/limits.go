package nodeheadroom

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/internal/quantity"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

type limits struct {
	metav1.TypeMeta `json:",inline"`
	// MaxCPUPercent rejects a node over this CPU load.
	MaxCPUPercent float64 `json:"maxCPUPercent"`
	// MaxMemoryPercent rejects a node over this memory load.
	MaxMemoryPercent float64 `json:"maxMemoryPercent"`
	// MinFreeDisk rejects a node with less disk free for images. 0 turns the check off.
	MinFreeDisk intstr.IntOrString `json:"minFreeDisk"`
	// MaxTemperature rejects a node whose CPU is hotter, in °C.
	MaxTemperature *float64 `json:"maxTemperature"`

	minFreeBytes float64
}

func readLimits(setup plugin.Setup) (limits, field.ErrorList) {
	l := limits{MaxCPUPercent: 80, MaxMemoryPercent: 80, MinFreeDisk: intstr.FromString("2G")}
	errs := setup.Decode(&l)
	// From 1, so that a share such as 0.8 is not taken for a percentage.
	errs = slices.Concat(errs, setup.Within("maxCPUPercent", l.MaxCPUPercent, 1, 100), setup.Within("maxMemoryPercent", l.MaxMemoryPercent, 1, 100))
	if l.MaxTemperature != nil {
		errs = append(errs, setup.Within("maxTemperature", *l.MaxTemperature, 20, 150)...)
	}
	disk, err := quantity.Parse(l.MinFreeDisk.String(), quantity.Largest)
	l.minFreeBytes = disk.AsApproximateFloat64()
	tooSmall := l.minFreeBytes != 0 && l.minFreeBytes < 1e6
	if err != nil || tooSmall {
		errs = append(errs, field.Invalid(setup.Path.Child("minFreeDisk"), l.MinFreeDisk.String(), "must be 0, or a quantity from 1M up, such as 2G"))
	}
	return l, errs
}

// check returns nil if the node has room. What is unknown passes.
func (l *limits) check(node *fleet.Node, pod *fleet.Pod) *fwk.Status {
	// Preempting pods would free no disk and cool no CPU, so these two are unresolvable.
	if disk := node.Sample.FreeDisk; disk.Known && disk.Value < l.minFreeBytes {
		return reject(fwk.UnschedulableAndUnresolvable, "free disk is %.2f GB, under %.3g GB %s", disk.Value/1e9, l.minFreeBytes/1e9, hintFor(node, telemetry.FreeDisk))
	}
	if t := node.Sample.Temperature; t.Known && l.MaxTemperature != nil && t.Value > *l.MaxTemperature {
		return reject(fwk.UnschedulableAndUnresolvable, "temperature is %.1f °C, over %g °C %s", t.Value, *l.MaxTemperature, hintFor(node, telemetry.Temperature))
	}
	if cpu := node.Cautious.CPU * 100; node.Sample.CPU.Known && cpu > l.MaxCPUPercent+rounding {
		return overloaded("CPU", cpu, node.Sample.CPU.Value*100, l.MaxCPUPercent, hintFor(node, telemetry.CPU))
	}
	if memory := node.Cautious.Memory * 100; node.Sample.Memory.Known && memory > l.MaxMemoryPercent+rounding {
		return overloaded("memory", memory, node.Sample.Memory.Value*100, l.MaxMemoryPercent, hintFor(node, telemetry.Memory))
	}
	if status := checkMemoryNeed(node, pod); status != nil {
		return status
	}
	if limit := node.Settings.PowerCap; limit.Known {
		if watts, source := drawWith(node, pod); float64(watts) > limit.Value {
			return reject(fwk.Unschedulable, "power with this pod would be %.0f W, over its cap of %g W %s", watts, limit.Value, hint(source, overrides[telemetry.Watts]))
		}
	}
	return nil
}

// checkMemoryNeed returns nil if the node's memory covers the pod, counting every MEM_REQ label.
// It applies even where memory is not measured, since no other filter knows of that label.
func checkMemoryNeed(node *fleet.Node, pod *fleet.Pod) *fwk.Status {
	const slack = 1 // byte, for rounding
	unpromised := node.Allocatable.Memory - node.PromisedMemory
	free := min(unpromised, (1-node.Cautious.Memory)*node.Allocatable.Memory)
	if need := pod.Settings.MemoryNeed; need > 0 && need > free+slack {
		source := "the requests and MEM_REQ of its pods"
		if node.Sample.Memory.Known && free < unpromised {
			source = sourceOf(node, telemetry.Memory)
		}
		return reject(fwk.Unschedulable, "%.1f GB of memory is free, under the pod's MEM_REQ of %g %s", max(free, 0)/apis.GB, need/apis.GB, hint(source, "that label"))
	}
	if node.UnseenMemory > 0 && pod.Requests.Memory > unpromised+slack {
		return reject(fwk.Unschedulable, "other pods' MEM_REQ leaves %.1f GB of memory, under this pod's request", max(unpromised, 0)/apis.GB)
	}
	return nil
}

// rounding keeps a load exactly at its threshold from failing in floating point.
const rounding = 1e-9

// drawWith returns the higher of what the node's curve and its meter predict with the pod
// fully busy, or 0 if it has neither, and names which it was. A meter may cover only CPU and DRAM.
func drawWith(node *fleet.Node, pod *fleet.Pod) (watts energy.Watts, source string) {
	curve := node.Machine.Curve
	sample := &node.Sample
	after := curve.At(node.Cautious.CPU + node.SharesOf(pod.Requests).CPU)
	if node.Machine.Source != energy.Guessed {
		watts = after
		source = "its power curve"
	}
	if sample.Watts.Known && sample.Origins[telemetry.Watts].Source != telemetry.KeplerEstimate {
		// Without a load of the same time, none of the requests are taken to be in the reading.
		if metered := energy.Watts(sample.Watts.Value) + after - curve.At(sample.CPU.Or(0)); metered > watts {
			return metered, sourceOf(node, telemetry.Watts)
		}
	}
	return watts, source
}
