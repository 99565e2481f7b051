package apis

import (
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
	// implicitDeadline is how long after its creation a pod without a deadline counts as due.
	implicitDeadline = 5 * time.Minute
	longestJob       = 365 * 24 * time.Hour
)

// A Deadline is when a pod must have finished. Its zero value is none.
type Deadline struct {
	Due     time.Time
	Runtime time.Duration
}

// DeadlineOf returns a pod's deadline. One that cannot be used is none.
func DeadlineOf(pod *v1.Pod) Deadline { return new(Problems).deadline(pod) }

// ExpectedRuntime returns how long a pod says that it runs, with or without a deadline, or 0.
func ExpectedRuntime(pod *v1.Pod) time.Duration {
	return Seconds(new(Problems).duration(pod.Annotations, ExpectedRuntimeKey, longestJob).Value)
}

func (ps *Problems) deadline(pod *v1.Pod) Deadline {
	text, ok := pod.Annotations[DeadlineKey]
	runtime := ps.duration(pod.Annotations, ExpectedRuntimeKey, longestJob)
	if !ok {
		return Deadline{}
	}
	created := pod.CreationTimestamp.Time
	due, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
	if after, notDuration := time.ParseDuration(strings.TrimSpace(text)); notDuration == nil {
		due = created.Add(after)
		err = nil
	}
	_, hasRuntime := pod.Annotations[ExpectedRuntimeKey]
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

// MaxOverrun is the most that a pod is taken to run past its declared runtime, as a share of that.
const MaxOverrun = 9

// WithOverrun returns the deadline of a pod that runs longer than it declares, by a share of that.
func (d Deadline) WithOverrun(share float64) Deadline {
	d.Runtime += time.Duration(min(max(share, 0), MaxOverrun) * float64(d.Runtime))
	return d
}

// QueueTime returns the time by which the queue orders pods of one priority. It is never before the pod's
// creation, so every pod comes to the front in the end, however many tight deadlines follow it.
func QueueTime(pod *v1.Pod) time.Time {
	created := pod.CreationTimestamp.Time
	d := DeadlineOf(pod)
	if d.IsZero() {
		return created.Add(implicitDeadline)
	}
	return later(created, d.LatestStart(DefaultStartUp))
}
