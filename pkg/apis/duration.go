package apis

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Duration is a setting such as "90s". Bad text is kept for Within to report, because an
// error in decoding would lose the field's path.
type Duration struct {
	time.Duration
	bad string
}

// For returns a Duration.
func For(d time.Duration) Duration { return Duration{Duration: d} }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	if err == nil {
		d.Duration, err = time.ParseDuration(text)
	}
	if err != nil {
		d.bad = string(data)
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// Within checks that the setting was a duration from low to high.
func (d Duration) Within(path *field.Path, low, high time.Duration) field.ErrorList {
	switch {
	case d.bad != "":
		return field.ErrorList{field.Invalid(path, json.RawMessage(d.bad), "must be a duration in s, m or h, such as 90s, or 360h for 15 days")}
	case d.Duration < low || d.Duration > high:
		return field.ErrorList{field.Invalid(path, d.String(), fmt.Sprintf("must be from %s to %s", low, high))}
	}
	return nil
}

// Seconds converts a number of seconds.
func Seconds(s float64) time.Duration { return time.Duration(math.Round(s * float64(time.Second))) }
