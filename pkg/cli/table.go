package cli

import (
	"slices"
	"strings"
)

const gutter = "  "

// A column has a heading, which may take several lines, and a cell for each row.
type column struct {
	heading string
	right   bool
	cells   []string
}

// text returns a column, aligned left, with a cell for each of rows.
func text[T any](heading string, rows []T, cell func(T) string) column {
	c := column{heading: heading}
	for _, row := range rows {
		c.cells = append(c.cells, plain(cell(row)))
	}
	return c
}

// figures is text aligned right.
func figures[T any](heading string, rows []T, cell func(T) string) column {
	c := text(heading, rows, cell)
	c.right = true
	return c
}

func (c column) width() (widest int) {
	for _, cell := range slices.Concat(strings.Split(c.heading, "\n"), c.cells) {
		widest = max(widest, width(cell))
	}
	return widest
}

// lines returns the column from top to bottom, under a heading padded to the given height.
func (c column) lines(height int) []string {
	heading := strings.Split(c.heading, "\n")
	return slices.Concat(make([]string, height-len(heading)), heading, c.cells)
}

// table adds columns side by side. The last one wraps, if it is text.
func (p *page) table(columns ...column) {
	height := 0
	for _, c := range columns {
		height = max(height, 1+strings.Count(c.heading, "\n"))
	}
	rows := make([]string, height+len(columns[0].cells))
	last := make([]string, len(rows))
	if c := columns[len(columns)-1]; !c.right {
		last = c.lines(height)
		columns = columns[:len(columns)-1]
	}
	for _, c := range columns {
		full := c.width()
		for i, cell := range c.lines(height) {
			padding := strings.Repeat(" ", full-width(cell))
			if c.right {
				rows[i] += padding + cell + gutter
			} else {
				rows[i] += cell + padding + gutter
			}
		}
	}
	for i, row := range rows {
		p.hang(row, last[i])
	}
}

// wideTable adds a table whose columns, where they pass the page's width, continue in
// further tables that repeat the key.
func (p *page) wideTable(key column, columns ...column) {
	part := []column{key}
	used := key.width()
	for _, c := range columns {
		needs := len(gutter) + c.width()
		if used+needs > pageWidth && len(part) > 1 {
			p.table(part...)
			p.gap()
			part = []column{key}
			used = key.width()
		}
		part = append(part, c)
		used = used + needs
	}
	p.table(part...)
}
