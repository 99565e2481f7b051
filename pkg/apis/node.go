package apis

import (
	"fmt"
	"path"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
)

// Limits on annotation values, far above any real machine.
const (
	maxFactor      = 1000
	maxWatts       = 100_000
	maxCurvePoints = 101
)

// MaxGridIntensity is the highest believable grid intensity, in gCO2e/kWh. Lignite is near 1,200.
const MaxGridIntensity = 5000

// NodeSettings is what a node's annotations and labels tell Wattpack.
type NodeSettings struct {
	GreenFactor, CarbonPenalty Maybe
	// ClockSpeed is in GHz.
	ClockSpeed Maybe
	// PowerCurve and LearnedPowerCurve are watts at evenly spaced loads, or nil.
	PowerCurve, LearnedPowerCurve []float64
	StandbyWatts, PowerCap        Maybe
	// GridIntensity is in gCO2e/kWh.
	GridIntensity Maybe
	BootSeconds   Maybe
	MaySleep      bool
	GPUs          GPUSettings
}

// ReadNode returns a node's settings, and the values that it had to ignore.
func ReadNode(node *v1.Node) (NodeSettings, Problems) {
	var ps Problems
	a := node.Annotations
	settings := NodeSettings{
		GreenFactor:       ps.number(a, GreenFactorKey, 0, maxFactor, ""),
		CarbonPenalty:     ps.number(a, CarbonPenaltyKey, 0, maxFactor, ""),
		ClockSpeed:        ps.number(a, ClockSpeedKey, 0.01, 100, " (GHz)"),
		PowerCurve:        ps.curve(a, PowerCurveKey),
		LearnedPowerCurve: ps.curve(a, LearnedPowerCurveKey),
		StandbyWatts:      ps.number(a, StandbyWattsKey, 0, maxWatts, " (watts)"),
		PowerCap:          ps.number(a, PowerCapKey, 1, maxWatts, " (watts)"),
		GridIntensity:     ps.number(a, GridIntensityKey, 0, MaxGridIntensity, " (gCO2e/kWh)"),
		BootSeconds:       ps.duration(a, BootTimeKey, time.Hour),
		MaySleep:          node.Labels[MaySleepKey] == "true",
		GPUs:              ps.gpus(node),
	}
	if mountpoint := a[StorageMountpointKey]; mountpoint != "" && mountpoint != StorageMountpoint(node) {
		ps = append(ps, Problem{StorageMountpointKey, mountpoint, "an absolute path with no / at its end, such as /var/snap"})
	}
	return settings, ps
}

// StorageMountpoint returns the mount point of the filesystem that holds a node's images.
func StorageMountpoint(node *v1.Node) string {
	if mountpoint := node.Annotations[StorageMountpointKey]; path.IsAbs(mountpoint) && path.Clean(mountpoint) == mountpoint {
		return mountpoint
	}
	return "/"
}

// ReadySince returns when a node became Ready, and whether it is.
func ReadySince(node *v1.Node) (time.Time, bool) {
	for _, c := range node.Status.Conditions {
		if c.Type == v1.NodeReady && c.Status == v1.ConditionTrue {
			return c.LastTransitionTime.Time, true
		}
	}
	return time.Time{}, false
}

// IsReady reports whether a node's Ready condition is true.
func IsReady(node *v1.Node) bool {
	_, ready := ReadySince(node)
	return ready
}

// curve reads values[key] as a power curve. It refuses watts that fall with load: they would make a node look
// free, and are what decimal commas turn into.
func (ps *Problems) curve(values map[string]string, key string) []float64 {
	text, ok := values[key]
	if !ok {
		return nil
	}
	fields := strings.SplitN(text, ",", maxCurvePoints+1)
	points := make([]float64, 0, len(fields))
	floor := 0.01
	for _, field := range fields {
		floor, ok = parseWithin(field, floor, maxWatts)
		if !ok {
			break
		}
		points = append(points, floor)
	}
	if !ok || len(points) < 2 || len(points) > maxCurvePoints {
		want := fmt.Sprintf("2 to %d comma-separated watts, above 0 and never falling, from idle to full load, such as 47,156,272", maxCurvePoints)
		*ps = append(*ps, Problem{key, text, want})
		return nil
	}
	return points
}
