package telemetry

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
)

// Series evaluates queries, in one request, at some times that are a step apart and end at
// end. What an empty query or Prometheus lacks is NaN. It is safe for concurrent use.
func (r *Reader) Series(ctx context.Context, queries []string, end time.Time, step time.Duration, times int) ([][]float64, error) {
	if r.prometheus == nil {
		return nil, ErrNoPrometheus
	}
	var terms []string
	values := make([][]float64, len(queries))
	for i, query := range queries {
		if values[i] = slices.Repeat([]float64{math.NaN()}, times); query != "" {
			// The line breaks end any comment in the query.
			terms = append(terms, fmt.Sprintf("label_replace(max(\n%s\n), %q, \"%d\", \"\", \"\")", query, variantLabel, i))
		}
	}
	start := end.Add(-time.Duration(times-1) * step)
	matrix, err := r.queryRange(ctx, strings.Join(terms, " or "), promv1.Range{Start: start, End: end, Step: step})
	for _, series := range matrix {
		i, ours := position(series.Metric, variantLabel, len(queries))
		for _, v := range series.Values {
			if at := int(math.Round(float64(v.Timestamp.Time().Sub(start)) / float64(step))); ours && at >= 0 && at < times {
				values[i][at] = float64(v.Value)
			}
		}
	}
	return values, err
}
