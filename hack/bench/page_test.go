package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattpack/wattpack/internal/reference"
)

const oldPage = `Before.

<!-- bench: first -->
old first
<!-- /bench -->

Between.

<!-- bench: second -->
old second
<!-- /bench -->
`

// rewrite runs the part "first" of two on a page, and returns the page and what was printed.
func rewrite(t *testing.T, page string, outcome error) (after, printed string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	var two []part
	for _, name := range []string{"first", "second"} {
		two = append(two, part{name: name, tables: []string{name}, run: func(context.Context, options) ([]*table, error) {
			figures := newTable(name, "Name", "kWh")
			figures.add("a|$1", cell("%.1f", 1234.56))
			return []*table{figures}, outcome
		}})
	}
	var output strings.Builder
	err = runParts(t.Context(), &output, two, options{parts: []string{"first"}, pages: []string{path}})
	content, readErr := os.ReadFile(path)
	if readErr != nil {
		t.Fatal(readErr)
	}
	return string(content), output.String(), err
}

func TestAPartRewritesOnlyItsOwnTables(t *testing.T) {
	want := strings.Replace(oldPage, "old first", "\n| Name | kWh |\n|---|---|\n| a\\|$1 | 1,234.6 |\n", 1)
	for _, page := range []string{oldPage, want} {
		got, printed, err := rewrite(t, page, nil)
		if err != nil || got != want {
			t.Errorf("got error %v and\n%s\nwant\n%s", err, got, want)
		}
		if !strings.Contains(printed, "stay as they are: second") {
			t.Errorf("the part that was not run is not named in\n%s", printed)
		}
	}
}

func TestAbsentDataLeavesThePage(t *testing.T) {
	t.Setenv(reference.Variable, t.TempDir())
	found, absent := options{}.scenarios(anyScenario, example, "mixed")
	if !slices.Equal(found, []scenario{{Name: example}}) {
		t.Errorf("found %v, want the example alone", found)
	}
	got, printed, err := rewrite(t, oldPage, absent)
	if err != nil || got != oldPage {
		t.Errorf("got error %v and\n%s", err, got)
	}
	if !strings.Contains(printed, "1,234.6") || !strings.Contains(printed, "bench/mixed") {
		t.Errorf("want the figures and what is absent, got\n%s", printed)
	}
}

func TestAFailedPartLeavesThePage(t *testing.T) {
	failure := errors.New("no room")
	got, _, err := rewrite(t, oldPage, failure)
	if !errors.Is(err, failure) || got != oldPage {
		t.Errorf("got error %v and\n%s", err, got)
	}
}

func TestAnOpenMarkerIsRefused(t *testing.T) {
	for name, page := range map[string]string{
		"first":  strings.Replace(oldPage, closingMarker, "", 1),
		"second": strings.TrimSuffix(oldPage, closingMarker+"\n"),
	} {
		got, _, err := rewrite(t, page, nil)
		if err == nil || !strings.Contains(err.Error(), "table "+name) || got != page {
			t.Errorf("with %s left open, got error %v and\n%s", name, err, got)
		}
	}
}

func TestOnlyThePublishedSizesAreWritten(t *testing.T) {
	for line, want := range map[string][]string{
		"":                             publishedPages,
		"--parts=energy --events=logs": publishedPages,
		"--nodes=500":                  nil,
		"--runs=1":                     nil,
		"my-scenario":                  nil,
		"--pages=":                     nil,
		"--nodes=500 --pages=copy.md":  {"copy.md"},
	} {
		o, err := parseFlags(strings.Fields(line))
		if err != nil || !slices.Equal(o.pages, want) {
			t.Errorf("%q writes %q with error %v, want %q", line, o.pages, err, want)
		}
	}
}

func TestEveryMarkerHasAPartAndEveryTableAMarker(t *testing.T) {
	var marked, owned []string
	for _, path := range publishedPages {
		_, slots, err := readPage(filepath.Join("../..", path))
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range slots {
			marked = append(marked, s.name)
		}
	}
	for _, p := range parts {
		owned = append(owned, p.tables...)
	}
	slices.Sort(marked)
	slices.Sort(owned)
	if !slices.Equal(marked, owned) {
		t.Errorf("the pages mark\n%v\nbut the parts write\n%v", marked, owned)
	}
}
