package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// maxTitleLines is how far down the header may be.
const maxTitleLines = 50

// findHeader tries each separator on each of the first lines. With no column required, the
// header is the line with the most cells, so that a title with a comma in it is passed over.
func findHeader(text []byte, name string, required []string) (*Table, error) {
	var best *Table
	var bestFit int
	for skipped := 0; skipped < maxTitleLines && len(text) > 0; skipped++ {
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		for _, separator := range ",;\t|" {
			cells, err := newReader(line, separator).Read()
			if err != nil {
				continue
			}
			t := &Table{name: name, skipped: skipped + 1, reader: newReader(rest, separator)}
			for _, cell := range trim(cells) {
				t.Columns = append(t.Columns, columnName(cell))
			}
			if fit := t.fit(required); best == nil || fit > bestFit {
				best, bestFit = t, fit
			}
		}
		if len(required) > 0 && bestFit == len(required) {
			break
		}
		text = rest
	}
	if best == nil {
		return nil, fmt.Errorf("%s is empty", name)
	}
	return best, best.checkHeader(required)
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
		return fmt.Errorf("%s, line %d: the header lacks %s; it needs %s", t.name, t.skipped, strings.Join(missing, ", "), strings.Join(required, ","))
	}
	seen := map[string]bool{}
	for _, column := range t.Columns {
		if seen[column] && column != "" {
			return fmt.Errorf("%s, line %d: two columns are named %.40q", t.name, t.skipped, column)
		}
		seen[column] = true
	}
	return nil
}

func newReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' // or an empty cell would vanish
	return reader
}

func columnName(cell string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(cell, "-", " "))), "_")
}
