package timeseries

import (
	"fmt"
	"math"
	"slices"

	"github.com/wattpack/wattpack/pkg/table"
)

// A reader fills a File from the rows of a table.
type reader struct {
	file *File
	// time is nil without times. timeOfDay is nil unless it has a column apart from the date.
	time, timeOfDay *column
	// unitSeconds is the unit of times that are numbers, and 0 for dates.
	unitSeconds float64
	series      []*column
	// unitLines has the line that settled each series' unit, or 0.
	unitLines []int
	summaries []string
}

func (r *reader) chooseTime(columns []*column) {
	r.time = findTime(columns)
	if r.time == nil {
		return
	}
	r.file.TimeName = r.time.heading
	if r.file.TimeName == "" {
		r.file.TimeName = fmt.Sprint(r.time.index + 1)
	}
	r.file.Clock, r.unitSeconds = r.time.clock()
	if r.file.Clock != None {
		return
	}
	r.file.Clock = Unix
	next := r.time.index + 1
	if next < len(columns) && timeOfDay.MatchString(columns[next].first) && namesTime(columns[next].name) {
		r.timeOfDay = columns[next]
	}
}

func (r *reader) chooseSeries(columns []*column, prefer []string) error {
	preferred := func(c *column) bool { return slices.Contains(prefer, c.name) }
	onlyPreferred := slices.ContainsFunc(columns, preferred)
	var ignored []string
	for _, c := range columns {
		switch {
		case c == r.time, c == r.timeOfDay, onlyPreferred && !preferred(c):
		case preferred(c), c.numeric && c.name != "" && !c.isNamedTime():
			r.series = append(r.series, c)
			r.file.Names = append(r.file.Names, c.heading)
		case c.name != "":
			ignored = append(ignored, fmt.Sprintf("%.40q", c.heading))
		case c.first != "":
			ignored = append(ignored, fmt.Sprintf("column %d, which has no name", c.index+1))
		}
	}
	if len(r.series) == 0 || len(r.series) > maxColumns {
		return fmt.Errorf("%s has %d numeric columns besides any times; it needs from 1 to %d", r.file.Path, len(r.series), maxColumns)
	}
	if len(ignored) > 0 {
		r.file.notef("Left out as no series of numbers: %s.", some(ignored))
	}
	r.file.Units = make([]string, len(r.series))
	r.unitLines = make([]int, len(r.series))
	return nil
}

func (r *reader) add(row *table.Row) {
	if label := summaryLabel(row); label != "" {
		r.summaries = append(r.summaries, fmt.Sprintf("line %d (%s)", row.Line, label))
		return
	}
	read := Row{Line: row.Line, Values: make([]float64, len(r.series))}
	if r.time != nil {
		var err error
		read.Seconds, err = r.seconds(row)
		if err != nil {
			row.Failf(r.file.TimeName, "%v", err)
		}
	}
	for j := range r.series {
		read.Values[j] = r.value(row, j)
	}
	r.file.Rows = append(r.file.Rows, read)
}

func (r *reader) seconds(row *table.Row) (float64, error) {
	text := cell(row, r.time)
	if r.unitSeconds > 0 {
		return parseNumericTime(text, r.unitSeconds)
	}
	if r.timeOfDay != nil {
		text += " " + cell(row, r.timeOfDay)
	}
	return r.time.dates.parse(text)
}

func (r *reader) value(row *table.Row, j int) float64 {
	name := r.file.Names[j]
	text := cell(row, r.series[j])
	if isBlank(text) {
		return math.NaN()
	}
	value, base, err := parseValue(text)
	switch {
	case err != nil:
		row.Failf(name, "%v", err)
	case value == 0: // the same in any unit, and often written without one
	case r.unitLines[j] == 0:
		r.unitLines[j] = row.Line
		r.file.Units[j] = base
	case base != r.file.Units[j]:
		row.Failf(name, "%.40q is not in the unit of line %d; export plain numbers (in Grafana, turn off Formatted data)", text, r.unitLines[j])
	}
	return value
}

func cell(row *table.Row, c *column) string {
	if cells := row.Cells(); c.index < len(cells) {
		return cells[c.index]
	}
	return ""
}
