package energy

import (
	"cmp"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
)

// MostGPUWatts is more than any one card draws. The largest take 1,400 W.
const MostGPUWatts = 2000

// What a history of GPUs must offer.
const (
	// minBusyCards is the least range of utilisation, in cards.
	minBusyCards = 0.4
	// sameShare is how near the least utilisation a reading must be to count as equally idle.
	sameShare = 0.02
	// minGPURise is the least ratio of busy to idle watts. Without utilisation, only a larger one tells work from wander.
	minGPURise      = 1.2
	minBlindGPURise = 2
	// sameWatts is how many times the least watts still count as idle, without utilisation.
	sameWatts = 1.25
)

// A GPUReading is what a machine's GPUs did at one time.
type GPUReading struct {
	// Watts is the draw of all the Cards, and Hottest that of the one which drew most.
	Cards, Watts, Hottest float64
	// Busy is their utilisation, in cards.
	Busy apis.Maybe
}

// FitGPU returns what one card draws idle and fully busy. It is unknown until the readings show
// both rest and work. Medians keep outliers from moving it.
func FitGPU(readings []GPUReading) apis.GPUWatts {
	var samples []sample
	var cards float64
	for _, r := range readings {
		if r.Busy.Known {
			samples = append(samples, sample{load: r.Busy.Value / r.Cards, watts: r.Watts / r.Cards})
			cards = max(cards, r.Cards)
		}
	}
	switch {
	case len(samples) >= minFitSamples:
		return fitByUtilisation(samples, cards)
	case len(readings)-len(samples) >= minFitSamples:
		return fitByWatts(readings)
	}
	return apis.GPUWatts{}
}

// fitByUtilisation draws a line from the idlest samples through the busier half of their range.
// Each is the mean of a machine's cards.
func fitByUtilisation(samples []sample, cards float64) apis.GPUWatts {
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.load, b.load) })
	low := samples[edgeSamples].load
	high := samples[len(samples)-1-edgeSamples].load
	// The line is not extended towards idle by more than its own length.
	if (high-low)*cards < minBusyCards || low > high-low {
		return apis.GPUWatts{}
	}
	var restLoads, restWatts, slopes []float64
	for _, s := range samples {
		if s.load <= low+sameShare/cards {
			restLoads = append(restLoads, s.load)
			restWatts = append(restWatts, s.watts)
		}
	}
	rest := sample{load: median(restLoads), watts: median(restWatts)}
	for _, s := range samples {
		if s.load >= (low+high)/2 {
			slopes = append(slopes, (s.watts-rest.watts)/(s.load-rest.load))
		}
	}
	slope := median(slopes)
	idle := rest.watts - slope*rest.load
	return plausibleGPU(idle, idle+slope, minGPURise)
}

// fitByWatts takes the lowest level that the cards keep for idle, and the highest that one reaches for busy.
func fitByWatts(readings []GPUReading) apis.GPUWatts {
	var means, peaks []float64
	for _, r := range readings {
		means = append(means, r.Watts/r.Cards)
		peaks = append(peaks, r.Hottest)
	}
	slices.Sort(means)
	slices.Sort(peaks)
	low := means[edgeSamples]
	high := peaks[len(peaks)-1-edgeSamples]
	resting := slices.DeleteFunc(means, func(watts float64) bool { return watts > sameWatts*low })
	working := slices.DeleteFunc(peaks, func(watts float64) bool { return watts < high/sameWatts })
	return plausibleGPU(median(resting), median(working), minBlindGPURise)
}

// plausibleGPU returns the watts as a fit, or none if no real card has them.
func plausibleGPU(idle, busy, leastRise float64) apis.GPUWatts {
	if idle > 0 && busy >= leastRise*idle && busy <= MostGPUWatts {
		return apis.GPUWatts{Idle: idle, Busy: busy}
	}
	return apis.GPUWatts{}
}
