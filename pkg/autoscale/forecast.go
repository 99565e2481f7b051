package autoscale

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/regression"
)

const (
	// minHistory is the fewest samples that a model is fitted to.
	minHistory = 30
	// refitSteps spaces out the fits. Each forecast still starts from the latest samples.
	refitSteps = 10
	// memory is the samples after which the least carry has forgotten its start.
	memory = 120
	// rowsPerCoefficient limits the order, so that a short history is not overfitted.
	rowsPerCoefficient = 5
	// leastDeviation is a share of the forecast. A smooth load's errors are small, but its rare
	// jumps are many times those, and a normal quantile of the errors leaves no room for them.
	leastDeviation = 0.06
)

// A refusal is why there is no forecast.
type refusal struct{ reason, message string }

var tooPlain = &refusal{SingularFit, "The load has been flat, or has followed too plain a pattern for a model to be fitted"}

// A forecaster keeps the model that was last fitted, or why none could be.
type forecaster struct {
	fitted  time.Time
	step    time.Duration
	model   *model
	refusal *refusal
}

// A model is a VAR over some signals, of which CPU is the first.
type model struct {
	*regression.VAR
	signals []signal
	carry   []float64
}

// An outlook is a model's forecast for the steps ahead.
type outlook struct {
	*model
	// mean and deviation are of CPU, for each step ahead.
	mean, deviation            []float64
	hasResponse, responseFalls bool
}

// forecast returns a forecast as far ahead as a node's boot and a pod's start, or why there is none.
func (f *forecaster) forecast(q *Question) (*outlook, *refusal) {
	history := unbroken(q.History)
	if len(history) < minHistory {
		f.fitted = time.Time{}
		return nil, &refusal{ShortHistory, fmt.Sprintf("A forecast needs %d samples, %s apart, without a long gap", minHistory, q.Step)}
	}
	if f.step != q.Step || q.Now.Sub(f.fitted) >= refitSteps*q.Step {
		f.fitted = q.Now
		f.step = q.Step
		f.model, f.refusal = fit(history, q.MaxLag)
	}
	if f.refusal != nil {
		return nil, f.refusal
	}
	o := f.model.outlook(history[max(len(history)-memory, 0):], q.steps(q.Spec.StartUp()+q.Boot))
	if !usable(o.peak(len(o.mean), 1)) {
		return nil, &refusal{SingularFit, "The model gives no finite forecast"}
	}
	return o, nil
}

// fit returns a model of the history. It leaves out the signals other than CPU, one by one, until a model holds.
func fit(history []Sample, maxLag int) (m *model, why *refusal) {
	for signals := informative(history); len(signals) > 0; signals = signals[:len(signals)-1] {
		m, why = fitTo(history, signals, maxLag)
		if why == nil {
			return m, nil
		}
	}
	return nil, why
}

// fitTo fits a model over exactly these signals, and tests it.
func fitTo(history []Sample, signals []signal, maxLag int) (*model, *refusal) {
	rows := rowsOf(history, signals)
	carry := make([]float64, len(signals))
	for j := range signals {
		carry[j] = bestCarry(rows, j)
	}
	changes, _ := deviations(rows, carry)
	affordableLag := max(len(changes)/(rowsPerCoefficient*len(signals)), 1)
	fitted, err := regression.SelectVAR(changes, min(maxLag, affordableLag))
	if err != nil {
		return nil, tooPlain
	}
	m := &model{VAR: fitted, signals: signals, carry: carry}
	return m, m.test(rows, changes)
}

// test fits the model again without the last quarter of the history, where it must beat "no change".
func (m *model) test(rows, changes [][]float64) *refusal {
	split := len(changes) * 3 / 4
	earlier, err := regression.FitVAR(changes[:split], m.Lag)
	if err != nil {
		return tooPlain
	}
	var ours, naive float64
	for i, miss := range earlier.Misses(changes[split-m.Lag:], 0) {
		change := rows[split+i+1][0] - rows[split+i][0]
		ours += miss * miss
		naive += change * change
	}
	if ours <= naive {
		return nil
	}
	return &refusal{WorseThanNaive, `Forecasts did worse than "no change"`}
}

// outlook forecasts CPU for some steps, and whether response time is about to fall.
func (m *model) outlook(history []Sample, steps int) *outlook {
	rows := rowsOf(history, m.signals)
	changes, levels := deviations(rows, m.carry)
	ahead := m.Forecast(changes, steps)
	variances := m.Variance(steps, m.carry)
	volatility := m.volatility(changes)

	o := &outlook{model: m}
	level := levels[0]
	for step, row := range ahead {
		o.mean = append(o.mean, level+row[0])
		o.deviation = append(o.deviation, math.Sqrt(volatility*variances[step][0]))
		level += m.carry[0] * row[0]
	}
	if j := slices.Index(m.signals, response); j >= 0 {
		present := rows[len(rows)-1][j]
		o.hasResponse = true
		o.responseFalls = levels[j]+ahead[0][j] < present
	}
	return o
}

// volatility is the recent variance of the model's errors over their usual one. Noise grows with
// the load, and bursts come together.
func (m *model) volatility(changes [][]float64) float64 {
	const weight = 0.02
	usual := m.Covariance.At(0, 0)
	recent := usual
	for _, miss := range m.Misses(changes, 0) {
		recent += weight * (miss*miss - recent)
	}
	return recent / usual
}

// peak returns the most cores needed within some steps, z standard deviations above the mean.
func (o *outlook) peak(steps int, z float64) (cores float64) {
	for i := range steps {
		cores = max(cores, o.mean[i]+z*max(o.deviation[i], leastDeviation*o.mean[i]))
	}
	return cores
}

func (o *outlook) describe() string {
	names := "CPU"
	for _, s := range o.signals[1:] {
		names += [...]string{response: ", response time", rate: ", request rate"}[s]
	}
	return fmt.Sprintf("A VAR of order %d over %s", o.Lag, names)
}
