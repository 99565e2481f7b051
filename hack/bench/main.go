// Command bench runs the benchmarks, and writes their tables into docs/benchmarks.md and README.md.
// Its arguments, if any, are scenario folders with nodes.json and trace.csv, whose tables it only prints.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

type options struct {
	parts []string
	// pages are the files that the tables are written into. With none, they are only printed.
	pages []string
	// folders are the user's own scenarios.
	folders []string

	workloads, clusters, profiles []string
	nodes                         []int
	podsPerNode, runs             int
	percentage                    int32
	events, cpuProfiles           string
}

// reshapingFlags make a run's figures differ from those that the pages describe. So does a profiler, by its cost.
var reshapingFlags = []string{"workloads", "clusters", "profiles", "nodes", "pods-per-node", "runs", "percentage", "cpu-profiles"}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(klog.NewContext(context.Background(), klog.Logger{}), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(ctx context.Context) error {
	if encoded := os.Getenv(jobVariable); encoded != "" {
		return serve(ctx, encoded)
	}
	o, err := parseFlags(os.Args[1:])
	if err != nil {
		return err
	}
	return runParts(ctx, os.Stdout, parts, o)
}

func parseFlags(args []string) (options, error) {
	var o options
	config, err := shipped()
	if err != nil {
		return o, err
	}
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	flags := pflag.NewFlagSet("bench", pflag.ExitOnError)
	flags.StringSliceVar(&o.parts, "parts", names, "the parts to run")
	flags.StringSliceVar(&o.pages, "pages", publishedPages, "write the tables into these files, whatever the sizes; --pages= only prints")
	flags.StringSliceVar(&o.workloads, "workloads", workloads, "the kinds of pod for throughput and small")
	flags.StringSliceVar(&o.clusters, "clusters", clusters, "how full the cluster is for throughput and sampling")
	flags.StringSliceVar(&o.profiles, "profiles", []string{stockUnspread, wattpack}, "the sides for throughput; the first is the baseline")
	flags.IntSliceVar(&o.nodes, "nodes", []int{5000}, "the cluster sizes for throughput and sampling")
	flags.IntVar(&o.podsPerNode, "pods-per-node", 1, "pods to place for each node")
	flags.IntVar(&o.runs, "runs", 3, "runs of each row of throughput, small and planner")
	flags.Int32Var(&o.percentage, "percentage", *config.PercentageOfNodesToScore, "percentageOfNodesToScore on every side (default as shipped)")
	flags.StringVar(&o.events, "events", "", "write the event logs of energy, gpus, holding and backlog into this folder")
	flags.StringVar(&o.cpuProfiles, "cpu-profiles", "", "write each throughput row's CPU profile into this folder")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	o.folders = flags.Args()
	reshaped := len(o.folders) > 0 || slices.ContainsFunc(reshapingFlags, flags.Changed)
	if reshaped && !flags.Changed("pages") {
		o.pages = nil
	}
	if slices.Min(append([]int{o.runs, o.podsPerNode}, o.nodes...)) < 1 || o.podsPerNode > maxPodsPerNode || o.percentage < 0 || o.percentage > 100 {
		err = fmt.Errorf("--nodes and --runs must be at least 1, --pods-per-node from 1 to %d, and --percentage from 0 to 100", maxPodsPerNode)
	}
	return o, errors.Join(err, among("--parts", o.parts, names), among("--workloads", o.workloads, workloads),
		among("--clusters", o.clusters, clusters), among("--profiles", o.profiles, sides))
}

func among(flag string, given, known []string) error {
	if len(given) == 0 {
		return fmt.Errorf("%s is empty; choose from %s", flag, strings.Join(known, ", "))
	}
	for _, name := range given {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has %q; choose from %s", flag, name, strings.Join(known, ", "))
		}
	}
	return nil
}

func shipped() (*profiles.Config, error) {
	return profiles.Load(manifests.SchedulerConfig, profiles.Options{})
}
