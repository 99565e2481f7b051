package main

import (
	"context"
	"log"
	"slices"
)

// sides are the profiles that can be compared.
var sides = []string{stockUnspread, wattpack, sampled, stock}

// fewestPods gives a small cluster a run long enough to time, if it has the room.
const fewestPods = 1000

// bursts returns one for each cluster and workload, at a size.
func bursts(o options, nodes int) (all []burst) {
	pods := max(nodes*o.podsPerNode, min(nodes*maxPodsPerNode, fewestPods))
	for _, cluster := range o.clusters {
		for _, workload := range o.workloads {
			all = append(all, burst{Workload: workload, Cluster: cluster, Nodes: nodes, Pods: pods, Percentage: o.percentage, CPUProfiles: o.cpuProfiles})
		}
	}
	return all
}

// runThroughput compares each side's speed and memory with the first side's.
func runThroughput(ctx context.Context, o options) ([]*table, error) {
	t := newTable("throughput", "Nodes", "Cluster", "Workload", "Profile", "Pods/s (range)", "Ratio", "Per CPU-second", "Peak memory")
	for _, nodes := range o.nodes {
		for _, b := range bursts(o, nodes) {
			runs, err := interleave(ctx, o, b)
			if err != nil {
				return nil, err
			}
			base := runs[o.profiles[0]]
			for _, side := range o.profiles {
				own := runs[side]
				rates := sorted(own, outcome.perSecond)
				t.add(cell("%d", nodes), b.Cluster, code(b.Workload), code(side),
					cell("%.0f (%.0f–%.0f)", median(rates), slices.Min(rates), slices.Max(rates)),
					ratio(own, base, outcome.perSecond), ratio(own, base, outcome.perCPUSecond), ratio(own, base, outcome.peak))
			}
		}
	}
	return []*table{t}, nil
}

// runSmall compares Wattpack's speed in small, empty clusters with upstream's, and with its own without the shortlist.
func runSmall(ctx context.Context, o options) ([]*table, error) {
	rivals := []string{stockUnspread, sampled}
	o.profiles = append([]string{wattpack}, rivals...)
	o.clusters = []string{emptyCluster}
	t := newTable("small", "Nodes", "Against")
	for _, workload := range o.workloads {
		t.header = append(t.header, code(workload))
	}
	for _, nodes := range []int{50, 500} {
		ratios := map[string][]string{}
		for _, b := range bursts(o, nodes) {
			runs, err := interleave(ctx, o, b)
			if err != nil {
				return nil, err
			}
			for _, rival := range rivals {
				ratios[rival] = append(ratios[rival], ratio(runs[wattpack], runs[rival], outcome.perSecond))
			}
		}
		for _, rival := range rivals {
			t.add(append([]string{cell("%d", nodes), code(rival)}, ratios[rival]...)...)
		}
	}
	return []*table{t}, nil
}

// ratio divides the median of a figure over some runs by its median over others.
func ratio(runs, others []outcome, figure func(outcome) float64) string {
	return cell("%.2f", median(sorted(runs, figure))/median(sorted(others, figure)))
}

// interleave lets the sides take turns, so that a change in the machine's load hits them all.
func interleave(ctx context.Context, o options, b burst) (map[string][]outcome, error) {
	log.Printf("Timing %s on %d nodes (%s)...", b.Workload, b.Nodes, b.Cluster)
	runs := map[string][]outcome{}
	for round := range o.runs {
		for turn := range o.profiles {
			b.Profile = o.profiles[(round+turn)%len(o.profiles)]
			got, err := job{Burst: &b}.spawn(ctx)
			if err != nil {
				return nil, err
			}
			runs[b.Profile] = append(runs[b.Profile], got)
		}
	}
	return runs, nil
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
