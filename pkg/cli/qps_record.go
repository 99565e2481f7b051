package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/spf13/cobra"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/qps/record"
)

type qpsRecordFlags struct {
	record.Options
	config                  configFlags
	file, selector, pattern string
}

func (a *app) qpsRecordCommand() *cobra.Command {
	var f qpsRecordFlags
	cmd := &cobra.Command{
		Use:   "record -f FILE --workload NAME --out FILE",
		Short: "Run a Job on each type of device under graded load, and save samples",
		Long: `Runs a Job again and again on one node of each type of device, beside a load generator, and appends each
run's readings and QPS to a CSV file. The Job must run for longer than telemetry.window, and log its QPS.
If it is interrupted, the same command carries on from what the file holds.`,
		Example: `  wattpack qps record -f job.yaml --workload resnet --out samples.csv
  wattpack qps record -f job.yaml --workload bert --out samples.csv -l zone=lab --pattern 'rate: ([0-9.]+)'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.qpsRecord(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "filename", "f", "", "The `FILE` with the Job, or - for standard input")
	flags.StringVar(&f.Workload, "workload", "", "The class's `NAME`, which pods give in the label "+apis.WorkloadKey)
	flags.StringVar(&f.Out, "out", "", "The CSV `FILE` to append to")
	flags.StringVarP(&f.selector, "selector", "l", "", "Use only nodes with these `LABELS`")
	flags.StringVar(&f.DeviceLabel, "device-label", v1.LabelInstanceTypeStable, "The node `LABEL` that names the type of device")
	flags.BoolVar(&f.AllNodes, "all-nodes", false, "Share a device's runs among all its nodes")
	flags.IntVar(&f.Runs, "runs", 24, "The `NUMBER` of samples wanted for each device, counting those in the file")
	flags.IntVar(&f.Levels, "levels", 6, "The `NUMBER` of grades of CPU load, and of memory load")
	flags.Float64Var(&f.MemoryGB, "memory-gb", 0, "The Job's memory in `GB` (default its MEM_REQ, or else its request)")
	flags.StringVar(&f.pattern, "pattern", "", "A `REGEX` whose first group is the QPS in the log (default MLPerf LoadGen's summary)")
	flags.StringVar(&f.Image, "image", "localhost/wattpack:"+manifests.Version(), "Wattpack's `IMAGE`, for the load generator")
	flags.DurationVar(&f.Timeout, "timeout", 30*time.Minute, "Limit one run of the Job to this `DURATION`, after its first window")
	f.config.addWattpack(flags)
	f.config.addPrometheus(flags)
	return cmd
}

func (f *qpsRecordFlags) check() (err error) {
	switch {
	case f.file == "" || f.Workload == "" || f.Out == "" || f.Out == objects.Stdin:
		return usagef("give -f, --workload, and a file for --out")
	case len(validation.IsValidLabelValue(f.Workload)) > 0:
		return usagef("--workload must be a label value: up to 63 letters and digits, with - _ . between them")
	case f.Runs < 1 || f.Runs > 1000 || f.Levels < 2 || f.Levels > 100:
		return usagef("--runs must be from 1 to 1000, and --levels from 2 to 100")
	case !(f.MemoryGB >= 0 && f.MemoryGB <= apis.MaxMemoryGB):
		return usagef("--memory-gb must be from 0 to %d", apis.MaxMemoryGB)
	case f.Timeout < time.Second || f.Timeout > 24*time.Hour:
		return usagef("--timeout must be from 1s to 24h")
	}
	// Fewer runs than levels would otherwise never reach a high load.
	f.Levels = min(f.Levels, max(f.Runs, 2))
	f.Selector, err = labels.Parse(f.selector)
	if err != nil {
		return usagef("--selector: %v", err)
	}
	if f.pattern != "" {
		f.Pattern, err = regexp.Compile("(?m)" + f.pattern)
		if err != nil {
			return usagef("--pattern: %v", err)
		}
		if f.Pattern.NumSubexp() == 0 {
			return usagef("--pattern needs a group around the number, as in 'rate: ([0-9.]+)'")
		}
	}
	return stdinOnce(f.file, f.config.wattpack)
}

func (a *app) qpsRecord(ctx context.Context, f *qpsRecordFlags) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	f.Job, err = a.onlyJob(f.file)
	if err != nil {
		return err
	}
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	settings, err := a.settings(ctx, &f.config, cluster)
	if err != nil {
		return err
	}
	namespace, err := a.namespace(cluster)
	if err != nil {
		return err
	}
	state, err := cluster.State(ctx)
	if err != nil {
		return err
	}
	f.Namespace = cmp.Or(*a.kube.Namespace, f.Job.Namespace, namespace)
	f.Telemetry = settings.Telemetry
	recorder := &record.Recorder{
		Options: f.Options, Client: cluster.Client, Logs: record.LogsFrom(cluster.Client), Clock: clock.RealClock{},
		Read: record.ReadFrom(cluster, state.Nodes, f.Telemetry, a.clock),
		Say:  func(line string) { fmt.Fprintln(a.ErrOut, plain(line)) },
	}
	summary, err := recorder.Record(ctx, state.Nodes)
	if err != nil {
		return err
	}
	return a.printRecording(summary, f.Out)
}

func (a *app) onlyJob(path string) (*batchv1.Job, error) {
	set, err := objects.Read(path, a.In)
	if err != nil {
		return nil, err
	}
	for _, warning := range set.Warnings {
		fmt.Fprintln(a.ErrOut, "Note:", plain(warning))
	}
	jobs := objects.OfType[*batchv1.Job](set)
	if len(jobs) != 1 {
		return nil, fmt.Errorf("%s has %s; give a file with one", set.Name, live.Count(len(jobs), "Job"))
	}
	return jobs[0], nil
}

func (a *app) printRecording(s record.Summary, path string) error {
	err := a.print(s, func(p *page) {
		p.linef("Added %s to the %d in %s.", live.Count(s.Recorded, "sample"), s.Held, path)
		if s.Missing > 0 {
			p.linef("Still missing: %d. The same command records them.", s.Missing)
		} else {
			p.linef("Next: wattpack qps train --samples %s --out model.json", path)
		}
	})
	if err == nil && s.Missing+len(s.Failures) > 0 {
		return errReported
	}
	return err
}
