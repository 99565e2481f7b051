package apis

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Maybe is a number that may be unknown, which is not the same as zero.
type Maybe struct {
	Value float64
	Known bool
}

// Known returns a Maybe that holds v.
func Known(v float64) Maybe { return Maybe{Value: v, Known: true} }

// Or returns the value, or fallback where it is unknown.
func (m Maybe) Or(fallback float64) float64 {
	if m.Known {
		return m.Value
	}
	return fallback
}

// MarshalJSON writes the number, or null.
func (m Maybe) MarshalJSON() ([]byte, error) {
	if !m.Known {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, m.Value, 'g', -1, 64), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (m *Maybe) UnmarshalJSON(data []byte) error {
	*m = Maybe{Known: string(data) != "null"}
	return json.Unmarshal(data, &m.Value)
}

// EventNote cuts text to the 1,024 bytes that the API server accepts in an Event.
func EventNote(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), 1024)], "")
}
