package cli

import "github.com/spf13/cobra"

func (a *app) qpsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "qps",
		Short: "Learn how fast inference workloads run on each device",
		Long: `Record how many queries a second a workload serves on each type of device, train a model
on those samples, and ask it for predictions. The scheduler's QPSRegression plugin uses that model.`,
		Example: `  wattpack qps record -f job.yaml --workload resnet --out samples.csv
  wattpack qps train --samples samples.csv --out model.json --apply
  wattpack qps predict --model model.json --workload resnet --device jetson-nano --cpu 35 --memory 40`,
		// Cobra checks the arguments only of a command that runs.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.qpsRecordCommand(), a.qpsLoadCommand(),
		a.qpsTrainCommand(),
		a.qpsPredictCommand(),
	)
	return cmd
}
