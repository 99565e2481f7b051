package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/wattpack/wattpack/pkg/uninstall"
)

type uninstallFlags struct {
	dryRun, yes, force bool
	nodesOnly          bool
	save               string
	timeout            time.Duration
}

// uninstallReport is what was done or, in a dry run, what would be.
type uninstallReport struct {
	Server  string             `json:"server"`
	DryRun  bool               `json:"dryRun"`
	Changes []uninstall.Change `json:"changes"`
	uninstall.Contents
	SavedTo   string               `json:"savedTo,omitempty"`
	Workloads []uninstall.Workload `json:"workloads"`
	// PendingPods were adopted, and have no node.
	PendingPods []uninstall.Workload `json:"pendingPods"`
}

func (a *app) uninstallCommand() *cobra.Command {
	var f uninstallFlags
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove Wattpack, and all that it wrote, from the cluster",
		Long: `Saves your ConfigMaps and energy totals, removes the adoption webhook, stops Wattpack's programs, wakes every node,
and removes our taints and annotations, what 'qps record' left, Wattpack's roles and its namespace.
Your own annotations, labels and pods stay.
Workloads that still name a Wattpack profile, and adopted pods left Pending, are listed,
each with its fix. It asks first, and can be run again after any failure.

It removes a Helm release too, with what 'helm uninstall' would keep. --nodes-only is the part
that 'helm uninstall' runs first, and brings nodes back after a removal that skipped it.`,
		Example: `  wattpack uninstall --dry-run
  wattpack uninstall --yes --save my-config.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.uninstall(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "Show what would be done, and change nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask; needed without a terminal")
	flags.BoolVar(&f.force, "force", false, "Go on although a sleeping node does not come back")
	flags.BoolVar(&f.nodesOnly, "nodes-only", false, "Only remove the webhook, stop the controller, and wake and untaint every node")
	flags.StringVar(&f.save, "save", "", "The `FILE` for your ConfigMaps, or - for standard output (default wattpack-backup-TIME.yaml)")
	flags.DurationVar(&f.timeout, "timeout", 15*time.Minute, "Limit each wait to this `DURATION`: for nodes to wake, and for pods or a namespace to go")
	return cmd
}

func (a *app) uninstall(ctx context.Context, f *uninstallFlags) error {
	switch {
	case f.timeout < time.Second:
		return usagef("--timeout must be at least 1s")
	case !f.dryRun && !f.yes && !printers.IsTerminal(a.In):
		return usagef("there is no terminal to ask on, so give --yes or --dry-run")
	case f.nodesOnly && f.save != "":
		return usagef("--nodes-only deletes none of your objects, so there is nothing to --save")
	case f.save == "":
		f.save = a.clock.Now().Format("wattpack-backup-20060102-150405.yaml")
	}
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	u, err := uninstall.New(cluster, f.timeout)
	if err != nil {
		return err
	}
	u.Force = f.force
	u.NodesOnly = f.nodesOnly
	r := &uninstallReport{Server: cluster.Config.Host, DryRun: f.dryRun}
	r.Changes, err = u.Plan(ctx)
	if err != nil {
		return err
	}
	if err := r.findLosses(ctx, u); err != nil {
		return err
	}
	if len(r.Manifest) > 0 {
		r.SavedTo = f.save
	}
	if f.dryRun || len(r.Changes) == 0 {
		return a.print(r, r.draw)
	}
	if !f.yes && !a.confirm(ctx, *r) {
		return errors.New("nothing was changed")
	}
	return a.remove(ctx, u, r)
}

// findLosses notes what the user loses with the scheduler and the namespace, which --nodes-only leaves.
func (r *uninstallReport) findLosses(ctx context.Context, u *uninstall.Uninstaller) (err error) {
	if u.NodesOnly {
		return nil
	}
	r.Workloads, err = u.Workloads(ctx)
	if err != nil {
		return err
	}
	r.PendingPods, err = u.PendingPods(ctx)
	if err != nil {
		return err
	}
	r.Contents, err = u.Contents(ctx)
	return err
}

func (a *app) remove(ctx context.Context, u *uninstall.Uninstaller, r *uninstallReport) (err error) {
	if r.SavedTo != "" {
		if err := a.save(outputFile{r.SavedTo, r.Manifest}); err != nil {
			return fmt.Errorf("%w; nothing was changed, so name another file with --save", err)
		}
	}
	if r.SavedTo == stdout {
		a.Out = a.ErrOut
	}
	r.Changes, err = u.Run(ctx)
	if u.NodesOnly {
		return errors.Join(err, a.print(r, r.draw))
	}
	// The scheduler has had time to bind some, and others may have been adopted since the plan.
	pending, listErr := u.PendingPods(ctx)
	if listErr == nil {
		r.PendingPods = pending
	}
	return errors.Join(cmp.Or(err, listErr), a.print(r, r.draw))
}

func (a *app) confirm(ctx context.Context, plan uninstallReport) bool {
	var p page
	plan.DryRun = true
	plan.draw(&p)
	fmt.Fprintf(a.ErrOut, "%s\nUninstall Wattpack from %s? [y/N] ", p.String(), plain(plan.Server))
	answer, err := readAnswer(ctx, bufio.NewReader(a.In))
	return err == nil && isYes(answer)
}
