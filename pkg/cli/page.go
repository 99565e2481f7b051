package cli

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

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

// pasteable adds text after a label and never wraps it, since it may be a command.
func (p *page) pasteable(label, text string) { p.WriteString(label + plain(text) + "\n") }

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
				lines = append(lines, line)
				line = word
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

// pageWidth is the columns that output is laid out for.
const pageWidth = 120
