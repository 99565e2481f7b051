package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/doctor"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
)

func (a *app) doctorCommand() *cobra.Command {
	var f configFlags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the install, and say how to fix what is wrong",
		Long: `Checks the server's version, the configuration, Wattpack's pods, rights and Leases, annotations,
images, architectures, Prometheus, and which signals and power curve each node has. It changes nothing.

Every warning and failure comes with a fix. The exit status is 1 if any check failed.`,
		Example: `  wattpack doctor

  # Check an edit before applying it. This needs no cluster.
  wattpack doctor --config scheduler.yaml --wattpack-config wattpack.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), &f) },
	}
	f.addScheduler(cmd.Flags())
	f.addWattpack(cmd.Flags())
	f.addPrometheus(cmd.Flags())
	return cmd
}

func (a *app) doctor(ctx context.Context, f *configFlags) (err error) {
	if err := stdinOnce(f.scheduler, f.wattpack); err != nil {
		return err
	}
	patient := doctor.Patient{PrometheusURL: f.prometheus, Clock: a.clock}
	patient.Cluster, patient.Unreachable = a.connect(ctx)
	patient.Files, err = a.files(ctx, f, patient.Cluster)
	if err != nil {
		return err
	}
	report := doctor.Examine(ctx, patient)
	if err := a.print(report, func(p *page) { drawReport(p, report) }); err != nil {
		return err
	}
	if report.Failures > 0 {
		return errReported
	}
	return nil
}

func drawReport(p *page, report *doctor.Report) {
	type line struct{ result, check, text string }
	var lines []line
	for _, f := range report.Findings {
		result := string(f.Result)
		if f.Result == doctor.Failure {
			result = "FAILURE"
		}
		lines = append(lines, line{result, f.Check, f.Message})
		for _, detail := range f.Details {
			lines = append(lines, line{text: "- " + detail})
		}
		if f.Fix != "" {
			lines = append(lines, line{text: "Fix: " + f.Fix})
		}
	}
	p.table(
		text("RESULT", lines, func(l line) string { return l.result }),
		text("CHECK", lines, func(l line) string { return l.check }),
		text("FINDING", lines, func(l line) string { return l.text }))
	if nodes := report.Nodes; len(nodes) > 0 {
		p.gap()
		p.table(
			text("NODE", nodes, func(n doctor.Node) string { return n.Name }),
			text("LOAD FROM", nodes, func(n doctor.Node) string { return n.Source(telemetry.CPU) }),
			text("WATTS FROM", nodes, func(n doctor.Node) string { return n.Source(telemetry.Watts) }),
			text("OTHER SIGNALS", nodes, doctor.Node.OtherSignals),
			text("CURVE", nodes, doctor.Node.CurveText))
	}
	p.gap()
	p.linef("%s, %s.", live.Count(report.Failures, "failure"), live.Count(report.Warnings, "warning"))
}
