package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// A table is lines whose cells are separated by tabs.
type table struct{ lines []string }

func newTable(title, header string) *table { return &table{[]string{"", title, header}} }

func (t *table) add(format string, cells ...any) {
	t.lines = append(t.lines, fmt.Sprintf(format, cells...))
}

func (t *table) print(w io.Writer) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(aligned, strings.Join(t.lines, "\n")); err != nil {
		return err
	}
	return aligned.Flush()
}
