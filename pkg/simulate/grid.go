package simulate

import (
	"sort"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// A supply is a scenario's grid over time. It is empty if each node has an intensity of its own.
type supply []trace.GridRow

// feed returns a node as it is simulated. If the scenario has a grid, that replaces the node's own intensity.
func (s supply) feed(node *v1.Node) *v1.Node {
	if len(s) == 0 {
		return node
	}
	node = node.DeepCopy()
	delete(node.Annotations, apis.GridIntensityKey)
	return node
}

// rowAt returns the index of the row that holds at a time.
func (s supply) rowAt(at time.Duration) int {
	return max(sort.Search(len(s), func(i int) bool { return s[i].At > at })-1, 0)
}

// endOf returns when a row stops holding. The last one never does.
func (s supply) endOf(row int) time.Duration {
	if row+1 == len(s) {
		return never
	}
	return s[row+1].At
}

// mean returns the true intensity over a period that is not empty.
func (s supply) mean(from, to time.Duration) float64 {
	var sum float64
	at := from
	for i := s.rowAt(from); at < to; i++ {
		end := min(s.endOf(i), to)
		sum += s[i].Intensity * (end - at).Seconds()
		at = end
	}
	return sum / (to - from).Seconds()
}

// outlook returns all that a policy may know: the intensity of the present row, and the forecast after it.
func (s supply) outlook(now time.Duration) (known grid.Series) {
	present := s.rowAt(now)
	// The horizon moves an hour at a time, so that the forecast stays the same in between.
	reach := now.Truncate(time.Hour) + grid.Horizon
	for i := present; i < len(s) && s[i].At < reach; i++ {
		span := grid.Span{From: epoch.Add(s[i].At), To: epoch.Add(min(s.endOf(i), reach)), Value: s[i].Forecast.Value}
		if i == present {
			span.Value = s[i].Intensity
		}
		if i == present || s[i].Forecast.Known {
			known = append(known, span)
		}
	}
	return known
}
