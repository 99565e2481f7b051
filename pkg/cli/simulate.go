package cli

import (
	"bytes"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/simulate"
)

type simulateFlags struct {
	scenarioFlags
	profiles       []string
	events, report string
}

func (a *app) simulateCommand() *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate [--example NAME | --nodes FILE --trace FILE]",
		Short: "Replay a workload in virtual time, and compare the energy that profiles would use",
		Long: `Replays a trace of pods through the real scheduling framework and plugins, and adds up what
the nodes would draw by their power curves. It needs no cluster.

With no files it compares default-scheduler and wattpack on a generated example.`,
		Example: `  wattpack simulate --report report.html

  # See what sleeping saves where long-running pods start on every node.
  wattpack simulate --example lab --power

  # Compare with the stock scheduler on your own nodes.
  kubectl get nodes -o yaml > nodes.yaml
  wattpack simulate --nodes nodes.yaml --trace trace.csv --profile default-scheduler --profile wattpack

  # Try other weights, and keep every decision.
  wattpack simulate --nodes nodes.yaml --trace trace.csv --config scheduler.yaml --events events.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.chooseProfiles(); err != nil {
				return err
			}
			if err := f.check(f.events, f.report); err != nil {
				return err
			}
			return a.simulate(cmd.Context(), &f)
		},
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.profiles, "profile", nil,
		"Run the profile of this `NAME` (default wattpack), or the baseline default-scheduler or most-allocated; repeat to compare")
	flags.StringVar(&f.events, "events", "", "Write one profile's events to this CSV `FILE`; - for standard output")
	flags.StringVar(&f.report, "report", "", "Write charts to this self-contained HTML `FILE`; - for standard output")
	return cmd
}

func (f *simulateFlags) chooseProfiles() error {
	switch {
	case len(f.profiles) > 1 && f.events != "":
		return usagef("--events takes one --profile; run each by itself")
	case len(f.profiles) == 0 && f.example() && f.events == "":
		f.profiles = []string{"default-scheduler", "wattpack"}
	case len(f.profiles) == 0:
		f.profiles = []string{"wattpack"}
	}
	for i, name := range f.profiles {
		if slices.Contains(f.profiles[:i], name) {
			return usagef("--profile %s is given twice", name)
		}
	}
	return nil
}

func (a *app) simulate(ctx context.Context, f *simulateFlags) error {
	s, err := a.loadScenario(ctx, &f.scenarioFlags)
	if err != nil {
		return err
	}
	var events, html bytes.Buffer
	log, record := simulate.NewEventLog(&events), func(simulate.Event) {}
	if f.events != "" {
		record = log.Add
	}
	results, err := a.runProfiles(ctx, f, s, record)
	if err != nil {
		return err
	}
	compared := results
	if f.power {
		baseline, err := a.runAsIs(ctx, f, s)
		if err != nil {
			return err
		}
		compared = append([]*simulate.Result{baseline}, results...)
		results = append(results, baseline) // scripts find the profiles by position
	}
	comparison := compareProfiles(s, compared)
	var files []outputFile
	if f.events != "" {
		if err := log.Flush(); err != nil {
			return err
		}
		files = append(files, outputFile{f.events, events.Bytes()})
	}
	if f.report != "" {
		if err := comparison.WriteHTML(&html); err != nil {
			return err
		}
		files = append(files, outputFile{f.report, html.Bytes()})
	}
	if err := a.save(files...); err != nil {
		return err
	}
	if f.events == stdout || f.report == stdout {
		a.Out = a.ErrOut
	}
	return a.printComparison(comparison, results)
}

// asIs names the result that savings under --power are reckoned from.
const asIs = "as-is"

// runAsIs replays the cluster without Wattpack: the default scheduler, and every node on.
func (a *app) runAsIs(ctx context.Context, f *simulateFlags, s *scenario) (*simulate.Result, error) {
	allOn := *f
	allOn.power = false
	allOn.profiles = []string{"default-scheduler"}
	results, err := a.runProfiles(ctx, &allOn, s, func(simulate.Event) {})
	if err != nil {
		return nil, err
	}
	results[0].Profile = asIs
	s.notes = append(s.notes, asIs+" is the default scheduler with every node on. In the other rows labelled nodes sleep.")
	return results[0], nil
}

func (a *app) runProfiles(ctx context.Context, f *simulateFlags, s *scenario, record func(simulate.Event)) (results []*simulate.Result, err error) {
	// One pod on one node finds a mistyped profile before the others have taken their time.
	for _, profile := range f.profiles[1:] {
		if _, err := simulate.Run(ctx, simulate.Scenario{Nodes: s.Nodes[:1], Pods: s.Pods[:1]}, f.options(s, profile)); err != nil {
			return nil, err
		}
	}
	for _, profile := range f.profiles {
		bar, options := a.progress("Simulating "+profile, len(s.Pods)), f.options(s, profile)
		options.OnEvent = func(e simulate.Event) {
			if record(e); e.Kind == simulate.Finish {
				bar.step()
			}
		}
		result, err := simulate.Run(ctx, s.Scenario, options)
		if bar.close(); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
