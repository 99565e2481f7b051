package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	machine "github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/internal/power/trial"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power/driver"
	"github.com/wattpack/wattpack/pkg/power/wake"
)

type powerTestFlags struct {
	configFlags
	secrets string
	cycle   bool
	yes     bool
	timeout time.Duration
}

type powerTestResult struct {
	Node   string          `json:"node"`
	Checks []trial.Finding `json:"checks"`
	// BootSeconds is on record after a cycle. CycleError says why there was none, or why it failed.
	BootSeconds float64 `json:"bootSeconds,omitempty"`
	CycleError  string  `json:"cycleError,omitempty"`
}

func (a *app) powerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "power",
		Short:   "Try out how nodes are switched off and on",
		Example: "  wattpack power test rack-3",
		// Cobra checks the arguments only of a command that runs.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.powerTestCommand())
	return cmd
}

func (a *app) powerTestCommand() *cobra.Command {
	var f powerTestFlags
	cmd := &cobra.Command{
		Use:   "test NODE",
		Short: "Check a node's drivers, and optionally take it through a sleep and a wake",
		Long: `Checks the credentials, the machine's identity and its power state, as far as the node's drivers allow.
The calls come from this machine, and switch nothing.

With --cycle it then asks, and has the controller shut the node down, wake it and record its boot time.
The node must be empty, and power.mode Active. If you interrupt, the node stays on or is still woken.`,
		Example: `  wattpack power test rack-3
  wattpack power test rack-3 --wattpack-config wattpack.yaml --secrets-dir ./keys
  wattpack power test rack-3 --cycle`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.fromCluster(a.nodesWithDrivers),
		RunE: func(cmd *cobra.Command, args []string) error {
			usesLocalFiles := f.wattpack != "" || f.secrets != ""
			if f.cycle && usesLocalFiles {
				return usagef("a cycle uses the installed drivers and keys, so leave out --wattpack-config and --secrets-dir")
			}
			if f.timeout <= 0 {
				return usagef("--timeout must be above zero")
			}
			return a.powerTest(cmd.Context(), &f, args[0])
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.cycle, "cycle", false, "Also take the node through one sleep and wake")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask before the cycle")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Minute, "The `DURATION` for which a cycle is followed")
	flags.StringVar(&f.secrets, "secrets-dir", "", "Read the drivers' keys from the files of this `DIRECTORY`, not from the cluster's Secret")
	f.addWattpack(flags)
	return cmd
}

func (a *app) nodesWithDrivers(ctx context.Context, cluster *live.Cluster) (names []string, err error) {
	settings, err := a.settings(ctx, &configFlags{}, cluster)
	if err != nil {
		return nil, err
	}
	for _, entry := range settings.Power.Nodes {
		names = append(names, entry.Name)
	}
	return names, nil
}

func (a *app) powerTest(ctx context.Context, f *powerTestFlags, name string) error {
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	settings, err := a.settings(ctx, &f.configFlags, cluster)
	if err != nil {
		return err
	}
	node, err := cluster.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	entry := settings.Power.DriversOf(name)
	if entry == nil {
		return fmt.Errorf("%s has no drivers; add it to power.nodes in %s", name, apis.WattpackFile)
	}
	secrets := wake.SecretsOf(ctx, cluster.Client)
	if f.secrets != "" {
		secrets = driver.SecretsIn(f.secrets)
	}
	report := cluster.PowerReport(ctx)

	r := &powerTestResult{Node: name, Checks: trial.Check(ctx, node, entry, machine.Secrets(secrets), report)}
	if f.cycle {
		bootTime, err := a.cycle(ctx, f, r, &trial.Cycle{Client: cluster.Client, Node: name, Config: &settings.Power, Report: report})
		if err != nil {
			r.CycleError = err.Error()
		}
		r.BootSeconds = bootTime.Seconds()
	}
	err = a.print(r, func(p *page) { r.draw(p, node.Annotations[apis.BootTimeKey]) })
	if r.checkFailed() || r.CycleError != "" {
		return errReported
	}
	return err
}

func (a *app) cycle(ctx context.Context, f *powerTestFlags, r *powerTestResult, cycle *trial.Cycle) (time.Duration, error) {
	if r.checkFailed() {
		return 0, errors.New("a check failed, so nothing was switched")
	}
	if err := cycle.Possible(ctx); err != nil {
		return 0, fmt.Errorf("nothing was switched, as %w", err)
	}
	if !f.yes {
		var p page
		r.drawChecks(&p)
		fmt.Fprintf(a.ErrOut, "%s\nIf the wake fails, someone must press its power button. Shut %s down and wake it? [y/N] ", p.String(), r.Node)
		answer, err := readAnswer(ctx, bufio.NewReader(a.In))
		if err != nil || !isYes(answer) {
			return 0, errors.New("nothing was switched; answer y, or give --yes")
		}
	}
	began := a.clock.Now()
	cycle.Entered = func(state apis.PowerState) {
		if a.format == formatTable {
			fmt.Fprintf(a.ErrOut, "%6s  %s\n", a.clock.Since(began).Round(time.Second), state)
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("the cycle did not end within %s", f.timeout))
	defer cancel()
	return cycle.Run(ctx)
}

func (r *powerTestResult) checkFailed() bool {
	return slices.ContainsFunc(r.Checks, func(f trial.Finding) bool { return f.Result == trial.Failed })
}

func (r *powerTestResult) drawChecks(p *page) {
	for _, f := range r.Checks {
		p.hang(fmt.Sprintf("%-9s %-9s %-10s ", f.Driver, f.Check, f.Result), f.Detail)
	}
}

func (r *powerTestResult) draw(p *page, annotatedBootTime string) {
	r.drawChecks(p)
	p.gap()
	switch {
	case r.CycleError != "":
		p.linef("%s: %s.", r.Node, r.CycleError)
	case r.BootSeconds == 0:
		p.linef("Nothing was switched.")
	default:
		p.linef("%s slept and woke. Its boot time is on record as %s.", r.Node, apis.Seconds(r.BootSeconds))
		if annotatedBootTime != "" {
			p.linef("Plans use its annotation %s=%s until you remove that.", apis.BootTimeKey, annotatedBootTime)
		}
	}
}
