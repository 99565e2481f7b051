package main

import (
	"context"
	"fmt"

	"github.com/wattpack/wattpack/internal/reference"
	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
	"github.com/wattpack/wattpack/pkg/autoscale/backtest"
)

const minutesPerDay = 24 * 60

// A load is a stretch of a web server's requests a minute, from the reference data.
type load struct {
	label, path string
	// days is 0 for all that follow the skipped ones.
	skipDays, days int
}

// The longest is first, so that the others run beside it.
var loads = []load{
	{label: "NASA, after day 14 (held out)", path: "data/load/nasa-1995.csv", skipDays: 14},
	{label: "NASA, the first 14 days", path: "data/load/nasa-1995.csv", days: 14},
	{label: "World Cup, 14 days", path: "data/load/worldcup-1998.csv", days: 14},
}

// runAutoscaling backtests the ForecastScaler's policies against the HPA.
func runAutoscaling(ctx context.Context, _ options) ([]*table, error) {
	rows, err := onEveryCore(ctx, loads, backtestRow)
	if err != nil {
		return nil, err
	}
	t := newTable("autoscaling", "Load", "HPA at 60%", code(v1alpha1.Capacity), code(v1alpha1.Threshold))
	t.rows = rows
	return []*table{t}, nil
}

func backtestRow(ctx context.Context, l load) ([]string, error) {
	path, err := reference.Path(l.path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errAbsent, err)
	}
	requests, err := backtest.ReadLoad(path)
	if err != nil {
		return nil, err
	}
	if len(requests) < (l.skipDays+l.days)*minutesPerDay {
		return nil, fmt.Errorf("%s spans less than %d days", l.path, l.skipDays+l.days)
	}
	requests = requests[l.skipDays*minutesPerDay:]
	if l.days > 0 {
		requests = requests[:l.days*minutesPerDay]
	}
	results, err := backtest.Run(ctx, requests)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.path, err)
	}
	cells := map[string]string{}
	for _, r := range results {
		cells[r.Policy] = cell("%d / %.0f", r.ViolationMinutes, r.ReplicaHours)
	}
	return []string{l.label, cells["hpa"], cells[v1alpha1.Capacity], cells[v1alpha1.Threshold]}, nil
}
