package cli

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/autoscale"
	"github.com/wattpack/wattpack/pkg/regression"
)

const mostLags, mostSteps = 50, 10_000

type varOutput struct {
	Lag      int         `json:"lag"`
	Columns  []string    `json:"columns"`
	Forecast [][]float64 `json:"forecast"`
	// Variance is that of each forecast's error.
	Variance [][]float64 `json:"variance"`
}

func (a *app) forecastVARCommand() *cobra.Command {
	var path string
	var maxLag, steps int
	cmd := &cobra.Command{
		Use:   "var --series FILE",
		Short: "Fit a vector autoregression to a CSV file, and forecast it",
		Long: `Fits a VAR with a constant to the file's numeric columns as they are, oldest row first, and chooses its
order by AIC. Leave out any column that only counts the rows.`,
		Example: `  wattpack forecast var --series metrics.csv --max-lag 4 --steps 10 -o json`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			switch {
			case path == "":
				return usagef("give --series, the file to read")
			case maxLag < 1 || maxLag > mostLags || steps < 1 || steps > mostSteps:
				return usagef("--max-lag must be from 1 to %d, and --steps from 1 to %d", mostLags, mostSteps)
			}
			out, err := forecastFile(path, maxLag, steps)
			if err != nil {
				return err
			}
			return a.print(out, out.draw)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&path, "series", "", "The CSV `FILE` of series, a column for each")
	flags.IntVar(&maxLag, "max-lag", 8, "The highest `ORDER` to try")
	flags.IntVar(&steps, "steps", 1, "The `NUMBER` of rows to forecast")
	return cmd
}

func forecastFile(path string, maxLag, steps int) (*varOutput, error) {
	columns, rows, err := autoscale.ReadColumns(path)
	if err != nil {
		return nil, err
	}
	model, err := regression.SelectVAR(rows, maxLag)
	if errors.Is(err, regression.ErrTooFewRows) {
		return nil, fmt.Errorf("%s has %d rows, and %d columns need %d at --max-lag %d; lower it, or add rows", path, len(rows), len(columns), regression.VARRows(len(columns), maxLag), maxLag)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w; remove any such column", path, err)
	}
	out := &varOutput{model.Lag, columns, model.Forecast(rows, steps), model.Variance(steps, nil)}
	for j := range columns {
		if last := out.Forecast[steps-1][j] + out.Variance[steps-1][j]; math.IsNaN(last) || math.IsInf(last, 0) {
			return nil, fmt.Errorf("the forecast of %s grows without limit; ask for fewer --steps", columns[j])
		}
	}
	return out, nil
}

func (o *varOutput) draw(p *page) {
	p.linef("A VAR of order %d. Each forecast is given with its standard error.", o.Lag)
	p.gap()
	steps := make([]int, len(o.Forecast))
	for i := range steps {
		steps[i] = i
	}
	var columns []column
	for j, name := range o.Columns {
		columns = append(columns, figures(plain(name), steps, func(i int) string { return fmt.Sprintf("%.6g ± %.2g", o.Forecast[i][j], math.Sqrt(o.Variance[i][j])) }))
	}
	p.wideTable(text("STEP", steps, func(i int) string { return fmt.Sprint(i + 1) }), columns...)
}
