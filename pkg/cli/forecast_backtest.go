package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/autoscale/backtest"
)

const minutesPerDay = 24 * 60

type backtestFlags struct {
	load, report   string
	skipDays, days float64
}

func (a *app) forecastBacktestCommand() *cobra.Command {
	var f backtestFlags
	cmd := &cobra.Command{
		Use:   "backtest --load FILE",
		Short: "Replay a load against the ForecastScaler's policies and the HPA",
		Long: `Replays requests a minute through a model of a web service, scaled so that the peak keeps 40 replicas
fully busy, and counts the minutes over 250 ms and the replica-hours. It needs no cluster.`,
		Example: `  wattpack forecast backtest --load requests.csv --days 14 --report backtest.html`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Both are written so that NaN fails.
			badSkip := !(f.skipDays >= 0)
			badDays := cmd.Flags().Changed("days") && !(f.days > 0)
			switch {
			case f.load == "":
				return usagef("give --load, the file to replay")
			case badSkip || badDays:
				return usagef("--days must be above 0, and --skip-days at least 0")
			}
			if err := cmp.Or(distinctFiles(f.load, f.report), writable(f.report)); err != nil {
				return err
			}
			return a.backtest(cmd.Context(), &f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.load, "load", "", "The CSV `FILE` to replay, with a column of times and one of requests")
	flags.Float64Var(&f.days, "days", 0, "Replay only this `NUMBER` of days (default all)")
	flags.Float64Var(&f.skipDays, "skip-days", 0, "Leave out this `NUMBER` of days at the start")
	flags.StringVar(&f.report, "report", "", "Write charts to this self-contained HTML `FILE`; - for standard output")
	return cmd
}

func (a *app) backtest(ctx context.Context, f *backtestFlags) error {
	requests, notes, err := backtest.ReadLoadWithNotes(f.load)
	if err != nil {
		return err
	}
	upTo := func(days float64) int { return int(min(math.Round(days*minutesPerDay), float64(len(requests)))) }
	if upTo(f.skipDays) == len(requests) {
		return fmt.Errorf("%s spans %.3g days, and --skip-days leaves none of it", f.load, float64(len(requests))/minutesPerDay)
	}
	requests = requests[upTo(f.skipDays):]
	if f.days > 0 {
		requests = requests[:upTo(f.days)]
	}
	results, err := backtest.Run(ctx, requests)
	if err != nil {
		return fmt.Errorf("%s: %w", f.load, err)
	}
	if f.report != "" {
		var html bytes.Buffer
		if err := backtest.WriteHTML(&html, filepath.Base(f.load), requests, results); err != nil {
			return err
		}
		if err := a.save(outputFile{f.report, html.Bytes()}); err != nil {
			return err
		}
	}
	if f.report == stdout {
		a.Out = a.ErrOut
	}
	return a.printWithNotes(results, notes, func(p *page) {
		p.linef("Replayed %.1f days of %s. All figures are modelled.", float64(len(requests))/minutesPerDay, f.load)
		p.gap()
		p.table(text("POLICY", results, func(r backtest.Result) string { return r.Policy }),
			figures("VIOLATION MINUTES", results, func(r backtest.Result) string { return fmt.Sprint(r.ViolationMinutes) }),
			figures("REPLICA-HOURS", results, func(r backtest.Result) string { return fmt.Sprintf("%.0f", r.ReplicaHours) }))
		p.notes(notes)
	})
}
