// Package table reads every CSV that Wattpack takes, as people and spreadsheets save them.
// Layer: basics.
package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize holds about two million rows.
const maxSize = 128 << 20

// A Table is a file's header, and its rows yet to be read.
type Table struct {
	// Columns are the header's names, in lower case and with _ for spaces.
	Columns []string
	// Headings are the same names as they were written.
	Headings []string

	required []string
	name     string
	body     []byte
	reader   *csv.Reader
	// skipped counts the lines down to and including the header.
	skipped int
}

// Open reads a file, and finds the header that has the required columns.
func Open(path string, required ...string) (*Table, error) {
	return open(path, wanted{required: required})
}

// OpenKeyed is Open for a file whose columns may have any names, numbers among them. A line
// with a column that isKey accepts is preferred as the header.
func OpenKeyed(path string, isKey func(column string) bool) (*Table, error) {
	return open(path, wanted{isKey: isKey})
}

func open(path string, want wanted) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxSize {
		return nil, tooLarge(path)
	}
	return read(file, path, want)
}

// Read is Open for a stream. name stands for it in errors.
func Read(r io.Reader, name string, required ...string) (*Table, error) {
	return read(r, name, wanted{required: required})
}

func read(r io.Reader, name string, want wanted) (*Table, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxSize {
		return nil, tooLarge(name)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	return findHeader(text, name, want)
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is over the limit of %d MiB for a table", name, maxSize>>20)
}

// Each calls read for every row that is not blank, and stops at the first fault.
func (t *Table) Each(read func(*Row)) error {
	for {
		cells, err := t.reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("%s, line %d: %w", t.name, t.skipped+syntax.StartLine, syntax.Err)
		}
		line, _ := t.reader.FieldPos(0)
		row := &Row{table: t, cells: trim(cells), Line: t.skipped + line}
		switch {
		case len(row.cells) == 0, t.isHeader(row.cells): // files that were joined repeat it
			continue
		case len(row.cells) > len(t.Columns) && t.reader.Comma == ',':
			row.Failf("", "%d cells under a header of %d; if numbers have decimal commas, write them with points", len(row.cells), len(t.Columns))
		case len(row.cells) > len(t.Columns):
			row.Failf("", "%d cells under a header of %d", len(row.cells), len(t.Columns))
		default:
			read(row)
		}
		if row.err != nil {
			return row.err
		}
	}
}

// Rewind lets Each read the rows again.
func (t *Table) Rewind() { t.reader = newReader(t.body, t.reader.Comma) }

func (t *Table) isHeader(cells []string) bool {
	return slices.EqualFunc(cells, t.Columns, func(cell, column string) bool { return columnName(cell) == column })
}

// trim drops the spaces around cells, and the empty cells at the end.
func trim(cells []string) []string {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// formulaStarts are the characters with which a spreadsheet takes a cell for a formula.
const formulaStarts = "=+-@"

// Text makes a name safe to write in a cell. Row.Text undoes it.
func Text(name string) string {
	if isFormula(name) {
		return "'" + name
	}
	return name
}

func isFormula(text string) bool {
	text = strings.TrimLeft(text, "' \t\r")
	return text != "" && strings.ContainsRune(formulaStarts, rune(text[0]))
}
