package apis

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Problem is an annotation or label whose value was ignored.
type Problem struct {
	Key, Value string
	// Want describes a value that would have been accepted.
	Want string
}

// Problems lists what was ignored on one object.
type Problems []Problem

func (ps Problems) String() string {
	parts := make([]string, len(ps))
	for i, p := range ps {
		parts[i] = fmt.Sprintf("%s: %.40q is ignored; want %s", p.Key, p.Value, p.Want)
	}
	return strings.Join(parts, ". ")
}

// number reads values[key]. Anyone who can create a pod can set these, so a bad
// value is recorded and read as unknown; it never fails the caller.
func (ps *Problems) number(values map[string]string, key string, low, high float64, unit string) Maybe {
	text, ok := values[key]
	if !ok {
		return Maybe{}
	}
	v, ok := parseWithin(text, low, high)
	if !ok {
		*ps = append(*ps, Problem{key, text, fmt.Sprintf("a number from %g to %g%s", low, high, unit)})
		return Maybe{}
	}
	return Known(v)
}

// duration reads values[key] as seconds.
func (ps *Problems) duration(values map[string]string, key string, longest time.Duration) Maybe {
	text, ok := values[key]
	if !ok {
		return Maybe{}
	}
	d, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || d < 0 || d > longest {
		*ps = append(*ps, Problem{key, text, fmt.Sprintf("a duration such as 90s or 5m, up to %gh", longest.Hours())})
		return Maybe{}
	}
	return Known(d.Seconds())
}

func parseWithin(text string, low, high float64) (float64, bool) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return v, err == nil && v >= low && v <= high // NaN fails both comparisons
}
