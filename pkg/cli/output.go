package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wattpack/wattpack/pkg/apis"
)

// pageWidth is the columns that output is laid out for.
const pageWidth = 120

// format is the value of --output.
type format string

const (
	formatTable format = "table"
	formatJSON  format = "json"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "table|json" }

func (f *format) Set(text string) error {
	if *f = format(text); *f != formatTable && *f != formatJSON {
		return errors.New("want table or json")
	}
	return nil
}

// print writes a command's result: value as JSON, or the page that draw makes of it.
func (a *app) print(value any, draw func(*page)) error {
	if a.format == formatJSON {
		encoder := json.NewEncoder(a.Out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	var p page
	draw(&p)
	_, err := io.WriteString(a.Out, p.String())
	return err
}

// printError writes "wattpack: cause; hint", with any further lines of the cause indented.
func (a *app) printError(err error, hint string) {
	lines := strings.FieldsFunc(err.Error(), func(r rune) bool { return r == '\n' })
	for i, line := range lines {
		if lines[i] = plain(strings.TrimSpace(line)); i == 0 && hint != "" {
			lines[i] += "; " + hint
		}
	}
	fmt.Fprintln(a.ErrOut, "wattpack:", strings.Join(lines, "\n  "))
}

// A page is text for a terminal.
type page struct{ strings.Builder }

// linef adds a line, wrapped if it is long.
func (p *page) linef(format string, args ...any) { p.hang("", fmt.Sprintf(format, args...)) }

// hang adds text after a label, and indents the lines that it wraps onto.
func (p *page) hang(label, text string) {
	for _, line := range wrap(text, max(pageWidth-width(label), pageWidth/3)) {
		p.WriteString(strings.TrimRight(label+line, " ") + "\n")
		label = strings.Repeat(" ", width(label))
	}
}

// gap adds an empty line.
func (p *page) gap() { p.WriteString("\n") }

func (p *page) notes(notes []string) {
	if len(notes) > 0 {
		p.gap()
	}
	for _, note := range notes {
		p.hang("Note: ", note)
	}
}

// wrap breaks text at newlines, and at spaces where a line would pass the limit.
func wrap(text string, limit int) (lines []string) {
	for paragraph := range strings.SplitSeq(text, "\n") {
		words := strings.Split(plain(paragraph), " ")
		line := words[0]
		for _, word := range words[1:] {
			if width(line)+1+width(word) > limit {
				lines, line = append(lines, line), word
			} else {
				line += " " + word
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// plain keeps text from a cluster or a file from acting on the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return utf8.RuneError
		}
		return r
	}, text)
}

func width(text string) int { return utf8.RuneCountInString(text) }

// percent writes a share, or a dash if it is unknown.
func percent(share apis.Maybe) string {
	if !share.Known {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*share.Value)
}
