package telemetry

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// What a machine can draw, by its size. These are wide on purpose: they are to catch units that
// are off by a thousand and counters that wrapped, and no real machine.
const (
	mostCPUWatts       = 300
	mostWattsPerThread = 20
	// mostOtherWatts is for disks, fans and a GPU that the node does not advertise.
	mostOtherWatts  = 1500
	mostWattsPerGPU = 700
	// mostGPUs is what a chassis holds. A node that advertises more shares its cards.
	mostGPUs = 10

	leastCPUWatts       = 0.3
	leastMachineWatts   = 1
	leastWattsPerThread = 0.1
)

// How far a reading may lie from a curve. A curve follows the CPU alone, so disks and GPUs come on top.
const (
	overPeak       = 2
	cpuOverCurve   = 30
	otherOverCurve = 600
	underIdle      = 4
	cpuUnderIdle   = 200
)

// bounds are what is known of a node's draw before any sensor is read.
type bounds struct {
	threads float64
	// gpuWatts is the most that all its GPUs draw.
	gpuWatts float64
	// declaredPeak widens the bounds by size, for a machine that really is beyond them.
	declaredPeak float64
	// curves are the declared one and the learned one. A reading needs to fit only one, so a good
	// meter outlasts a wrong curve: the learner, which is bound by neither, writes one that fits it.
	curves []span
	// mayBeOff says that the window may hold standby, so that a plug can read next to nothing.
	mayBeOff bool
}

// A span is the least and the most of a curve.
type span struct{ idle, peak float64 }

func spanOf(curve []float64) span { return span{slices.Min(curve), slices.Max(curve)} }

// boundsOf works out a node's bounds from its size, its GPUs and its curves.
func boundsOf(node *v1.Node, measuredCards int) bounds {
	b := bounds{threads: max(node.Status.Capacity.Cpu().AsApproximateFloat64(), node.Status.Allocatable.Cpu().AsApproximateFloat64())}
	settings, _ := apis.ReadNode(node)
	cards := max(min(apis.AdvertisedGPUs(node), mostGPUs), float64(measuredCards), float64(settings.GPUs.LearnedCards))
	b.gpuWatts = cards * max(mostWattsPerGPU, settings.GPUs.InForce().Busy)
	if settings.PowerCurve != nil {
		b.curves = append(b.curves, spanOf(settings.PowerCurve))
		b.declaredPeak = b.curves[0].peak
	}
	// A curve that no such machine can have was learned from a broken sensor.
	if curve := settings.LearnedPowerCurve; curve != nil && b.againstSize(sensor{source: Meter, watts: spanOf(curve).peak}) == "" {
		b.curves = append(b.curves, spanOf(curve))
	}
	return b
}

// mayReadStandby reports whether a sensor's reading may be of a machine that was off.
func (b *bounds) mayReadStandby(s sensor) bool { return b.mayBeOff && s.source.outlivesNode() }

// againstSize returns why no machine of this size gives a reading, or nothing.
func (b *bounds) againstSize(s sensor) string {
	least := leastCPUWatts
	most := mostCPUWatts + mostWattsPerThread*b.threads
	if !s.source.Partial() {
		least = max(leastMachineWatts, leastWattsPerThread*b.threads)
		most += mostOtherWatts + b.gpuWatts
	}
	most = max(most, overPeak*b.declaredPeak)
	switch {
	case s.watts > most:
		return fmt.Sprintf("the most for a node of its size is %.0f W", most)
	case s.watts < least && !b.mayReadStandby(s):
		return fmt.Sprintf("the least for a running node of its size is %.3g W", least)
	}
	return ""
}

// againstCurves returns why a reading fits none of the node's curves, or nothing.
func (b *bounds) againstCurves(s sensor) string {
	if len(b.curves) == 0 || s.source == KeplerEstimate {
		return ""
	}
	for _, curve := range b.curves {
		least := curve.idle / underIdle
		most := overPeak*curve.peak + otherOverCurve + b.gpuWatts
		if s.source.Partial() {
			least = curve.idle / cpuUnderIdle
			most = overPeak*curve.peak + cpuOverCurve
		}
		highEnough := s.watts >= least || b.mayReadStandby(s)
		if highEnough && s.watts <= most {
			return ""
		}
	}
	return fmt.Sprintf("the node's curve runs from %.4g to %.4g W", b.curves[0].idle, b.curves[0].peak)
}

// isOffCurve reports whether the node's curve speaks against a reading at all: the whole machine
// well under idle, or its CPUs alone over the peak.
func (b *bounds) isOffCurve(s sensor) bool {
	if len(b.curves) == 0 {
		return false
	}
	if s.source.Partial() {
		return s.watts > b.curves[0].peak
	}
	return s.watts < lag*b.curves[0].idle
}
