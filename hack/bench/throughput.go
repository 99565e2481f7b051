package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"slices"
)

// sides are the profiles compared. The first is what the others are compared with.
var sides = []string{stock, stockUnspread, wattpack}

func printThroughput(ctx context.Context, w io.Writer, o options) error {
	for _, nodes := range o.nodes {
		pods := nodes * o.podsPerNode
		t := newTable(fmt.Sprintf("Throughput: %d nodes, %d pods, percentageOfNodesToScore %d, medians of %d", nodes, pods, o.percentage, o.runs),
			"Workload\tProfile\tPods/s\tRange\tvs stock\tPods/CPU-s\tvs stock\tPeak MB\tvs stock")
		for _, workload := range o.workloads {
			log.Printf("Timing %s on %d nodes...", workload, nodes)
			runs, err := interleave(ctx, o.runs, burst{Workload: workload, Nodes: nodes, Pods: pods, Percentage: o.percentage, CPUProfiles: o.cpuProfiles})
			if err != nil {
				return err
			}
			for _, side := range sides {
				compared := func(figure func(outcome) float64) string {
					m := median(sorted(runs[side], figure))
					return fmt.Sprintf("%.0f\t%.2f", m, m/median(sorted(runs[stock], figure)))
				}
				rates := sorted(runs[side], outcome.perSecond)
				t.add("%s\t%s\t%.0f\t%.0f-%.0f\t%.2f\t%s\t%s", workload, side, median(rates), rates[0], rates[len(rates)-1],
					median(rates)/median(sorted(runs[stock], outcome.perSecond)), compared(outcome.perCPUSecond), compared(outcome.peak))
			}
		}
		if err := t.print(w); err != nil {
			return err
		}
	}
	return nil
}

// interleave lets the sides take turns, so that a change in the machine's load hits them all.
func interleave(ctx context.Context, rounds int, b burst) (map[string][]outcome, error) {
	runs := map[string][]outcome{}
	for round := range rounds {
		for turn := range sides {
			b.Profile = sides[(round+turn)%len(sides)]
			got, err := job{Burst: &b}.spawn(ctx)
			if err != nil {
				return nil, err
			}
			runs[b.Profile] = append(runs[b.Profile], got)
		}
	}
	return runs, nil
}

// sampledPods caps a sampling run, since scoring every node of a large cluster is slow.
const sampledPods = 1000

func printSampling(ctx context.Context, w io.Writer, o options) error {
	t := newTable("Scoring a sample or every node: wattpack, bare pods, one run each",
		"Nodes\tPods\tPercentage\tPods/s\tPods/CPU-s\tNodes used\tTheir CPU requested\tTheir kW (modelled)")
	for _, nodes := range o.nodes {
		for _, percentage := range slices.Compact([]int32{o.percentage, 100}) {
			b := burst{Profile: wattpack, Workload: barePods, Nodes: nodes, Pods: min(nodes*o.podsPerNode, sampledPods), Percentage: percentage}
			got, err := job{Burst: &b}.spawn(ctx)
			if err != nil {
				return err
			}
			t.add("%d\t%d\t%d\t%.0f\t%.0f\t%d\t%.0f%%\t%.2f", nodes, b.Pods, percentage, got.perSecond(), got.perCPUSecond(),
				got.Packing.Nodes, 100*got.Packing.CPUShare, got.Packing.Watts/1000)
		}
	}
	return t.print(w)
}

func (o outcome) perSecond() float64    { return float64(o.Pods) / o.Seconds }
func (o outcome) perCPUSecond() float64 { return float64(o.Pods) / o.CPUSeconds }
func (o outcome) peak() float64         { return o.PeakMB }

func sorted(runs []outcome, figure func(outcome) float64) []float64 {
	values := make([]float64, len(runs))
	for i, o := range runs {
		values[i] = figure(o)
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }
