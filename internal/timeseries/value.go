package timeseries

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A unit is what a written one comes to: a factor, and a base such as B, s or W.
type unit struct {
	factor float64
	base   string
}

var (
	// named are the units of time, and the words of Grafana's "short" format.
	named = map[string]unit{
		"ns": {1e-9, "s"}, "µs": {1e-6, "s"}, "μs": {1e-6, "s"}, "us": {1e-6, "s"}, "ms": {1e-3, "s"}, "s": {1, "s"},
		"min": {60, "s"}, "mins": {60, "s"}, "h": {3600, "s"}, "hour": {3600, "s"}, "hours": {3600, "s"},
		"day": {86400, "s"}, "days": {86400, "s"}, "week": {604800, "s"}, "weeks": {604800, "s"},
		"Mil": {1e6, ""}, "Bil": {1e9, ""}, "Tri": {1e12, ""}, "%": {1, "%"}, "°C": {1, "°C"}, "°F": {1, "°F"},
	}
	prefixes = map[string]float64{
		"": 1, "n": 1e-9, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
	}
	// bases are the units that take a prefix.
	bases = []string{"", "B", "b", "B/s", "b/s", "bps", "p/s", "W", "Wh", "J", "V", "A", "VA", "Hz", "g"}
	// counts scale a count of anything, as in "1.2K req/s".
	counts = map[string]float64{"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
	// blanks are what exports write for no value.
	blanks = []string{"", "-", "null", "nan", "n/a", "na", "undefined", "no data"}

	withUnit = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)([\s\pZ]*)([\pL%°][\pL%°/ ]{0,19}\d?[\pL/]{0,9})$`)
	// formattedNumber matches numbers with separators or a currency, whose column is refused and not passed over as text.
	formattedNumber = regexp.MustCompile(`^[-+−(]?\pS?[\s\pZ]*\d[\d,'’\s\pZ]*(?:\.[\d,]*)?\)?(?:%|[\s\pZ]*\p{Sc}|[\s\pZ]+[\pL%°/ ]+)?$`)
)

func isBlank(cell string) bool { return slices.Contains(blanks, strings.ToLower(cell)) }

// looksNumeric reports whether a cell is meant as a number, readable or not.
func looksNumeric(cell string) bool {
	if _, _, ok := split(cell); ok {
		return !isBlank(cell)
	}
	return formattedNumber.MatchString(cell)
}

// parseValue returns a number in its base unit: 1.5 KiB is 1536 and B.
func parseValue(cell string) (value float64, base string, err error) {
	number, u, ok := split(cell)
	value = number * u.factor
	switch {
	case !ok && strings.Contains(cell, ","):
		return 0, "", fmt.Errorf("%.40q has a decimal comma or a thousands separator; write numbers as 1234.5", cell)
	case !ok:
		return 0, "", fmt.Errorf("%.40q is not a number; write numbers as 1234.5", cell)
	case !(math.Abs(value) <= math.MaxFloat32):
		return 0, "", fmt.Errorf("%.40s is not from %.2g to %.2g", cell, -math.MaxFloat32, math.MaxFloat32)
	}
	return value, u.base, nil
}

// split parts a number from its unit. An unknown unit must follow a space, or 5f would be one.
func split(cell string) (float64, unit, bool) {
	if number, err := strconv.ParseFloat(cell, 64); err == nil || math.IsInf(number, 0) {
		return number, unit{1, ""}, true
	}
	parts := withUnit.FindStringSubmatch(cell)
	if parts == nil {
		return 0, unit{}, false
	}
	number, _ := strconv.ParseFloat(parts[1], 64) // at worst infinite, which is out of range
	u, known := unitOf(parts[3])
	return number, u, known || parts[2] != ""
}

func unitOf(written string) (u unit, known bool) {
	if u, ok := named[written]; ok {
		return u, true
	}
	for _, base := range bases {
		if prefix, ok := strings.CutSuffix(written, base); ok && prefixes[prefix] != 0 {
			return unit{prefixes[prefix], base}, true
		}
	}
	if count, thing, ok := strings.Cut(written, " "); ok && counts[count] != 0 {
		return unit{counts[count], thing}, true
	}
	return unit{1, written}, false
}
