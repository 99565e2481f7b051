package cli

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/estimate"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

type estimateFlags struct {
	configFlags
	file, report string
}

func (a *app) estimateCommand() *cobra.Command {
	var f estimateFlags
	cmd := &cobra.Command{
		Use:   "estimate [-f FILE]",
		Short: "Show what sleeping nodes would save, before anything is installed",
		Long: `Runs the controller's planner on the pods where they are, and changes nothing. It gives the draw
now, with sleeping and nothing else changed, and with every namespace adopted.
Every worker is taken as able to sleep, unless some are labelled.`,
		Example: `  wattpack estimate
  wattpack estimate --report estimate.html

  # Without access to the cluster.
  ` + estimate.SaveCommand + ` > cluster.yaml
  wattpack estimate -f cluster.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.estimate(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "filename", "f", "", "Take the cluster from this `FILE`, as kubectl get -o yaml writes it; - for standard input")
	flags.StringVar(&f.report, "report", "", "Write a page to this self-contained HTML `FILE`; - for standard output")
	f.addScheduler(flags)
	f.addWattpack(flags)
	f.addPrometheus(flags)
	cmd.MarkFlagsMutuallyExclusive("filename", "prometheus-url")
	return cmd
}

func (f *estimateFlags) check() error {
	inputs := []string{f.file, f.scheduler, f.wattpack}
	if err := stdinOnce(inputs...); err != nil {
		return err
	}
	inputs = slices.DeleteFunc(inputs, func(path string) bool { return path == objects.Stdin })
	if err := distinctFiles(append(inputs, f.report)...); err != nil {
		return err
	}
	return writable(f.report)
}

func (a *app) estimate(ctx context.Context, f *estimateFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	input, err := a.estimateInput(ctx, f)
	if err != nil {
		return err
	}
	result, err := estimate.Make(ctx, input)
	if err != nil {
		return err
	}
	if f.report != "" {
		var html bytes.Buffer
		if err := result.WriteHTML(&html); err != nil {
			return err
		}
		if err := a.save(outputFile{f.report, html.Bytes()}); err != nil {
			return err
		}
	}
	if f.report == stdout {
		a.Out = a.ErrOut
	}
	return a.print(result, func(p *page) { drawEstimate(p, result) })
}

func (a *app) estimateInput(ctx context.Context, f *estimateFlags) (in estimate.Input, err error) {
	in.Now = a.clock.Now()
	var cluster *live.Cluster
	if f.file == "" {
		cluster, err = a.connect(ctx)
		if err != nil {
			return in, err
		}
	}
	files, err := a.files(ctx, &f.configFlags, cluster)
	if err != nil {
		return in, err
	}
	in.Settings, err = f.settings(files)
	if err != nil {
		return in, err
	}
	in.Profiles, err = files.Profiles(ctx, profiles.Options{AllowDefaultScheduler: true})
	if err != nil {
		return in, err
	}
	if cluster != nil {
		in.State, err = a.observe(ctx, &f.configFlags, cluster, files)
		if err != nil {
			return in, err
		}
		return in, cluster.AddPlannerObjects(ctx, in.State)
	}
	file, err := objects.Read(f.file, a.In)
	if err != nil {
		return in, err
	}
	in.State, err = live.StateOf(file, metav1.NamespaceDefault)
	return in, err
}

func drawEstimate(p *page, e *estimate.Estimate) {
	type row = estimate.Row
	rows := e.Rows()
	p.wideTable(text("", rows, func(r row) string { return r.Name }),
		figures("POWER", rows, func(r row) string { return r.Power }),
		figures("SAVING", rows, func(r row) string { return r.Saving }),
		figures("ENERGY\nA MONTH", rows, func(r row) string { return r.Energy }),
		figures("COST\nA MONTH", rows, func(r row) string { return r.Cost }),
		figures("CO2E\nA MONTH", rows, func(r row) string { return r.CO2e }),
		text("ASLEEP", rows, func(r row) string { return r.Asleep }))
	p.gap()
	p.linef("%s", estimate.Basis)
	if len(e.Changes) > 0 {
		p.gap()
		p.linef("What would free the most:")
	}
	for i, change := range e.Changes {
		p.hang(fmt.Sprintf("%d. ", i+1), e.Headline(change))
		for _, step := range change.Steps {
			if len(step.Causes) > 0 {
				p.hang("   - ", live.Some(step.Causes))
			}
			p.pasteable("     Fix: ", step.Fix)
		}
	}
	drawGPUs(p, e.Nodes, func(n estimate.Node) gpuRow { return gpuRow{n.Name, n.GPUs} })
	drawStillAwake(p, e.Nodes)
	p.notes(e.Notes)
}

// drawStillAwake gives each reason once, with the nodes that it holds for.
func drawStillAwake(p *page, nodes []estimate.Node) {
	var reasons []string
	names := map[string][]string{}
	for _, n := range nodes {
		if n.StaysAwake != "" && names[n.StaysAwake] == nil {
			reasons = append(reasons, n.StaysAwake)
		}
		names[n.StaysAwake] = append(names[n.StaysAwake], n.Name)
	}
	if len(reasons) > 0 {
		p.gap()
		p.linef("Awake even with every namespace adopted:")
	}
	for _, reason := range reasons {
		p.hang("  ", live.Some(names[reason])+": "+reason)
	}
}
