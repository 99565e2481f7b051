package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/simulate/record"
)

type recordFlags struct {
	nodes, trace        string
	duration, saveEvery time.Duration
	force               bool
}

func (a *app) recordCommand() *cobra.Command {
	var f recordFlags
	cmd := &cobra.Command{
		Use:   "record --nodes FILE --trace FILE",
		Short: "Watch a cluster, and save its nodes and workload for simulate and tune",
		Long: `Watches the pods of all namespaces, and changes nothing. Wattpack need not be installed.
Both files are complete after every save, and Ctrl-C saves once more before it stops.`,
		Example: `  wattpack record --nodes nodes.yaml --trace trace.csv --duration 168h`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.record(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.nodes, "nodes", "", "Write the nodes to this `FILE`, as YAML or, if it ends in .json, as JSON")
	flags.StringVar(&f.trace, "trace", "", "Write the pods to this CSV `FILE`")
	flags.DurationVar(&f.duration, "duration", 0, "Stop after this `DURATION` (default at Ctrl-C)")
	flags.DurationVar(&f.saveEvery, "save-every", 30*time.Second, "The `DURATION` between saves")
	flags.BoolVar(&f.force, "force", false, "Overwrite an earlier recording")
	return cmd
}

func (f *recordFlags) check() error {
	switch {
	case f.nodes == "" || f.trace == "":
		return usagef("give --nodes and --trace, the two files to write")
	case f.duration < 0:
		return usagef("--duration cannot be negative")
	case f.saveEvery < time.Second:
		return usagef("--save-every must be at least 1s")
	}
	if err := distinctFiles(f.nodes, f.trace); err != nil {
		return err
	}
	for _, path := range []string{f.nodes, f.trace} {
		old, err := os.Stat(path)
		isSpecial := err == nil && !old.Mode().IsRegular()
		switch {
		case path == stdout || isSpecial:
			return usagef("%s is not a plain file, which a recording needs as it is saved many times", path)
		case err == nil && old.Size() > 0 && !f.force:
			return fmt.Errorf("%s exists; name another file, or pass --force to overwrite it", path)
		}
	}
	return writable(f.nodes, f.trace)
}

func (a *app) record(ctx context.Context, f *recordFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	recorder := &record.Recorder{
		Client: cluster.Client, Clock: clock.RealClock{}, Duration: f.duration, SaveEvery: f.saveEvery,
		Save: func(r *record.Recording) error { return a.saveTrace(f, r) },
		Say:  func(line string) { fmt.Fprintln(a.ErrOut, plain(line)) },
	}
	r, err := recorder.Run(ctx)
	if err != nil {
		return err
	}
	summary := map[string]any{"nodes": len(r.Nodes), "pods": len(r.Pods), "neverBound": r.NeverBound, "seconds": r.Length.Seconds(), "notes": r.Notes}
	return a.print(summary, func(p *page) {
		p.linef("Recorded %s on %s in %s.", live.Count(len(r.Pods), "pod"), live.Count(len(r.Nodes), "node"), r.Length.Round(time.Second))
		if r.NeverBound > 0 {
			p.linef("Left out %s that never had a node.", live.Count(r.NeverBound, "pod"))
		}
		if len(r.Pods) == 0 {
			p.linef("There is nothing to simulate; record while the cluster has work.")
		} else {
			fmt.Fprintf(p, "Next: wattpack simulate --nodes %s --trace %s\n", shellWord(f.nodes), shellWord(f.trace))
			p.notes(r.Notes)
		}
	})
}

func (a *app) saveTrace(f *recordFlags, r *record.Recording) error {
	nodes, err := r.NodesFile(strings.EqualFold(filepath.Ext(f.nodes), ".json"))
	if err != nil {
		return err
	}
	pods, err := r.TraceFile()
	if err != nil {
		return err
	}
	return a.save(outputFile{f.nodes, nodes}, outputFile{f.trace, pods})
}
