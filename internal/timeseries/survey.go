package timeseries

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wattpack/wattpack/pkg/table"
)

// A column is what a first pass over the rows found in one.
type column struct {
	index         int
	name, heading string
	// first is its first cell that is not blank.
	first string
	// latest is its last such cell, and repeats says that two in a row were the same.
	latest  string
	repeats bool
	// numeric says that some cell is meant as a number, and then all must be.
	numeric bool
	dates   dateOrder

	// The rest describes its plain numbers.
	count                int
	last, step           float64
	rises, falls, uneven bool
}

func (c *column) observe(cell string) {
	if isBlank(cell) {
		return
	}
	if c.first == "" {
		c.first = cell
	}
	c.repeats = c.repeats || cell == c.latest
	c.latest = cell
	number, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		c.numeric = c.numeric || looksNumeric(cell)
		c.dates.observe(cell)
		return
	}
	c.numeric = true
	if c.count > 0 {
		step := number - c.last
		c.rises = c.rises || step > 0
		c.falls = c.falls || step < 0
		if c.count > 1 && step != c.step {
			c.uneven = true
		}
		c.step = step
	}
	c.last = number
	c.count++
}

// clock returns what a column of plain numbers would count, and the seconds in its unit.
func (c *column) clock() (Clock, float64) {
	number, err := strconv.ParseFloat(c.first, 64)
	if err != nil {
		return None, 0
	}
	return numericClock(c.name, number)
}

// isNamedTime reports whether a column has both the name and the values of times. A column "time" that holds how
// long something took is not one.
func (c *column) isNamedTime() bool {
	if !namesTime(c.name) {
		return false
	}
	clock, _ := c.clock()
	switch clock {
	case Elapsed:
		return c.name == "minute" || !c.rises || !c.falls
	case Counted:
		return c.rises != c.falls
	}
	return clock == Unix || looksLikeDate(c.first)
}

// countsUp reports whether a column's numbers only rise.
func (c *column) countsUp() bool { return c.rises && !c.falls && !c.repeats }

// countsRows reports whether a column goes up or down in even steps.
func (c *column) countsRows() bool {
	clock, _ := c.clock()
	return clock != None && c.count > 2 && !c.uneven && c.step != 0
}

// survey reads a table once, to tell its columns apart.
func survey(t *table.Table, maxRows int) ([]*column, error) {
	columns := make([]*column, len(t.Columns))
	for i, name := range t.Columns {
		columns[i] = &column{index: i, name: name, heading: t.Headings[i]}
	}
	var rows int
	err := t.Each(func(row *table.Row) {
		rows++
		if rows > maxRows {
			row.Failf("", "a file may have at most %d rows", maxRows)
		}
		if summaryLabel(row) == "" {
			for i, cell := range row.Cells() {
				columns[i].observe(cell)
			}
		}
	})
	t.Rewind()
	return columns, err
}

// findTime returns the column of times, or nil.
func findTime(columns []*column) *column {
	// Beside a column that counts minutes, a date that stays the same is only a label.
	named := slices.IndexFunc(columns, (*column).isNamedTime)
	if named >= 0 && columns[named].repeats {
		if i := slices.IndexFunc(columns, func(c *column) bool { return c.isNamedTime() && c.countsUp() }); i >= 0 {
			return columns[i]
		}
	}
	if named >= 0 {
		return columns[named]
	}
	if i := slices.IndexFunc(columns, func(c *column) bool { return looksLikeDate(c.first) }); i >= 0 {
		return columns[i]
	}
	// Under any other name, only Unix times are told from a series that happens to be a ramp.
	if clock, _ := columns[0].clock(); clock == Unix && columns[0].countsRows() && len(columns) > 1 {
		return columns[0]
	}
	return nil
}

var summaries = []string{"total", "totals", "grand total", "subtotal", "sum", "average", "avg", "mean", "median", "min", "max"}

// summaryLabel returns the first cell of a row that sums up the others, and "" for any other row.
func summaryLabel(row *table.Row) string {
	for _, cell := range row.Cells() {
		if cell == "" {
			continue
		}
		if slices.Contains(summaries, strings.ToLower(strings.TrimSuffix(cell, ":"))) && !slices.ContainsFunc(row.Cells(), looksLikeDate) {
			return cell
		}
		break
	}
	return ""
}
