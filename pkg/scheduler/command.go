// Package scheduler is the wattpack-scheduler command: kube-scheduler with Wattpack's
// plugins, which also checks and reloads its configuration and adapts to its API server.
// Layer: scheduler.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/hold/holder"
	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/fleet"
)

const description = `wattpack-scheduler places the pods that name one of its profiles in
spec.schedulerName, so that the cluster draws the least power. It is kube-scheduler
with more plugins, and takes all of its flags.

Without --config it runs the shipped profiles. Edits of the file take effect by
themselves; a bad edit is reported and changes nothing.`

// process is one run of the scheduler, from start to the next edit of its profiles.
type process struct {
	flags *pflag.FlagSet
	// options are what upstream's flags set.
	options *options.Options
	fleet   *fleet.Fleet
	config  configFile
	// wattpackConfig is the path of wattpack.yaml, or empty.
	wattpackConfig string
	// modelPath is the path of the QPS model, or empty.
	modelPath string
	agreement agreement
	holder    *holder.Holder
	// leading says that this process holds the Lease, or needs none. It is never unset, because a
	// process that loses the Lease ends.
	leading atomic.Bool
}

// NewCommand returns the wattpack-scheduler command.
func NewCommand() *cobra.Command {
	p := &process{fleet: fleet.New(clock.RealClock{})}
	return p.command()
}

// command returns upstream's command with our flags. It runs as the supervisor, or as its child.
func (p *process) command() *cobra.Command {
	cmd := app.NewSchedulerCommand()
	cmd.Use = "wattpack-scheduler"
	cmd.Long = description + "\n\nExamples:\n  wattpack-scheduler --kubeconfig ~/.kube/config --config scheduler.yaml"
	p.bindUpstreamFlags(cmd)
	p.addFlags(cmd)

	// Upstream fixes its feature gates before it runs, and ours depend on the API server.
	cmd.PersistentPreRunE = nil
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if p.flags.Changed("version") {
			fmt.Fprintln(cmd.OutOrStdout(), cmd.Use, manifests.Version())
			return nil
		}
		dir, supervised := joinSupervisor()
		if !supervised {
			if p.onlyWritesConfig() {
				return supervise("") // a check neither uses nor replaces the last good copy
			}
			return supervise(p.config.stateDir)
		}
		p.config.stateDir = dir
		if err := p.prepare(cmd.Context()); err != nil {
			return err
		}
		return p.run(cmd.Context())
	}
	return cmd
}

// prepare turns the user's flags and file into those that upstream's scheduler runs on.
func (p *process) prepare(ctx context.Context) error {
	klog.EnableContextualLogging(true) // so that rehearsals can be silent; upstream does it later
	klog.FromContext(ctx).Info("Starting Wattpack", "version", manifests.Version())
	// A rehearsal registers upstream's metrics, after which it is too late to disable one.
	if err := errors.Join(p.options.Metrics.Validate()...); err != nil {
		return err
	}
	p.options.Metrics.Apply()
	p.config.path = p.flag("config")
	p.config.options.Override = p.overrideFromFlags
	if err := p.config.open(ctx); err != nil {
		return err
	}
	if !p.onlyWritesConfig() {
		if err := p.adaptToServer(ctx); err != nil {
			return err
		}
	}
	if err := p.options.ComponentGlobalsRegistry.Set(); err != nil {
		return err
	}
	path, err := p.config.writeCompleted()
	if err != nil {
		return err
	}
	if p.onlyWritesConfig() && p.wattpackConfig != "" {
		if err := checkWattpackConfig(p.wattpackConfig); err != nil {
			return fmt.Errorf("%s: %w", p.wattpackConfig, err)
		}
	}
	return p.flags.Set("config", path)
}

func (p *process) flag(name string) string { return p.flags.Lookup(name).Value.String() }

func (p *process) onlyWritesConfig() bool { return p.flag("write-config-to") != "" }
