package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/chart"
	"github.com/wattpack/wattpack/pkg/qps"
)

type trainFlags struct {
	samples, out, configMap, plot string
	plotFormat                    chart.Format
	apply                         bool
}

type trainReport struct {
	Results  []qps.Result `json:"results"`
	Warnings []string     `json:"warnings"`
}

func (a *app) qpsTrainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train --samples FILE --out FILE",
		Short: "Fit a model to recorded samples",
		Long: `Fits a predictor for each workload on each device, and shows its error on samples that the fit
did not see, beside that of predicting the mean. Only --apply needs a cluster.`,
		Example: `  wattpack qps train --samples samples.csv --out model.json --plot fit.svg

  # Put the model in force.
  wattpack qps train --samples samples.csv --out model.json --apply`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(); err != nil {
				return err
			}
			return a.train(cmd.Context(), &f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.samples, "samples", "", "Read samples from this CSV `FILE`")
	flags.StringVar(&f.out, "out", "", "Write the model to this `FILE`; - for standard output")
	flags.StringVar(&f.configMap, "configmap", "", "Write the manifest of the model's ConfigMap to this `FILE`; - for standard output")
	flags.BoolVar(&f.apply, "apply", false, "Write the model's ConfigMap to the cluster")
	flags.StringVar(&f.plot, "plot", "", "Plot predicted against actual QPS in this .svg, .png or .pdf `FILE`")
	return cmd
}

func (f *trainFlags) check() (err error) {
	if f.samples == "" || f.out == "" {
		return usagef("give the samples with --samples, and the model's file with --out")
	}
	if f.plot != "" {
		f.plotFormat, err = chart.FormatOf(f.plot)
		if err != nil {
			return usagef("--plot %w", err)
		}
	}
	return distinctFiles(f.samples, qps.RecordingPath(f.samples), f.out, f.configMap, f.plot)
}

func (a *app) train(ctx context.Context, f *trainFlags) error {
	samples, notes, err := qps.ReadSamplesWithNotes(f.samples)
	if err != nil {
		return err
	}
	training, err := qps.Train(samples)
	if err != nil {
		return fmt.Errorf("%s: %w", f.samples, err)
	}
	training.Warnings = append(notes, training.Warnings...)
	training.Model.Recording, err = readRecording(f.samples)
	if err != nil {
		return err
	}
	files, err := f.products(training)
	if err != nil {
		return err
	}
	if err := a.save(files...); err != nil {
		return err
	}
	if f.apply {
		if err := a.applyModel(ctx, training.Model); err != nil {
			return fmt.Errorf("the model is saved, but not in force: %w", err)
		}
	}
	reporter := *a
	if f.out == stdout || f.configMap == stdout {
		reporter.Out = a.ErrOut
	}
	report := trainReport{training.Results, append([]string{}, training.Warnings...)}
	return reporter.print(report, func(p *page) { drawTraining(p, report, f.apply) })
}

func (a *app) applyModel(ctx context.Context, model *qps.Model) error {
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	return cluster.ApplyModel(ctx, model)
}

func drawTraining(p *page, report trainReport, applied bool) {
	rows := report.Results
	p.table(
		text("WORKLOAD", rows, func(r qps.Result) string { return r.Workload }),
		text("DEVICE", rows, func(r qps.Result) string { return r.Device }),
		figures("SAMPLES", rows, func(r qps.Result) string { return fmt.Sprint(r.Samples) }),
		figures("DEGREE", rows, func(r qps.Result) string { return fmt.Sprint(r.Degree) }),
		figures("HELD-OUT\nERROR", rows, func(r qps.Result) string { return rate(r.HeldOutError) }),
		figures("MEAN'S\nERROR", rows, func(r qps.Result) string { return rate(r.BaselineError) }),
		figures("RATIO", rows, errorRatio))
	p.gap()
	p.linef("Errors are root-mean-square, in QPS. A ratio near 1 is no better than predicting the mean.")
	for _, warning := range report.Warnings {
		p.hang("Warning: ", warning)
	}
	if applied {
		p.linef("Wrote ConfigMap %s. The scheduler takes it up in a minute or two.", apis.ModelConfigMapName)
	}
}

func errorRatio(r qps.Result) string {
	// A constant QPS leaves only rounding to divide.
	if r.BaselineError <= 1e-9*r.Actual[0] {
		return "-"
	}
	return fmt.Sprintf("%.2f", r.HeldOutError/r.BaselineError)
}

// rate writes a QPS, which may be a fraction of one or many thousands.
func rate(v float64) string {
	if v >= 1000 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%#.4g", v)
}
