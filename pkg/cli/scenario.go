package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

const (
	// kubeletMaxPods is the kubelet's default, for a node that states no limit.
	kubeletMaxPods = 110
	// exampleSeed is fixed, so that --seed means for the example what it means for files.
	exampleSeed = 1
	// defaultExample runs when neither files nor an example are named.
	defaultExample = "office"
)

// examples are the scenarios that --example can name.
var examples = map[string]struct {
	generate func(seed uint64) simulate.Scenario
	source   string
}{
	defaultExample: {simulate.Example, "the built-in example"},
	"lab":          {simulate.LabExample, "the built-in example lab"},
}

// scenarioFlags name what a simulation runs on.
type scenarioFlags struct {
	configFlags
	exampleName  string
	nodes, trace string
	grid         string
	seed         uint64
	power        bool
}

// add adds --example, --nodes, --trace, --grid, --config, --wattpack-config, --power and --seed.
func (f *scenarioFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.exampleName, "example", "", "Generate the example of this `NAME` in place of files: office (the default), three busy days on 12 servers; or lab, four weeks of Jobs and long-running pods on 9")
	flags.StringVar(&f.nodes, "nodes", "", "Take the nodes from this `FILE`, as kubectl get nodes -o yaml writes it; - for standard input")
	flags.StringVar(&f.trace, "trace", "", "Take the pods from this CSV `FILE`: name, arrival_s, duration_s, cpu, memory")
	flags.StringVar(&f.grid, "grid", "", "Take the carbon intensity over time from this CSV `FILE`: time_s, intensity, forecast; pods with defer_s are held by it")
	flags.StringVar(&f.scheduler, "config", "", "Use this scheduler.yaml `FILE` in place of the shipped one")
	flags.StringVar(&f.wattpack, "wattpack-config", "", "Use this wattpack.yaml `FILE` in place of the shipped one")
	flags.BoolVar(&f.power, "power", false, "Drain, sleep and wake the nodes labelled "+apis.MaySleepKey+", as power.mode Active would")
	flags.Uint64Var(&f.seed, "seed", 1, "Break ties with this `NUMBER`; the same seed gives the same result")
}

// options returns how to simulate a profile.
func (f *scenarioFlags) options(s *scenario, profile string) simulate.Options {
	options := simulate.Options{Config: s.config, Profile: profile, Seed: f.seed}
	if f.power {
		options.Power = &s.settings.Power
	}
	return options
}

// example reports whether the generated example stands in for files.
func (f *scenarioFlags) example() bool { return f.nodes == "" && f.trace == "" }

// check refuses flags that cannot go together, and outputs that are inputs or cannot be written.
func (f *scenarioFlags) check(outputs ...string) error {
	switch {
	case f.exampleName != "" && !f.example():
		return usagef("give either --example, or --nodes and --trace")
	case f.exampleName != "" && examples[f.exampleName].generate == nil:
		return usagef("there is no example %.40q; choose %s", f.exampleName, strings.Join(slices.Sorted(maps.Keys(examples)), " or "))
	case (f.nodes == "") != (f.trace == ""):
		return usagef("give both --nodes and --trace, or neither for the built-in example")
	case f.trace == objects.Stdin:
		return usagef("--trace needs a file's name")
	case f.grid == objects.Stdin:
		return usagef("--grid needs a file's name")
	}
	inputs := []string{f.nodes, f.trace, f.grid, f.scheduler, f.wattpack}
	if err := stdinOnce(inputs...); err != nil {
		return err
	}
	inputs = slices.DeleteFunc(inputs, func(path string) bool { return path == objects.Stdin })
	if err := distinctFiles(append(inputs, outputs...)...); err != nil {
		return err
	}
	return writable(outputs...)
}

// A scenario is all that a simulation needs, loaded.
type scenario struct {
	simulate.Scenario
	files    live.Files
	config   *profiles.Config
	settings *apis.Configuration
	// source says where the nodes and pods are from.
	source string
	// notes tell the user what was assumed or ignored.
	notes []string
}

// loadScenario reads the files that the flags name, and contacts no cluster.
func (a *app) loadScenario(ctx context.Context, f *scenarioFlags) (_ *scenario, err error) {
	s := &scenario{}
	s.files, err = a.files(ctx, &f.configFlags, nil)
	if err != nil {
		return nil, err
	}
	s.settings, err = f.settings(s.files)
	if err != nil {
		return nil, err
	}
	// A simulation competes with no scheduler, so any profile's name will do.
	s.config, err = s.files.Profiles(ctx, profiles.Options{AllowDefaultScheduler: true})
	if err != nil {
		return nil, err
	}
	if f.example() {
		example := examples[cmp.Or(f.exampleName, defaultExample)]
		s.Scenario = example.generate(exampleSeed)
		s.source = example.source
		return s, s.takeGrid(f.grid)
	}
	s.source = objects.NameOf(f.nodes) + " and " + f.trace
	file, err := objects.Read(f.nodes, a.In)
	if err != nil {
		return nil, err
	}
	if err := s.takeNodes(file); err != nil {
		return nil, err
	}
	if f.power && !slices.ContainsFunc(s.Nodes, func(node *v1.Node) bool { return node.Labels[apis.MaySleepKey] == "true" }) {
		s.notes = append(s.notes, fmt.Sprintf("No node in %s is labelled %s=true, so --power puts none to sleep. Add the label to those that may.", file.Name, apis.MaySleepKey))
	}
	var notes []string
	s.Pods, notes, err = trace.ReadWithNotes(f.trace)
	if err != nil {
		return nil, err
	}
	s.notes = append(s.notes, notes...)
	return s, s.takeGrid(f.grid)
}

// takeGrid reads the grid, if a file is named.
func (s *scenario) takeGrid(path string) (err error) {
	if path == "" {
		if slices.ContainsFunc(s.Pods, func(p trace.Pod) bool { return p.Defer > 0 }) {
			s.notes = append(s.notes, "Some pods have a defer_s, but without --grid none is held.")
		}
		return nil
	}
	var notes []string
	s.Grid, notes, err = trace.ReadGrid(path)
	s.notes = append(s.notes, notes...)
	return err
}

// takeNodes orders a file's nodes by name, and completes those that were written by hand.
func (s *scenario) takeNodes(file *objects.Set) (err error) {
	s.notes = slices.Clone(file.Warnings) // before Nodes warns of what is settled below
	s.Nodes, err = file.Nodes()
	if err != nil {
		return err
	}
	slices.SortFunc(s.Nodes, func(a, b *v1.Node) int { return strings.Compare(a.Name, b.Name) })
	var unlimited []string
	for _, node := range s.Nodes {
		has := node.Status.Allocatable
		if has.Cpu().Sign() <= 0 || has.Memory().Sign() <= 0 {
			return fmt.Errorf("%s: node %s has no CPU or no memory; set cpu and memory in status.allocatable", file.Name, node.Name)
		}
		if _, stated := has[v1.ResourcePods]; !stated {
			has[v1.ResourcePods] = *resource.NewQuantity(kubeletMaxPods, resource.DecimalSI)
			unlimited = append(unlimited, node.Name)
		}
		if _, problems := apis.ReadNode(node); len(problems) > 0 {
			s.notes = append(s.notes, fmt.Sprintf("Node %s: %s.", node.Name, problems))
		}
	}
	if len(unlimited) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("No status.allocatable.pods on %s, so the kubelet's default of %d applies.", live.Some(unlimited), kubeletMaxPods))
	}
	return nil
}
