package cli

import (
	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/qps/load"
)

func (a *app) qpsLoadCommand() *cobra.Command {
	var cpuPercent float64
	var memoryBytes int64
	cmd := &cobra.Command{
		Use:    "load",
		Short:  "Keep this machine partly busy until stopped, as 'qps record' does to a node",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return load.Hold(cmd.Context(), cpuPercent, memoryBytes, a.Out)
		},
	}
	cmd.Flags().Float64Var(&cpuPercent, "cpu-percent", 0, "The `PERCENT` of each CPU to use")
	cmd.Flags().Int64Var(&memoryBytes, "memory-bytes", 0, "Memory to keep resident")
	return cmd
}
