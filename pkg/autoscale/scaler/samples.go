package scaler

import (
	"context"
	"math"
	"time"

	"github.com/wattpack/wattpack/pkg/autoscale"
)

// A reading is the present, with what is in doubt about it. See autoscale.Question.
type reading struct {
	autoscale.Sample
	unproven   float64
	unmeasured int32
}

// readPresent takes CPU from the settled pods. Those that served for a part of the window add
// what they use, up to their share of the requests.
func (r *Reconciler) readPresent(ctx context.Context, m *memory, misnamed bool, now time.Time) (reading, error) {
	queries, err := m.presentQueries(misnamed)
	if err != nil {
		return reading{}, err
	}
	values, err := r.Series(ctx, queries, now, m.source.step, 1)
	if err != nil {
		return reading{}, err
	}
	present := reading{Sample: sampleAt(values, 0)}
	if served := values[servedQuery][0]; queries[servedQuery] != "" && served > present.CPU {
		settledShare, warmingShare := m.roster.shares(now, m.source.window)
		demand := min(served, present.CPU/settledShare)
		present.unproven = min(demand*warmingShare, demand-present.CPU)
		present.CPU = demand
	}
	if measured := values[countQuery][0]; queries[countQuery] != "" && !math.IsNaN(measured) {
		present.unmeasured = int32(len(m.roster.names(isServing)) - int(measured))
	}
	return present, nil
}

// The queries for the present that follow those of a Sample.
const (
	servedQuery = 3 + iota
	countQuery
)

// presentQueries leaves empty those that are not needed.
func (m *memory) presentQueries(misnamed bool) ([]string, error) {
	queries, err := m.source.queries()
	if err != nil {
		return nil, err
	}
	queries = append(queries, "", "")
	if serving := m.roster.pattern(isServing); m.source.cadvisor && serving != "" {
		queries[countQuery] = m.source.countOf(serving)
	}
	if !misnamed && len(m.roster.names(isSettled)) == len(m.roster) {
		return queries, nil
	}
	settled := m.roster.pattern(isSettled)
	queries[0], err = m.source.cpuOf(settled)
	if err != nil {
		return nil, err
	}
	if served := m.roster.pattern(hasServed); served != settled {
		queries[servedQuery], err = m.source.cpuOf(served)
	}
	return queries, err
}

// readHistory returns the samples up to the present. The first present of a step is kept as its
// sample, since it was read knowing each pod's state. Prometheus is asked only for steps that were missed.
func (r *Reconciler) readHistory(ctx context.Context, m *memory, present autoscale.Sample, startUp time.Duration, now time.Time) ([]autoscale.Sample, error) {
	from := m.source
	end := now.Truncate(from.step)
	steps := int(min(end.Sub(m.history.End)/from.step, time.Duration(from.samples)))
	if steps <= 0 {
		return m.history.Until(now, present), nil
	}
	samples, err := r.readPast(ctx, from, startUp, end.Add(-from.step), steps-1)
	if err != nil {
		return nil, err
	}
	m.history.Add(end, append(samples, present), from.samples)
	return m.history.Until(end, present), nil
}

func (r *Reconciler) readPast(ctx context.Context, from source, startUp time.Duration, end time.Time, times int) ([]autoscale.Sample, error) {
	queries, err := from.queries()
	if err != nil || times == 0 {
		return nil, err
	}
	if from.cadvisor {
		queries[0] = from.pastDemand(startUp)
	}
	values, err := r.Series(ctx, queries, end, from.step, times)
	if err != nil {
		return nil, err
	}
	samples := make([]autoscale.Sample, times)
	for i := range samples {
		samples[i] = sampleAt(values, i)
	}
	return samples, nil
}

func sampleAt(values [][]float64, i int) autoscale.Sample {
	return autoscale.Sample{CPU: values[0][i], Response: values[1][i], Rate: values[2][i]}
}
