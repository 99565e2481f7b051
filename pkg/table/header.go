package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxTitleLines is how far down the header may be.
	maxTitleLines = 50
	// maxHeaderSize keeps a file that is one long line from being split into millions of columns.
	maxHeaderSize = 64 << 10
)

// wanted is what marks a line as the header.
type wanted struct {
	required []string
	isKey    func(column string) bool
}

// separatorHint is the line that Grafana and others write first, for Excel.
var separatorHint = regexp.MustCompile(`(?i)^"?sep=.?"?[,;\s]*$`)

// dateLike tells a title such as "Date,2026-03-01" from a header.
var dateLike = regexp.MustCompile(`^\d+[-/.]\d+[-/.]\d+($|[ T])`)

// findHeader tries each separator on each of the first lines. With no column required, the
// header is the line with the most cells and no number, which passes over titles and data.
func findHeader(text []byte, name string, want wanted) (*Table, error) {
	required := want.required
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s is empty", name)
	}
	var best *Table
	var bestFit int
	for number := 1; number <= maxTitleLines && len(text) > 0; number++ {
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		text = rest
		if len(line) > maxHeaderSize {
			return nil, fmt.Errorf("%s, line %d is over the limit of %d KiB for a header; is it a CSV file?", name, number, maxHeaderSize>>10)
		}
		if separatorHint.Match(line) {
			continue
		}
		candidates, numeric := headersOf(line, rest)
		for _, t := range candidates {
			fit := t.fit(required)
			if t.hasKey(want.isKey) {
				fit += maxHeaderSize // more than any line has columns
			} else if numeric && len(required) == 0 {
				continue
			}
			if best == nil || fit > bestFit {
				best = t
				bestFit = fit
				t.name = name
				t.skipped = number
			}
		}
		if len(required) > 0 && bestFit == len(required) {
			break
		}
	}
	if best == nil {
		return nil, fmt.Errorf("%s has no header; begin it with a line that names the columns", name)
	}
	best.required = required
	return best, best.checkHeader(required)
}

// headersOf reads a line as a header under each separator, and says if any cell is a number.
func headersOf(line, rest []byte) (candidates []*Table, numeric bool) {
	for _, separator := range ",;\t|" {
		cells, err := newReader(line, separator).Read()
		if err != nil || len(trim(cells)) == 0 {
			continue
		}
		t := &Table{body: rest, reader: newReader(rest, separator)}
		for _, cell := range trim(cells) {
			_, err := strconv.ParseFloat(cell, 64)
			numeric = numeric || err == nil
			t.Columns = append(t.Columns, columnName(cell))
			t.Headings = append(t.Headings, strings.TrimPrefix(cell, "\uFEFF"))
		}
		candidates = append(candidates, t)
	}
	return candidates, numeric
}

func (t *Table) hasKey(isKey func(string) bool) bool {
	return isKey != nil && len(t.Columns) > 1 && slices.ContainsFunc(t.Columns, isKey) && !slices.ContainsFunc(t.Headings, dateLike.MatchString)
}

func (t *Table) fit(required []string) int {
	if len(required) == 0 {
		return len(t.Columns)
	}
	return len(required) - len(t.missing(required))
}

func (t *Table) missing(required []string) []string {
	return slices.DeleteFunc(slices.Clone(required), t.Has)
}

// Has reports whether the header has a column.
func (t *Table) Has(column string) bool { return slices.Contains(t.Columns, column) }

func (t *Table) checkHeader(required []string) error {
	if missing := t.missing(required); len(missing) > 0 {
		var hints string
		for _, column := range missing {
			if heading := t.nearest(column, required); heading != "" {
				hints += fmt.Sprintf("; if %.40q means %s, rename it", heading, column)
			}
		}
		return fmt.Errorf("%s, line %d: the header lacks %s; it needs %s%s", t.name, t.skipped, strings.Join(missing, ", "), strings.Join(required, ","), hints)
	}
	if len(required) == 0 {
		required = t.Columns
	}
	for _, column := range required {
		if column != "" && t.isRepeated(column) {
			return fmt.Errorf("%s, line %d: two columns are named %.40q", t.name, t.skipped, column)
		}
	}
	return nil
}

func (t *Table) isRepeated(column string) bool {
	return slices.Contains(t.Columns[slices.Index(t.Columns, column)+1:], column)
}

func newReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // or an empty cell would vanish
	return reader
}

func columnName(cell string) string {
	cell = strings.TrimPrefix(cell, "\uFEFF") // files that were joined keep their marks
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(cell, "-", " "))), "_")
}
