package apis

import (
	"encoding/json"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
)

// Keys of deadlines.
const (
	// DeadlineKey is the pod annotation that gives an RFC 3339 time, or a duration from the pod's creation.
	DeadlineKey = "wattpack.io/deadline"
	// ExpectedRuntimeKey is the pod annotation that says how long it runs.
	ExpectedRuntimeKey = "wattpack.io/expected-runtime"
	// ReserveKey is the node annotation in which the controller publishes a Reserve.
	ReserveKey = "wattpack.io/reserve"
)

const (
	// DefaultStartUp is the time from binding a pod until it runs, before any is observed.
	DefaultStartUp = 2 * time.Second
	// patience is how long after its creation a pod without a deadline counts as due.
	patience   = 5 * time.Minute
	longestJob = 365 * 24 * time.Hour
)

// A Deadline is when a pod must have finished. Its zero value is none.
type Deadline struct {
	Due     time.Time
	Runtime time.Duration
}

// DeadlineOf returns a pod's deadline. One that cannot be used is none.
func DeadlineOf(pod *v1.Pod) Deadline { return new(Problems).deadline(pod) }

func (ps *Problems) deadline(pod *v1.Pod) Deadline {
	text, ok := pod.Annotations[DeadlineKey]
	if !ok {
		return Deadline{}
	}
	created := pod.CreationTimestamp.Time
	due, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
	if after, notDuration := time.ParseDuration(strings.TrimSpace(text)); notDuration == nil {
		due, err = created.Add(after), nil
	}
	_, hasRuntime := pod.Annotations[ExpectedRuntimeKey]
	runtime := ps.duration(pod.Annotations, ExpectedRuntimeKey, longestJob)
	switch {
	case err != nil:
		*ps = append(*ps, Problem{DeadlineKey, text, "a duration from the pod's creation such as 10m, or a time such as 2030-01-31T06:00:00Z"})
	case !due.After(created):
		*ps = append(*ps, Problem{DeadlineKey, text, "a deadline that had not passed when the pod was created"})
	case !hasRuntime:
		*ps = append(*ps, Problem{DeadlineKey, text, ExpectedRuntimeKey + " beside it, such as 90s"})
	case runtime.Known:
		return Deadline{due, Seconds(runtime.Value)}
	}
	return Deadline{}
}

// IsZero reports that there is no deadline.
func (d Deadline) IsZero() bool { return d.Due.IsZero() }

// LatestStart is the last moment at which binding the pod meets the deadline.
func (d Deadline) LatestStart(startUp time.Duration) time.Time {
	return d.Due.Add(-d.Runtime - startUp)
}

// QueueTime orders pods of one priority. It is never before the pod's creation, so every pod
// comes to the front in the end, however many tight deadlines follow it.
func QueueTime(pod *v1.Pod) time.Time {
	created, d := pod.CreationTimestamp.Time, DeadlineOf(pod)
	if d.IsZero() {
		return created.Add(patience)
	}
	if latest := d.LatestStart(DefaultStartUp); latest.After(created) {
		return latest
	}
	return created
}

// A Reserve is room on one node that is kept for urgent pods. Its zero value is none.
type Reserve struct {
	MilliCPU int64 `json:"milliCPU"`
	Memory   int64 `json:"memory"`
	// Priority is the highest among the urgent pods. Room is never kept from a higher one.
	Priority int32 `json:"priority,omitempty"`
	// A pod is urgent if its latest start, given StartUpSeconds, is within WakeSeconds of its creation.
	WakeSeconds    float64 `json:"wakeSeconds"`
	StartUpSeconds float64 `json:"startUpSeconds"`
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
	if json.Unmarshal([]byte(text), &r) != nil || min(r.WakeSeconds, r.StartUpSeconds) < 0 || max(r.WakeSeconds, r.StartUpSeconds) > 2*time.Hour.Seconds() {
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
	const leastWait, lastMoment = 2 * time.Minute, 5 * time.Second
	wake := Seconds(r.WakeSeconds)
	opens := pod.CreationTimestamp.Add(max(2*wake, leastWait))
	if d := DeadlineOf(pod); !d.IsZero() {
		if latest := d.LatestStart(Seconds(r.StartUpSeconds)); latest.Sub(pod.CreationTimestamp.Time) <= wake {
			return time.Time{}
		} else if last := latest.Add(-lastMoment); last.Before(opens) {
			opens = last
		}
	}
	if r.Expires.Before(opens) {
		return r.Expires
	}
	return opens
}
