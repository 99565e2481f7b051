package report

import (
	"math"
	"sort"
)

// A waitBand holds the waits up to a limit that the band before it does not.
type waitBand struct {
	Label, Color string
	limit        float64
}

var waitBands = []waitBand{
	{"No wait", "#cfe3d8", 0},
	{"To 10 s", "#c9c3e6", 10},
	{"To 1 min", "#a294d1", 60},
	{"To 10 min", "#7a5fb5", 600},
	{"To 1 h", "#54308f", 3600},
	{"Longer", "#2e1257", math.Inf(1)},
}

// waits is how long one profile's pods queued.
type waits struct {
	Bands   []bandShare
	Longest string
}

type bandShare struct {
	Color   string
	Pods    int
	Percent float64
}

// waitsOf sorts waits into the bands. They must be in rising order.
func waitsOf(seconds []float64) waits {
	w := waits{Longest: none}
	counted := 0
	for _, band := range waitBands {
		within := sort.Search(len(seconds), func(i int) bool { return seconds[i] > band.limit })
		w.Bands = append(w.Bands, bandShare{band.Color, within - counted, percent(float64(within-counted), float64(len(seconds)))})
		counted = within
	}
	if len(seconds) > 0 {
		w.Longest = Span(seconds[len(seconds)-1])
	}
	return w
}
