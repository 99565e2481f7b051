package telemetry

import (
	"fmt"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A variant is one way to get a signal. A node takes the first of a signal's variants that
// gives it a believable, fresh value, which is also how Kepler's generation is detected.
type variant struct {
	source Source
	value  string
	// scraped selects the raw series whose scrape time is the value's. It is empty for a
	// value that cannot go stale.
	scraped string
}

// Labels that tell apart the parts of a combined query.
const (
	variantLabel = "wattpack_variant"
	ageLabel     = "wattpack_age"
)

// The queries use raw metrics alone. $node stands for the labels that may name a node, and
// $w for the window. Where a max precedes a sum, it drops the copies made by a second
// scrape of one exporter.
var defaultVariants = [Signals][]variant{
	// Busy over total time, unlike 1 − idle, is right while a new series fills its window.
	CPU: {{NodeExporter,
		`sum by ($node) (rate(node_cpu_seconds_total{mode!~"idle|iowait|steal"}[$w])) / sum by ($node) (rate(node_cpu_seconds_total[$w]))`,
		`node_cpu_seconds_total{mode="idle"}`}},
	Memory: {{NodeExporter,
		`max by ($node) (1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes)`,
		`node_memory_MemAvailable_bytes`}},
	// Only the CPU's sensors: hwmon also lists Wi-Fi chips, and a Jetson's PMIC always reads 100 °C.
	Temperature: {
		{NodeExporter,
			`max by ($node) (node_hwmon_temp_celsius and on (instance, chip) node_hwmon_chip_names{chip_name=~"coretemp|k10temp|zenpower|cpu_thermal"})`,
			`node_hwmon_temp_celsius`},
		{NodeExporter, `max by ($node) (` + thermalZones + `)`, thermalZones},
	},
	FreeDisk: {{NodeExporter, `min by ($node, mountpoint) (` + filesystems + `)`, filesystems}},
	// Zones overlap: package holds core and uncore, psys holds package, and platform holds all.
	Watts: {
		{KeplerPlatform,
			`sum by (node_name) (max by (node_name, chassis_id, source_id) (avg_over_time(kepler_platform_watts{source_type="PowerSupply"}[$w])))` +
				` or max by (node_name) (avg_over_time(kepler_platform_watts[$w]))`,
			`kepler_platform_watts`},
		legacyKepler(KeplerPlatform, measured, "platform"),
		kepler("package", "package|dram"),
		kepler("psys", "psys"),
		legacyKepler(KeplerRAPL, measured, "package"),
		legacyKepler(KeplerEstimate, estimated, "platform"),
		legacyKepler(KeplerEstimate, estimated, "package"),
	},
	// Samples bear the start of the hour that they are valid for, so an instant query misses them.
	GridIntensity: {
		{GridExporter, `max by (node, region) (last_over_time(grid_intensity_carbon_average[2h]))`, ""},
		{GridExporter, `max by (node, region) (last_over_time(grid_intensity_carbon_marginal[2h])) * 0.4536`, ""}, // from lb/MWh
	},
}

const (
	thermalZones = `node_thermal_zone_temp{type=~"(?i)cpu.*|x86_pkg_temp|soc[-_]thermal"}`
	filesystems  = `node_filesystem_avail_bytes{fstype!~"tmpfs|ramfs|squashfs|nsfs",mountpoint!~".*/kubelet/(pods|plugins)/.*"}`
	measured     = `source!="trained_power_model"`
	estimated    = `source="trained_power_model"`
)

// kepler sums zones of Kepler 0.10 and later, on nodes that have the main one.
func kepler(main, zones string) variant {
	scraped := fmt.Sprintf(`kepler_node_cpu_watts{zone=%q}`, main)
	return variant{KeplerRAPL,
		fmt.Sprintf(`sum by (node_name) (max by (node_name, zone) (avg_over_time(kepler_node_cpu_watts{zone=~%q}[$w]))) and on (node_name) (%s > 0)`, zones, scraped),
		scraped}
}

// legacyKepler sums a part over modes and sockets, and adds DRAM to a package.
func legacyKepler(source Source, matcher, part string) variant {
	series := func(part string) string { return fmt.Sprintf(`kepler_node_%s_joules_total{%s}`, part, matcher) }
	watts := func(part string) string {
		return `max by ($node) (sum by ($node, job) (rate(` + series(part) + `[$w])))`
	}
	value := watts(part)
	if part == "package" {
		value = fmt.Sprintf(`((%s > 0) + %s) or %[1]s`, value, watts("dram"))
	}
	return variant{source, value, series(part)}
}

// variantsOf returns a signal's variants with their blanks filled in.
func variantsOf(signal Signal, config *apis.Telemetry) []variant {
	q := config.Prometheus.Queries
	if custom := [Signals]string{q.CPU, q.Memory, q.Temperature, q.FreeDisk, q.Watts, q.CarbonIntensity}[signal]; custom != "" {
		// The newline ends any comment. timestamp() tells the scrape time of a plain
		// selector; anything else counts as fresh.
		return []variant{{Custom, custom + "\n", custom + "\n"}}
	}
	fill := strings.NewReplacer("$node", strings.Join(nodeLabels, ", "), "$w", model.Duration(config.Window.Duration).String())
	var variants []variant
	for _, v := range defaultVariants[signal] {
		variants = append(variants, variant{v.source, fill.Replace(v.value), v.scraped})
	}
	return variants
}

// combine makes one query of a signal's variants, with the age of each if asked. Ages are
// by Prometheus's own clock, so a skew between it and ours does no harm.
func combine(variants []variant, withAges bool) string {
	tag := func(query, label string, i int) string {
		return fmt.Sprintf(`label_replace(%s, %q, "%d", "", "")`, query, label, i)
	}
	var parts []string
	for i, v := range variants {
		parts = append(parts, tag(v.value, variantLabel, i))
		if withAges && v.scraped != "" {
			parts = append(parts, tag(fmt.Sprintf(`min by (%s, region) (time() - timestamp(%s))`, strings.Join(nodeLabels, ", "), v.scraped), ageLabel, i))
		}
	}
	return strings.Join(parts, " or ")
}
