package telemetry

import (
	"fmt"
	"slices"
)

// A sensor is one source's reading of a node's watts, and the verdict on it.
type sensor struct {
	source Source
	// variant is its place among the sources, best first.
	variant int
	// psys marks the RAPL zone that should hold the package, and that many boards leave unwired.
	psys  bool
	watts float64
	// cause is why it is not believed, or empty.
	cause string
}

func newSensor(variants []variant, i int, watts float64) sensor {
	return sensor{source: variants[i].source, variant: i, psys: variants[i].scrapedAt == psysVariant.scrapedAt, watts: watts}
}

func (s sensor) name() string {
	if s.psys {
		return string(s.source) + " (psys)"
	}
	return string(s.source)
}

func (s sensor) String() string { return fmt.Sprintf("%s reads %.5g W", s.name(), s.watts) }

// How far two good sensors may differ.
const (
	// lag is the least share of its CPUs' watts that a machine may show, as the two are scraped at different times.
	lag = 0.7
	// Two readings of the whole machine may be this many times apart, and so many watts more.
	apartTimes = 2
	apartWatts = 15
	// A reading of the CPUs vouches for one of the machine that is up to this many times as much.
	machineOverCPU = 5
)

// judge is the one answer to "which of a node's sensors are believed?". It gives a cause to each
// that is not. The sensors are in order, best first.
func (b *bounds) judge(sensors []sensor) {
	// 1. Nothing outweighs the node's size.
	for i, s := range sensors {
		if s.cause == "" {
			sensors[i].cause = b.againstSize(s)
		}
	}
	// 2. A curve outweighs one sensor, but not two that agree.
	possible := believed(sensors)
	for i, s := range sensors {
		if s.cause == "" && !slices.ContainsFunc(possible, s.isVouchedForBy) {
			sensors[i].cause = b.againstCurves(s)
		}
	}
	// 3. Of two that cannot both be right, one goes.
	for i := range sensors {
		for j := i + 1; j < len(sensors); j++ {
			better := &sensors[i]
			worse := &sensors[j]
			if better.cause != "" || worse.cause != "" || !b.conflict(*better, *worse) {
				continue
			}
			if b.overrules(*worse, *better, believed(sensors)) {
				better.cause = contradiction(*worse)
			} else {
				worse.cause = contradiction(*better)
			}
		}
	}
}

func believed(sensors []sensor) []sensor {
	return slices.DeleteFunc(slices.Clone(sensors), func(s sensor) bool { return s.cause != "" })
}

// contradiction words the cause of a sensor that lost a conflict to winner.
func contradiction(winner sensor) string {
	if winner.source.Partial() && !winner.psys {
		return winner.String() + " for the CPUs alone"
	}
	return winner.String()
}

// conflict reports whether two readings cannot both be right.
func (b *bounds) conflict(s, other sensor) bool {
	switch {
	case s.variant == other.variant, s.source == KeplerEstimate, other.source == KeplerEstimate:
		return false
	case b.mayReadStandby(s), b.mayReadStandby(other):
		return false
	case s.extent() > other.extent():
		return s.watts < lag*other.watts
	case s.extent() < other.extent():
		return other.watts < lag*s.watts
	}
	return s.source.WholeMachine() && areApart(s, other)
}

func areApart(a, b sensor) bool {
	return max(a.watts, b.watts) > apartTimes*min(a.watts, b.watts)+apartWatts
}

// extent orders sensors by what they cover: each holds all that a lower one does.
func (s sensor) extent() int {
	switch {
	case s.psys:
		return 1
	case s.source.Partial():
		return 0
	}
	return 2
}

// overrules reports whether a lesser source wins its conflict with a better one. A third sensor
// decides, or else the curve. With neither, only the CPUs' own counters win, against a machine
// that is said to draw less than they do.
func (b *bounds) overrules(worse, better sensor, all []sensor) bool {
	isBacked := func(s, rival sensor) bool {
		return slices.ContainsFunc(all, func(third sensor) bool {
			return third.canWitness(s) && !b.conflict(third, s) && b.conflict(third, rival)
		})
	}
	switch {
	case isBacked(worse, better) != isBacked(better, worse):
		return isBacked(worse, better)
	case b.isOffCurve(worse) != b.isOffCurve(better):
		return b.isOffCurve(better)
	}
	return worse.extent() == 0
}

// canWitness reports whether a sensor is a second opinion on another. Kepler, ipmi_exporter and
// ACPI all pass on what the one management controller says.
func (s sensor) canWitness(other sensor) bool {
	instrument := func(source Source) int {
		switch {
		case source == Meter, source == Custom:
			return 0 // a meter outside the machine
		case source.WholeMachine():
			return 1 // its management controller
		}
		return 2 // its CPUs' counters
	}
	return !s.psys && s.source != KeplerEstimate && instrument(s.source) != instrument(other.source)
}

// isVouchedForBy reports whether another instrument tells much the same story.
func (s sensor) isVouchedForBy(other sensor) bool {
	if !other.canWitness(s) {
		return false
	}
	machine := s
	cpu := other
	if s.source.Partial() {
		machine = other
		cpu = s
	}
	if !cpu.source.Partial() {
		return !areApart(s, other)
	}
	return machine.watts >= lag*cpu.watts && machine.watts <= machineOverCPU*cpu.watts
}
