package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A Row is one line of a table. It keeps its first fault for Each to return, so that a
// reader can take its cells one after another.
type Row struct {
	Line  int
	table *Table
	cells []string
	err   error
}

// Failf records a fault in a column, or in the whole row if that is empty.
func (r *Row) Failf(column, format string, args ...any) {
	if r.err != nil {
		return
	}
	if column != "" {
		column = ", column " + column
	}
	r.err = fmt.Errorf("%s, line %d%s: %s", r.table.name, r.Line, column, fmt.Sprintf(format, args...))
}

// Cells returns the row as it was written, without the empty cells at its end. The next row overwrites it.
func (r *Row) Cells() []string { return r.cells }

// Optional returns a cell, which is empty if the table lacks the column.
func (r *Row) Optional(column string) string {
	i := slices.Index(r.table.Columns, column)
	if r.table.isRepeated(column) {
		r.Failf(column, "two columns have this name")
	}
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	if isFormula(r.cells[i]) {
		return strings.TrimPrefix(r.cells[i], "'")
	}
	return r.cells[i]
}

// Text returns a cell that must not be empty.
func (r *Row) Text(column string) string {
	text := r.Optional(column)
	if text == "" {
		r.Failf(column, "the cell is empty")
	}
	return text
}

// Number returns a cell that must be a number from low to high.
func (r *Row) Number(column string, low, high float64) float64 {
	r.Text(column)
	return r.OptionalNumber(column, low, high).Value
}

// OptionalNumber is Number for a cell that may be empty.
func (r *Row) OptionalNumber(column string, low, high float64) apis.Maybe {
	text := r.Optional(column)
	if text == "" {
		return apis.Maybe{}
	}
	v, err := strconv.ParseFloat(text, 64)
	// A number too large for a float comes back infinite, and is reported as out of range.
	unreadable := err != nil && !math.IsInf(v, 0)
	switch {
	case err != nil && strings.Contains(text, ","):
		// 1,234 could mean either, so neither is guessed.
		r.Failf(column, "%.40q has a decimal comma or a thousands separator; write numbers as 1234.5", text)
	case unreadable || math.IsNaN(v):
		r.Failf(column, "%.40q is not a number", text)
	case v < low || v > high:
		r.Failf(column, "%.40s is not from %g to %g", text, low, high)
	default:
		return apis.Known(v)
	}
	return apis.Maybe{}
}
