package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// publishedPages hold the tables. Their paths are from the repository's root.
var publishedPages = []string{"docs/benchmarks.md", "README.md"}

// In a page, a table stands between the lines "<!-- bench: NAME -->" and "<!-- /bench -->".
var openingMarker = regexp.MustCompile(`(?m)^<!-- bench: (\S+) -->$`)

const closingMarker = "<!-- /bench -->"

// A slot is where a page holds a table: from the end of one marker to the start of the other.
type slot struct {
	name       string
	start, end int
}

// findSlots returns a page's slots. It refuses one left open, whose rewriting would swallow the prose after it.
func findSlots(page string) ([]slot, error) {
	var slots []slot
	for _, match := range openingMarker.FindAllStringSubmatchIndex(page, -1) {
		name := page[match[2]:match[3]]
		start := match[1]
		content, _, closed := strings.Cut(page[start:], closingMarker)
		if !closed || openingMarker.MatchString(content) {
			return nil, fmt.Errorf("the table %s has no %s after it", name, closingMarker)
		}
		slots = append(slots, slot{name: name, start: start, end: start + len(content)})
	}
	return slots, nil
}

func readPage(path string) (string, []slot, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	slots, err := findSlots(string(content))
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", path, err)
	}
	return string(content), slots, nil
}

// writeTable replaces a table in the page that has its marker, and returns that page's path.
// The path is empty if none has.
func writeTable(pages []string, t *table) (string, error) {
	for _, path := range pages {
		page, slots, err := readPage(path)
		if err != nil {
			return "", err
		}
		for _, s := range slots {
			if s.name == t.name {
				rewritten := page[:s.start] + "\n\n" + t.markdown() + "\n" + page[s.end:]
				return path, os.WriteFile(path, []byte(rewritten), 0o644)
			}
		}
	}
	return "", nil
}
