package autoscale

import (
	"slices"
	"time"
)

// A History holds the latest samples of a workload, one for each step. Its zero value is empty.
type History struct {
	// End is the time of the last.
	End     time.Time
	samples []Sample
}

// Add appends the samples of the steps up to a time, and keeps no more than most.
func (h *History) Add(end time.Time, samples []Sample, most int) {
	h.End = end
	h.samples = append(h.samples, samples...)
	h.samples = h.samples[max(len(h.samples)-most, 0):]
}

// Until returns the samples for a Question. The present stands for the step that is under way.
func (h *History) Until(now time.Time, present Sample) []Sample {
	past := h.samples
	if len(past) > 0 && !now.After(h.End) {
		past = past[:len(past)-1]
	}
	return append(slices.Clip(past), present)
}
