package autoscale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A signal is one series of a model, on the scale that it is modelled on.
type signal int

const (
	cpu signal = iota
	response
	rate
)

// of takes the logarithm of response time, which soars near saturation.
func (s signal) of(sample Sample) float64 {
	v := [...]float64{sample.CPU, sample.Response, sample.Rate}[s]
	switch {
	case !usable(v):
		return math.NaN()
	case s == response:
		return math.Log(max(v, 1e-6))
	}
	return v
}

// maxGap is the most samples in a row that are filled in. History starts again after more.
const maxGap = 10

// unbroken returns the history since its last long gap.
func unbroken(history []Sample) []Sample {
	start := len(history) - 1
	for i := start; i >= 0 && start-i <= maxGap+1; i-- {
		if usable(history[i].CPU) {
			start = i
		}
	}
	return history[start:]
}

// column returns a signal with each gap filled by the value before it, and the share that was known.
func (s signal) column(history []Sample) (values []float64, known float64) {
	values = make([]float64, len(history))
	last := math.NaN()
	if first := slices.IndexFunc(history, func(h Sample) bool { return !math.IsNaN(s.of(h)) }); first >= 0 {
		last = s.of(history[first])
	}
	for i, sample := range history {
		if v := s.of(sample); !math.IsNaN(v) {
			last = v
			known++
		}
		values[i] = last
	}
	return values, known / float64(len(history))
}

// informative returns CPU, and the other signals that are mostly known, have not stopped, vary,
// and do not merely repeat one before them.
func informative(history []Sample) (signals []signal) {
	var kept [][]float64
	for _, s := range []signal{cpu, response, rate} {
		values, known := s.column(history)
		_, lately := s.column(history[max(len(history)-maxGap-1, 0):])
		repeats := func(other []float64) bool { return math.Abs(stat.Correlation(values, other, nil)) > 0.995 }
		wellKnown := known > 0.5 && lately > 0
		addsInformation := wellKnown && slices.Min(values) < slices.Max(values) && !slices.ContainsFunc(kept, repeats)
		if s == cpu || addsInformation {
			signals = append(signals, s)
			kept = append(kept, values)
		}
	}
	return signals
}

func rowsOf(history []Sample, signals []signal) [][]float64 {
	rows := newRows(len(history), len(signals))
	for j, s := range signals {
		values, _ := s.column(history)
		for i, v := range values {
			rows[i][j] = v
		}
	}
	return rows
}

// A series is modelled as its deviations from a level, which takes over a share of each: its
// carry. A carry of 1 is plain differencing, which suits a trend. A noisy load wants far less,
// or else a VAR would need dozens of lags to average the noise away.
var carries = []float64{1, 0.5, 0.3, 0.2, 0.1, 0.05}

// bestCarry returns the carry that leaves a series the least deviations.
func bestCarry(rows [][]float64, j int) (best float64) {
	least := math.Inf(1)
	for _, carry := range carries {
		level := rows[0][j]
		squares := 0.0
		for _, row := range rows[1:] {
			deviation := row[j] - level
			level += carry * deviation
			squares += deviation * deviation
		}
		if squares < least {
			best = carry
			least = squares
		}
	}
	return best
}

// deviations returns those of the rows from the second on, and the levels after the last.
func deviations(rows [][]float64, carry []float64) (all [][]float64, levels []float64) {
	levels = slices.Clone(rows[0])
	all = newRows(len(rows)-1, len(carry))
	for i, row := range rows[1:] {
		for j, v := range row {
			all[i][j] = v - levels[j]
			levels[j] += carry[j] * all[i][j]
		}
	}
	return all, levels
}

func newRows(n, width int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, n*width), width))
}
