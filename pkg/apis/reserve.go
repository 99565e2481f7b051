package apis

import (
	"encoding/json"
	"time"

	v1 "k8s.io/api/core/v1"
)

// A Reserve is room on one node that is kept for urgent pods. Its zero value is none.
type Reserve struct {
	MilliCPU int64 `json:"milliCPU"`
	Memory   int64 `json:"memory"`
	// Priority is the highest among the urgent pods. Room is never kept from a higher one.
	Priority int32 `json:"priority,omitempty"`
	// A pod is urgent if its latest start, given StartUpSeconds, is within WakeSeconds of its creation.
	WakeSeconds    float64 `json:"wakeSeconds"`
	StartUpSeconds float64 `json:"startUpSeconds"`
	// Overrun is the share by which pods are taken to run past their declared runtime.
	Overrun float64 `json:"overrun,omitempty"`
	// Expires ends a reserve whose controller has gone.
	Expires time.Time `json:"expires"`
}

// ReserveOf returns a node's reserve, expired or not. One that is unreadable is none.
func ReserveOf(node *v1.Node) Reserve {
	text, ok := node.Annotations[ReserveKey]
	if !ok {
		return Reserve{}
	}
	var r Reserve
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return Reserve{}
	}
	negative := min(r.MilliCPU, r.Memory) < 0 || min(r.WakeSeconds, r.StartUpSeconds) < 0
	tooLong := max(r.WakeSeconds, r.StartUpSeconds) > 2*time.Hour.Seconds()
	if negative || tooLong {
		return Reserve{}
	}
	return r
}

// String returns the annotation's value, or "" for no reserve.
func (r Reserve) String() string {
	if r == (Reserve{}) {
		return ""
	}
	text, _ := json.Marshal(r) // nothing in it can fail to encode
	return string(text)
}

// OpensTo returns when a pod may take the reserve. That is at once if no wake could have been
// in time for it. Any other has a wake under way, and waits for that until its last moment,
// for as long as two wakes take, or until the reserve expires.
func (r Reserve) OpensTo(pod *v1.Pod) time.Time {
	const leastWait = 2 * time.Minute
	const lastMoment = 5 * time.Second
	wake := Seconds(r.WakeSeconds)
	opens := ArrivalTime(pod, r.Expires).Add(max(2*wake, leastWait))
	if d := DeadlineOf(pod); !d.IsZero() {
		latest := d.WithOverrun(r.Overrun).LatestStart(Seconds(r.StartUpSeconds))
		urgent := latest.Sub(pod.CreationTimestamp.Time) <= wake
		if urgent {
			return time.Time{}
		}
		if last := latest.Add(-lastMoment); last.Before(opens) {
			opens = last
		}
	}
	if r.Expires.Before(opens) {
		return r.Expires
	}
	return opens
}
