package telemetry

import (
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A Signal is one kind of reading.
type Signal int

// The signals.
const (
	CPU Signal = iota
	Memory
	Temperature
	FreeDisk
	Watts
	GridIntensity
	// Signals is their number, to range over.
	Signals
)

// signals gives each one's name, as under telemetry.prometheus.queries, and the range in
// which a reading is believed.
var signals = [Signals]struct {
	name      string
	low, high float64
}{
	CPU:           {"cpu", 0, 1},
	Memory:        {"memory", 0, 1},
	Temperature:   {"temperature", -40, 150}, // a Jetson's offline sensor reads −256
	FreeDisk:      {"freeDisk", 0, 1e18},
	Watts:         {"watts", 0.01, 1e300}, // 0 W is a missing sensor; bounds.judge checks the rest
	GridIntensity: {"carbonIntensity", 0, apis.MaxGridIntensity},
}

func (s Signal) String() string { return signals[s].name }

// believes reports whether a value is in the signal's range. It allows for rounding, and is false for NaN.
func (s Signal) believes(v float64) bool {
	const slack = 1e-6
	return v >= signals[s].low-slack && v <= signals[s].high+slack
}

// A Source is where a reading came from.
type Source string

// The sources.
const (
	NodeExporter Source = "node-exporter"
	MetricsAPI   Source = "metrics.k8s.io"
	GridExporter Source = "grid-intensity"
	// Custom is a query of the user's. Its watts are taken to be the whole machine's.
	Custom Source = "custom"
	// KeplerPlatform is the whole machine's watts, from its management controller or ACPI.
	KeplerPlatform Source = "kepler-platform"
	// KeplerRAPL is the watts of CPU and DRAM alone.
	KeplerRAPL Source = "kepler-rapl"
	// KeplerEstimate is a model's guess, which Kepler before 0.10 exports without sensors.
	KeplerEstimate Source = "kepler-estimate"
	// KeplerHwmon is the watts of the CPU alone, from a sensor other than RAPL.
	KeplerHwmon Source = "kepler-hwmon"
	// Meter is the whole machine's watts, from an entry of telemetry.prometheus.meters.
	Meter Source = "meter"
	// IPMI is the whole machine's watts, from its management controller through ipmi_exporter.
	IPMI Source = "ipmi"
	// ACPI is the whole machine's watts, from its ACPI power meter through node-exporter.
	ACPI Source = "acpi"
)

// WholeMachine reports whether a source's watts are measured, and cover the whole machine.
func (s Source) WholeMachine() bool { return s.outlivesNode() || s == KeplerPlatform || s == ACPI }

// Partial reports whether a source's watts are measured, but leave out fans, disks and supply losses.
func (s Source) Partial() bool { return s == KeplerRAPL || s == KeplerHwmon }

// outlivesNode reports whether a source of watts may go on reporting while its node is off.
func (s Source) outlivesNode() bool { return s == Meter || s == IPMI || s == Custom }

// An Origin is a reading's source, and when it was scraped.
type Origin struct {
	Source Source
	Time   time.Time
	// Series names the metric with its mount point or sensor, or the setting that holds a query. It may be empty.
	Series string
	// bridged counts the polls since the source last gave it.
	bridged int
}

// Bridged reports whether the reading is one kept from an earlier poll.
func (o Origin) Bridged() bool { return o.bridged > 0 }

// A Fault is a source that failed in a poll.
type Fault struct {
	// Query is a Signal's name, gpus, podMemory, or metrics.k8s.io.
	Query string
	Err   error
}
