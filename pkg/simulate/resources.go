package simulate

import (
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// resources is an amount of CPU and memory in the scheduler's own whole units, millicores and bytes.
// The simulator keeps running totals for weeks of pods, and whole numbers cancel exactly where the
// floating point of telemetry.Requests would drift.
type resources struct{ milliCPU, memory int64 }

// plus returns a + b, or a − b if sign is −1.
func (a resources) plus(b resources, sign int64) resources {
	return resources{a.milliCPU + sign*b.milliCPU, a.memory + sign*b.memory}
}

func (a resources) fitsIn(b resources) bool { return a.milliCPU <= b.milliCPU && a.memory <= b.memory }

// requests converts to cores and bytes.
func (a resources) requests() telemetry.Requests {
	return telemetry.Requests{CPU: float64(a.milliCPU) / 1000, Memory: float64(a.memory)}
}

// use is what one pod, or all those on a node, take of it.
type use struct {
	pods      int64
	requested resources
	// nonZeroRequested is requested with upstream's defaults for a pod that requests nothing.
	nonZeroRequested resources
	// used is what is really in use, which sets the node's draw.
	used resources
	// boundCPU is the millicores that count towards the lower bound: those used, up to each pod's request.
	boundCPU int64
	// gpus are held, and busyGPUParts is how much of them is at work.
	gpus, busyGPUParts int64
}

// needsOf returns the room that a pod takes.
func needsOf(row *trace.Pod) use {
	return use{pods: 1, requested: resources{row.MilliCPU, row.Memory}, gpus: row.GPUs}
}

// plus returns u + v, or u − v if sign is −1.
func (u use) plus(v use, sign int64) use {
	return use{
		pods:             u.pods + sign*v.pods,
		requested:        u.requested.plus(v.requested, sign),
		nonZeroRequested: u.nonZeroRequested.plus(v.nonZeroRequested, sign),
		used:             u.used.plus(v.used, sign),
		boundCPU:         u.boundCPU + sign*v.boundCPU,
		gpus:             u.gpus + sign*v.gpus,
		busyGPUParts:     u.busyGPUParts + sign*v.busyGPUParts,
	}
}

// asksAtMost reports whether u is no larger than v in anything that a filter sees of a pod's size.
func (u *use) asksAtMost(v *use) bool {
	return u.requested.fitsIn(v.requested) && u.nonZeroRequested.fitsIn(v.nonZeroRequested) && u.gpus <= v.gpus
}
