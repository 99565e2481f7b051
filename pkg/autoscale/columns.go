package autoscale

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/wattpack/wattpack/pkg/table"
)

// Limits on a file of series, which keep a fit to seconds.
const (
	maxColumns = 20
	maxRows    = 200_000
)

// undressed drops what spreadsheets put in a number, so that a column of such numbers is refused
// and not passed over as text.
var undressed = strings.NewReplacer(",", "", "'", "", " ", "", "\u00a0", "", "\u202f", "", "%", "")

// ReadColumns returns the numeric columns of a CSV file, as rows. A column is numeric if any
// cell of it is a number, and then all must be.
func ReadColumns(path string) (names []string, rows [][]float64, err error) {
	t, err := table.Open(path)
	if err != nil {
		return nil, nil, err
	}
	numeric, count := map[string]bool{}, 0
	err = t.Each(func(row *table.Row) {
		if count++; count > maxRows {
			row.Failf("", "a file may have at most %d rows", maxRows)
		}
		for _, name := range t.Columns {
			if _, err := strconv.ParseFloat(undressed.Replace(row.Optional(name)), 64); err == nil {
				numeric[name] = true
			}
		}
	})
	for _, name := range t.Columns {
		if numeric[name] && name != "" {
			names = append(names, name)
		}
	}
	if err != nil {
		return nil, nil, err
	} else if len(names) == 0 || len(names) > maxColumns {
		return nil, nil, fmt.Errorf("%s has %d numeric columns; it needs from 1 to %d", path, len(names), maxColumns)
	}
	t.Rewind()
	err = t.Each(func(row *table.Row) {
		values := make([]float64, len(names))
		for i, name := range names {
			values[i] = row.Number(name, -math.MaxFloat32, math.MaxFloat32)
		}
		rows = append(rows, values)
	})
	return names, rows, err
}
