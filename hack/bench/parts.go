package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A part is one benchmark, and owns some tables of the pages.
type part struct {
	name   string
	tables []string
	// timed says that the figures depend on the machine, which a caption then names.
	timed bool
	// run returns the tables. With errAbsent it may return some too, which are incomplete.
	run func(context.Context, options) ([]*table, error)
}

// errAbsent says that a part lacks data or a program. Its tables then stay as they are.
var errAbsent = errors.New("an input is absent")

var parts = []part{
	{name: "energy", tables: []string{"energy", "waits", "moves", "results"}, run: runEnergy},
	{name: "gpus", tables: []string{"gpus"}, run: runGPUs},
	{name: "deadlines", tables: []string{"deadlines", "tightness"}, run: runDeadlines},
	{name: "holding", tables: []string{"holding"}, run: runHolding},
	{name: "autoscaling", tables: []string{"autoscaling"}, run: runAutoscaling},
	{name: "throughput", tables: []string{"throughput"}, timed: true, run: runThroughput},
	{name: "small", tables: []string{"small"}, timed: true, run: runSmall},
	{name: "sampling", tables: []string{"sampling"}, run: runSampling},
	{name: "live", tables: []string{"live", "memory"}, timed: true, run: runLive},
	{name: "planner", tables: []string{"planner"}, timed: true, run: runPlanner},
	{name: "wakes", tables: []string{"wakes"}, timed: true, run: runWakes},
	{name: "scaling", tables: []string{"scaling"}, timed: true, run: runScaling},
	{name: "backlog", tables: []string{"backlog"}, timed: true, run: runBacklog},
}

// runParts runs the chosen parts in turn. Each writes its tables as it ends, so an interrupted run keeps those.
func runParts(ctx context.Context, w io.Writer, all []part, o options) error {
	for _, path := range o.pages {
		if _, _, err := readPage(path); err != nil {
			return err
		}
	}
	var notRun []string
	for _, p := range all {
		if !slices.Contains(o.parts, p.name) {
			notRun = append(notRun, p.name)
			continue
		}
		began := time.Now()
		if err := p.publish(ctx, w, o); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		fmt.Fprintf(w, "The part %s took %v.\n", p.name, time.Since(began).Round(time.Second))
	}
	if len(notRun) > 0 {
		fmt.Fprintf(w, "\nNot run, so their tables stay as they are: %s.\n", strings.Join(notRun, ", "))
	}
	return nil
}

// publish runs a part, prints its tables and, if they are complete, writes them into the pages.
func (p part) publish(ctx context.Context, w io.Writer, o options) error {
	fmt.Fprintf(w, "\n## %s\n\n", p.name)
	tables, err := p.run(ctx, o)
	if err != nil && !errors.Is(err, errAbsent) {
		return err
	}
	for _, t := range tables {
		if !slices.Contains(p.tables, t.name) {
			return fmt.Errorf("the table %s is not among this part's", t.name)
		}
		if p.timed {
			t.caption = machine()
		}
		fmt.Fprintf(w, "%s:\n\n%s\n", t.name, t.markdown())
	}
	switch {
	case err != nil:
		fmt.Fprintf(w, "No page is changed, because %v\n", err)
	case len(o.pages) == 0:
		fmt.Fprintln(w, "No page is changed, because --pages is empty. It is by default when the sizes or scenarios are not the published ones.")
	default:
		return writeTables(w, o.pages, tables)
	}
	return nil
}

func writeTables(w io.Writer, pages []string, tables []*table) error {
	for _, t := range tables {
		path, err := writeTable(pages, t)
		switch {
		case err != nil:
			return err
		case path == "":
			fmt.Fprintf(w, "No page has a marker for the table %s.\n", t.name)
		default:
			fmt.Fprintf(w, "Wrote the table %s into %s.\n", t.name, path)
		}
	}
	return nil
}

var processorName = regexp.MustCompile(`(?m)^model name\s*: (.+)$`)

// machine describes this one, for the caption of a timed table.
func machine() string {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if match := processorName.FindSubmatch(info); match != nil {
		processor = strings.TrimSpace(string(match[1]))
	}
	return fmt.Sprintf("Measured on %d cores (%s, %s, %s).", runtime.GOMAXPROCS(0), processor, runtime.GOOS, runtime.Version())
}
