package cli

import "github.com/spf13/cobra"

func (a *app) forecastCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forecast",
		Short: "Try the autoscaler's forecasts on your own series",
		Long:  `Fit a vector autoregression to any series, or replay a load against the ForecastScaler's policies and the HPA.`,
		Example: `  wattpack forecast var --series metrics.csv --steps 5
  wattpack forecast backtest --load requests.csv --report backtest.html`,
		// Cobra checks the arguments only of a command that runs.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.forecastVARCommand(), a.forecastBacktestCommand())
	return cmd
}
