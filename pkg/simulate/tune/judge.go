package tune

import (
	"cmp"
	"fmt"

	"github.com/wattpack/wattpack/pkg/simulate"
)

const (
	// waitSlack is the seconds by which the mean wait may grow where no limit is given.
	waitSlack = 1
	// leastSaving is the share of energy below which a saving is not worth a change.
	leastSaving = 0.001
)

// Figures are what one set of weights made of one part of the trace.
type Figures struct {
	EnergyKWh       float64  `json:"energyKWh"`
	MeanWaitSeconds float64  `json:"meanWaitSeconds"`
	P99WaitSeconds  float64  `json:"p99WaitSeconds"`
	DeadlinesMet    *float64 `json:"deadlinesMet,omitempty"`
	Unplaced        int      `json:"unplaced"`
}

func figuresOf(r *simulate.Result) Figures {
	return Figures{r.EnergyKWh, r.MeanWaitSeconds, r.P99WaitSeconds, r.DeadlinesMet, len(r.Unplaced)}
}

// A Part compares the starting weights with the search's best on one part of the trace.
type Part struct {
	Pods           int     `json:"pods"`
	MaxWaitSeconds float64 `json:"maxWaitSeconds"`
	// MinDeadlinesMet is nil if the part has no deadlines.
	MinDeadlinesMet *float64 `json:"minDeadlinesMet,omitempty"`
	Start           Figures  `json:"start"`
	Tuned           Figures  `json:"tuned"`
}

// setLimits takes the user's limits or, where there are none, derives them from the starting weights' figures.
func (p *Part) setLimits(o *Options) {
	p.MaxWaitSeconds = p.Start.MeanWaitSeconds + waitSlack
	if o.MaxWait != nil {
		p.MaxWaitSeconds = o.MaxWait.Seconds()
	}
	if p.Start.DeadlinesMet != nil {
		p.MinDeadlinesMet = cmp.Or(o.MinDeadlinesMet, p.Start.DeadlinesMet)
	}
}

// lateness is the percentage points by which figures fall short of the limit on deadlines, or 0.
func (p *Part) lateness(f Figures) float64 {
	if p.MinDeadlinesMet == nil {
		return 0
	}
	return 100 * max(*p.MinDeadlinesMet-*f.DeadlinesMet, 0)
}

// excess is how far figures exceed the limits, or 0. Each pod that is newly unplaced counts, as
// dropping one is no way to save energy.
func (p *Part) excess(f Figures) float64 {
	return max(f.MeanWaitSeconds-p.MaxWaitSeconds, 0) + p.lateness(f) + float64(max(f.Unplaced-p.Start.Unplaced, 0))
}

// cost is what the search minimises. Figures within the limits rank by their energy, ahead of
// all others, which rank by their excess. CMA-ES uses only the order.
func (p *Part) cost(f Figures) float64 {
	if excess := p.excess(f); excess > 0 {
		return excess
	}
	return -1 / (1 + f.EnergyKWh)
}

// judge reports whether the tuned weights are better on this part, and how so.
func (p *Part) judge() (better bool, why string) {
	saving := 1 - p.Tuned.EnergyKWh/p.Start.EnergyKWh
	switch {
	case p.Tuned.Unplaced > p.Start.Unplaced:
		return false, "leave more pods unplaced"
	case p.lateness(p.Tuned) > 0:
		return false, fmt.Sprintf("meet under %.2f%% of the deadlines", 100**p.MinDeadlinesMet)
	case p.excess(p.Tuned) > 0:
		return false, fmt.Sprintf("pass the limit of %.1f s on the mean wait", p.MaxWaitSeconds)
	case p.lateness(p.Start) > 0:
		return true, "meet enough deadlines, unlike the starting ones"
	case p.excess(p.Start) > 0:
		return true, "keep to the limit on the mean wait, unlike the starting ones"
	case saving >= leastSaving:
		return true, fmt.Sprintf("save %.2f%% of the energy", 100*saving)
	}
	return false, fmt.Sprintf("are no better (a saving counts from %g%%)", 100*leastSaving)
}

// verdict adopts weights only if they are better on both parts.
func verdict(tuning, heldOut *Part) (adopt bool, text string) {
	better, why := heldOut.judge()
	where := "held-out"
	if fits, whyNot := tuning.judge(); better && !fits {
		better = false
		why = whyNot
		where = "tuning"
	}
	if better {
		return true, fmt.Sprintf("On the %s part the tuned weights %s.", where, why)
	}
	return false, fmt.Sprintf("On the %s part the tuned weights %s, so the starting weights stay.", where, why)
}
