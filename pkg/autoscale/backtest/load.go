package backtest

import (
	"fmt"

	"github.com/wattpack/wattpack/pkg/table"
)

// maxMinutes is two years.
const maxMinutes = 2 * 366 * 24 * 60

// ReadLoad returns the requests of each minute in a CSV file.
func ReadLoad(path string) (requests []float64, err error) {
	t, err := table.Open(path, "minute", "requests")
	if err != nil {
		return nil, err
	}
	var first float64
	err = t.Each(func(row *table.Row) {
		minute := row.Number("minute", 0, 1e12)
		if len(requests) == 0 {
			first = minute
		}
		if want := first + float64(len(requests)); minute != want {
			row.Failf("minute", "want %.0f; give every minute a row, in order, with 0 for no requests", want)
		}
		if requests = append(requests, row.Number("requests", 0, 1e15)); len(requests) > maxMinutes {
			row.Failf("", "a load may have at most %d minutes", maxMinutes)
		}
	})
	if err == nil && len(requests) == 0 {
		err = fmt.Errorf("%s has no rows under its header", path)
	}
	return requests, err
}
