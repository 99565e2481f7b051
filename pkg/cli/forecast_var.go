package cli

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"
)

// The limits of --max-lag and --steps.
const (
	mostLags  = 50
	mostSteps = 10_000
)

type varOutput struct {
	Lag      int         `json:"lag"`
	Columns  []string    `json:"columns"`
	Forecast [][]float64 `json:"forecast"`
	// Variance is that of each forecast's error.
	Variance [][]float64 `json:"variance"`
	// Units has each column's base unit, such as B or s, or "".
	Units []string `json:"units"`
	Notes []string `json:"notes,omitempty"`
}

func (a *app) forecastVARCommand() *cobra.Command {
	var path string
	var maxLag, steps int
	cmd := &cobra.Command{
		Use:   "var --series FILE",
		Short: "Fit a vector autoregression to a CSV file, and forecast it",
		Long: `Fits a VAR with a constant to the file's numeric columns, and chooses its order by AIC. A column of
times, as Grafana exports, puts the rows in order. Without one the oldest row must come first.`,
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

func (o *varOutput) draw(p *page) {
	p.linef("A VAR of order %d. Each forecast is given with its standard error.", o.Lag)
	p.gap()
	steps := make([]int, len(o.Forecast))
	for i := range steps {
		steps[i] = i
	}
	var columns []column
	for j, name := range o.Columns {
		if o.Units[j] != "" {
			name += " (" + o.Units[j] + ")"
		}
		columns = append(columns, figures(plain(name), steps, func(i int) string { return fmt.Sprintf("%.6g ± %.2g", o.Forecast[i][j], math.Sqrt(o.Variance[i][j])) }))
	}
	p.wideTable(text("STEP", steps, func(i int) string { return fmt.Sprint(i + 1) }), columns...)
	p.notes(o.Notes)
}
