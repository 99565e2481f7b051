package telemetry

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// Series evaluates queries, in one request, at some times that are a step apart and end at
// end. What an empty query or Prometheus lacks is NaN. It is safe for concurrent use.
//
// A single time is read by an instant query. Thanos's query frontend would move a range back to
// a multiple of its step.
func (r *Reader) Series(ctx context.Context, queries []string, end time.Time, step time.Duration, times int) ([][]float64, error) {
	if r.prometheus == nil {
		return nil, ErrNoPrometheus
	}
	var terms []string
	values := make([][]float64, len(queries))
	for i, query := range queries {
		values[i] = slices.Repeat([]float64{math.NaN()}, times)
		if query != "" {
			// The line breaks end any comment in the query.
			terms = append(terms, fmt.Sprintf("label_replace(max(\n%s\n), %q, \"%d\", \"\", \"\")", query, variantLabel, i))
		}
	}
	query := strings.Join(terms, " or ")
	if times == 1 {
		return values, r.fillInstant(ctx, values, query, end)
	}
	start := end.Add(-time.Duration(times-1) * step)
	matrix, err := r.queryRange(ctx, query, promv1.Range{Start: start, End: end, Step: step})
	for _, series := range matrix {
		i, ours := position(series.Metric, variantLabel, len(queries))
		for _, v := range series.Values {
			at := int(math.Round(float64(v.Timestamp.Time().Sub(start)) / float64(step)))
			if ours && at >= 0 && at < times {
				values[i][at] = float64(v.Value)
			}
		}
	}
	return values, err
}

// fillInstant sets the first value of each query that has one at a time.
func (r *Reader) fillInstant(ctx context.Context, values [][]float64, query string, at time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	answer, _, err := r.prometheus.Query(ctx, query, at)
	if err != nil {
		return explain(err)
	}
	vector, _ := answer.(model.Vector) // label_replace gives nothing else
	for _, series := range vector {
		if i, ours := position(series.Metric, variantLabel, len(values)); ours {
			values[i][0] = float64(series.Value)
		}
	}
	return nil
}
