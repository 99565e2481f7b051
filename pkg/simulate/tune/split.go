package tune

import (
	"errors"
	"time"

	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// tuningShare is how much of the time up to the last arrival the search may see.
const tuningShare = 0.7

// splitTime returns when the tuning part of a trace ends, and the held-out part begins.
func splitTime(pods []trace.Pod) (time.Duration, error) {
	if len(pods) > 0 {
		first := pods[0].Arrival
		last := pods[len(pods)-1].Arrival
		if at := first + time.Duration(tuningShare*float64(last-first)).Truncate(time.Millisecond); at > first {
			return at, nil
		}
	}
	return 0, errors.New("all the trace's pods arrive at once, so no part of it can be held out; record for longer")
}

// split cuts a trace in two, each with its own time zero. A pod that spans the cut ends
// there, and opens the second part with what it has left.
func split(pods []trace.Pod, at time.Duration) (before, after []trace.Pod) {
	for _, p := range pods {
		elapsed := max(at-p.Arrival, 0)
		head := p
		tail := p
		head.Startup = min(p.Startup, elapsed)
		head.Duration = min(p.Duration, elapsed-head.Startup)
		tail.Arrival = max(p.Arrival-at, 0)
		tail.Deadline = max(p.Deadline-at, 0)
		tail.Startup = p.Startup - head.Startup
		tail.Duration = p.Duration - head.Duration
		if elapsed > 0 {
			tail.Defer = 0 // it is taken to be running
		}
		if p.Expected > 0 {
			tail.Expected = max(p.Expected-head.Duration, time.Millisecond)
		}
		if elapsed == 0 || tail.Startup+tail.Duration > 0 {
			after = append(after, tail)
			head.Deadline = 0 // a piece of a pod would meet it too easily
		}
		if elapsed > 0 {
			before = append(before, head)
		}
	}
	return before, after
}

// gridFrom returns the grid of the second part, with that part's time zero.
func gridFrom(rows []trace.GridRow, at time.Duration) (after []trace.GridRow) {
	for i, row := range rows {
		if i+1 == len(rows) || rows[i+1].At > at {
			row.At = max(row.At-at, 0)
			after = append(after, row)
		}
	}
	return after
}
