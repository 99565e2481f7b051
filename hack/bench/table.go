package main

import (
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A table is a part's figures, as they will stand in a page.
type table struct {
	// name is the one in the table's marker.
	name   string
	header []string
	rows   [][]string
	// caption, if set, follows the table.
	caption string
}

func newTable(name string, header ...string) *table { return &table{name: name, header: header} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) markdown() string {
	text := markdownRow(t.header) + strings.Repeat("|---", len(t.header)) + "|\n"
	for _, cells := range t.rows {
		text += markdownRow(cells)
	}
	if t.caption != "" {
		text += "\n" + t.caption + "\n"
	}
	return text
}

// cellEscaper keeps a folder's name within its cell.
var cellEscaper = strings.NewReplacer("|", `\|`, "\n", " ")

func markdownRow(cells []string) string {
	row := "|"
	for _, text := range cells {
		row += " " + cellEscaper.Replace(text) + " |"
	}
	return row + "\n"
}

var english = message.NewPrinter(language.English)

// cell is Sprintf with commas between the thousands.
func cell(format string, values ...any) string { return english.Sprintf(format, values...) }

func code(name string) string { return "`" + name + "`" }

// change gives how far a value is from a baseline, such as "−6.8%".
func change(value, baseline float64, decimals int) string {
	sign := "+"
	if value < baseline {
		sign = "−"
	}
	return fmt.Sprintf("%s%.*f%%", sign, decimals, 100*math.Abs(value/baseline-1))
}
