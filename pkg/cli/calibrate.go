package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/calibrate"
	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/qps/record"
)

type calibrateFlags struct {
	calibrate.Options
	config configFlags
}

func (a *app) calibrateCommand() *cobra.Command {
	var f calibrateFlags
	cmd := &cobra.Command{
		Use:   "calibrate NODE",
		Short: "Measure a node's power curve",
		Long: `Holds a quiet node at six CPU loads, reads its watts at each, and writes wattpack.io/power-curve. It takes
about five minutes. The watts come from a source that measures the whole machine, or from --watts-query.
With neither, it asks you to read a meter.`,
		Example: `  wattpack calibrate rack-3
  wattpack calibrate rack-3 --watts-query 'plug_power_watts{plug="roaming"}'
  wattpack calibrate rack-3 --ask`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.fromCluster(calibratableNodes),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.Step < 5*time.Second || f.Step > 10*time.Minute {
				return usagef("--step must be from 5s to 10m")
			}
			if cmd.Flags().Changed("watts-query") && strings.TrimSpace(f.WattsQuery) == "" {
				return usagef("--watts-query is empty")
			}
			return a.calibrate(cmd.Context(), &f, args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.WattsQuery, "watts-query", "", "A PromQL `QUERY` whose one series is this node's watts, whatever its labels")
	flags.BoolVar(&f.Typed, "ask", false, "Ask for the watts to be typed, even if a source has them")
	flags.DurationVar(&f.Step, "step", 40*time.Second, "Hold each load for at least this `DURATION`")
	flags.BoolVar(&f.NoWrite, "no-write", false, "Measure and print the curve, and leave the node's annotation alone")
	flags.StringVar(&f.Image, "image", "localhost/wattpack:"+manifests.Version(), "Wattpack's `IMAGE`, for the load generator")
	f.config.addWattpack(flags)
	f.config.addPrometheus(flags)
	cmd.MarkFlagsMutuallyExclusive("watts-query", "ask")
	return cmd
}

func (a *app) calibrate(ctx context.Context, f *calibrateFlags, name string) error {
	cluster, err := a.connect(ctx)
	if err != nil {
		return err
	}
	node, err := cluster.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	settings, err := a.settings(ctx, &f.config, cluster)
	if err != nil {
		return err
	}
	namespace, err := a.namespace(cluster)
	if err != nil {
		return err
	}
	f.Telemetry = settings.Telemetry
	input := bufio.NewReader(a.In)
	calibrator := &calibrate.Calibrator{
		Options: f.Options,
		Node:    node,
		Jobs: &nodejob.Runner{
			Client: cluster.Client, Namespace: namespace, Logs: record.LogsFrom(cluster.Client), Clock: clock.RealClock{}, Interval: 500 * time.Millisecond,
		},
		Read: func(ctx context.Context, config apis.Telemetry) (*telemetry.Sample, []string, error) {
			state := &live.State{Nodes: []*v1.Node{calibrate.WithoutCurves(node)}}
			if _, err := cluster.Measure(ctx, state, config, a.clock.Now()); err != nil {
				return nil, nil, err
			}
			return state.Telemetry.Node(name), state.Notes, nil
		},
		Ask: func(ctx context.Context, question string) (string, error) {
			fmt.Fprint(a.ErrOut, question)
			return readAnswer(ctx, input)
		},
		Say: func(line string) { fmt.Fprintln(a.ErrOut, plain(line)) },
	}
	result, err := calibrator.Run(ctx)
	if err != nil {
		return err
	}
	return a.print(result, func(p *page) {
		p.linef("%s=%s", apis.PowerCurveKey, result.Curve)
		switch {
		case !result.Written:
			p.linef("Node %s is unchanged.", name)
		case result.Previous != "":
			p.linef("Written on node %s, in place of %s.", name, result.Previous)
		default:
			p.linef("Written on node %s.", name)
		}
	})
}

func calibratableNodes(ctx context.Context, cluster *live.Cluster) (names []string, err error) {
	nodes, err := cluster.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		if apis.IsReady(&node) {
			names = append(names, node.Name)
		}
	}
	return names, nil
}
