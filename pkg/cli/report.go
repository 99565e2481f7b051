package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/ledger"
	energyreport "github.com/wattpack/wattpack/internal/ledger/report"
	"github.com/wattpack/wattpack/pkg/apis"
)

// shownGaps limits the gaps under the table. The other formats have all.
const shownGaps = 10

type reportFlags struct{ month, from, to, csv, html string }

func (a *app) reportCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show a month's energy, cost and CO2e by namespace and node",
		Long: `Reads the totals that the controller keeps: 62 days by day, and 13 months by month. It also shows
what sleeping saved, how much was measured or modelled, and any gaps. Days are those of price.timeZone.`,
		Example: `  wattpack report
  wattpack report --month 2026-11 --html november.html
  wattpack report --from 2026-11-09 --to 2026-11-15 --csv week.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.reportEnergy(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.month, "month", "", "The `MONTH`, such as 2026-11 (default the current one)")
	flags.StringVar(&f.from, "from", "", "The first `DAY` of a range, such as 2026-11-09")
	flags.StringVar(&f.to, "to", "", "The last `DAY` of the range (default the end of the current month)")
	flags.StringVar(&f.csv, "csv", "", "Write CSV to this `FILE`, or - for standard output")
	flags.StringVar(&f.html, "html", "", "Write a page with charts to this `FILE`, or - for standard output")
	cmd.MarkFlagsMutuallyExclusive("month", "from")
	cmd.MarkFlagsMutuallyExclusive("month", "to")
	return cmd
}

func (f *reportFlags) days() (days energyreport.Range, err error) {
	if f.month != "" {
		month, err := time.Parse(ledger.MonthLayout, f.month)
		if err != nil {
			return days, usagef("--month %q is not a month such as 2026-11", f.month)
		}
		return energyreport.Month(month), nil
	}
	if f.from == "" {
		if f.to != "" {
			return days, usagef("--to needs --from")
		}
		return days, nil
	}
	days.First, err = time.Parse(ledger.DayLayout, f.from)
	if err != nil {
		return days, usagef("--from %q is not a day such as 2026-11-09", f.from)
	}
	if f.to == "" {
		return days, nil
	}
	days.Last, err = time.Parse(ledger.DayLayout, f.to)
	if err != nil {
		return days, usagef("--to %q is not a day such as 2026-11-15", f.to)
	}
	if days.Last.Before(days.First) {
		return days, usagef("--to is before --from")
	}
	return days, nil
}

func (a *app) reportEnergy(ctx context.Context, f *reportFlags) error {
	days, err := f.days()
	if err != nil {
		return err
	}
	if err := distinctFiles(f.csv, f.html); err != nil {
		return err
	}
	totals, err := a.readLedger(ctx)
	if err != nil {
		return err
	}
	r, err := energyreport.New(totals, days, a.clock.Now())
	if err != nil {
		return err
	}
	var files []outputFile
	if f.csv != "" {
		files = append(files, outputFile{f.csv, r.CSV()})
	}
	if f.html != "" {
		html, err := r.HTML()
		if err != nil {
			return err
		}
		files = append(files, outputFile{f.html, html})
	}
	if err := a.save(files...); err != nil || f.csv == stdout || f.html == stdout {
		return err
	}
	return a.print(r, func(p *page) { drawEnergyReport(p, r) })
}

func (a *app) readLedger(ctx context.Context) (*ledger.Ledger, error) {
	cluster, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	object, err := cluster.Client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, ledger.ConfigMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no ConfigMap %s, which the controller writes; 'wattpack doctor' checks the install", ledger.ConfigMapName)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger: %w", err)
	}
	return ledger.Decode(object)
}

func drawEnergyReport(p *page, r *energyreport.Report) {
	table := func(heading string, lines []energyreport.Line) {
		p.gap()
		p.table(
			text(heading, lines, func(l energyreport.Line) string { return l.Name }),
			figures("KWH", lines, energyreport.Line.Energy),
			figures("SHARE", lines, r.Share),
			figures(plain(cmp.Or(r.Currency, "COST")), lines, energyreport.Line.Money),
			figures("KG CO2E", lines, energyreport.Line.Emissions))
	}
	p.linef("%s: %s.", r.Subject(), r.Basis)
	table("NAMESPACE", append(slices.Clone(r.Namespaces), r.Total))
	table("NODE", append(slices.Clone(r.Nodes), r.Total))
	table("MODELLED", []energyreport.Line{r.Saved})
	gaps := r.GapTexts()
	if len(gaps) > 0 {
		p.gap()
	}
	if earlier := len(gaps) - shownGaps; earlier > 0 {
		p.linef("Earlier gaps, which -o json lists: %d", earlier)
		gaps = gaps[earlier:]
	}
	for _, gap := range gaps {
		p.hang("Gap: ", gap)
	}
	p.notes(r.Notes)
}
