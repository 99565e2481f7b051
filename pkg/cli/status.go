package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
)

func (a *app) statusCommand() *cobra.Command {
	var f configFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each node's load, watts and power state",
		Long: `Shows each node's requested and measured load, its draw, and where that figure comes from.
Watts are a sensor's where Prometheus has one, and otherwise modelled from the node's power curve.
It then lists all that keeps each node awake, with what would remove it.`,
		Example: `  wattpack status
  wattpack status --prometheus-url http://localhost:9090
  wattpack status -o json | jq .watts`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.status(cmd.Context(), &f) },
	}
	f.addWattpack(cmd.Flags())
	f.addPrometheus(cmd.Flags())
	return cmd
}

func (a *app) status(ctx context.Context, f *configFlags) error {
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	files, err := a.files(ctx, f, cluster)
	if err != nil {
		return err
	}
	state, err := a.observe(ctx, f, cluster, files)
	if err != nil {
		return err
	}
	status := state.Status()
	cluster.AddPower(ctx, &status, state)
	status.AddHolds(state, a.clock.Now())
	return a.print(status, func(p *page) { drawStatus(p, status) })
}

func drawStatus(p *page, status live.Status) {
	type node = live.NodeStatus
	nodes := status.Nodes
	p.table(
		text("NODE", nodes, func(n node) string { return n.Name }),
		text("STATUS", nodes, readiness),
		figures("PODS", nodes, func(n node) string { return fmt.Sprint(n.Pods) }),
		figures("CPU\nREQUESTED", nodes, func(n node) string { return percent(n.Requested.CPU) }),
		figures("CPU\nUSED", nodes, func(n node) string { return percent(n.Measured.CPU) }),
		figures("MEMORY\nREQUESTED", nodes, func(n node) string { return percent(n.Requested.Memory) }),
		figures("MEMORY\nUSED", nodes, func(n node) string { return percent(n.Measured.Memory) }),
		text("USE FROM", nodes, func(n node) string { return cmp.Or(string(n.LoadSource), "-") }),
		figures("POWER", nodes, power),
		text("POWER FROM", nodes, powerSource))
	drawGPUs(p, nodes, func(n node) gpuRow { return gpuRow{n.Name, n.GPUs} })
	p.gap()
	total := fmt.Sprintf("%.1f W", status.Watts)
	if slices.ContainsFunc(nodes, isGuess) {
		total = "~" + total + " (~ is a guess: 'wattpack doctor' says how to improve it)"
	}
	p.linef("Total: %s, %s, %s", live.Count(len(nodes), "node"), live.Count(status.Pods, "pod"), total)
	drawPower(p, status)
	p.notes(status.Notes)
}

func readiness(n live.NodeStatus) string {
	state := "NotReady"
	if n.Ready {
		state = "Ready"
	}
	if n.Cordoned {
		state += ",cordoned"
	}
	return state
}

// isGuess reports whether a node's watts come from Kepler's estimate or from the generic curve.
func isGuess(n live.NodeStatus) bool {
	if !n.Watts.Known {
		return false
	}
	fromGenericCurve := n.WattsSource == "" && n.Curve == energy.Guessed
	return n.WattsSource == telemetry.KeplerEstimate || fromGenericCurve
}

func power(n live.NodeStatus) string {
	switch {
	case !n.Watts.Known:
		return "-"
	case isGuess(n):
		return fmt.Sprintf("~%.1f W", n.Watts.Value)
	}
	return fmt.Sprintf("%.1f W", n.Watts.Value)
}

func powerSource(n live.NodeStatus) string {
	switch {
	case !n.Watts.Known:
		return "unknown, not in the total"
	case n.State == apis.Asleep && n.WattsSource == "":
		return "modelled: standby"
	case n.WattsSource == telemetry.KeplerEstimate:
		return "modelled by Kepler"
	case n.WattsSource == telemetry.KeplerRAPL:
		return "measured: CPU and DRAM only"
	case n.WattsSource.Partial():
		return "measured: CPU only"
	case n.WattsSource != "":
		return "measured: " + string(n.WattsSource)
	case n.Curve == energy.Annotated:
		return "modelled: annotated curve"
	case n.Curve == energy.Learned:
		return "modelled: learned curve"
	}
	return "modelled: generic curve"
}
