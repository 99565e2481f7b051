package main

import "context"

// samplings are the ways of choosing which nodes to score.
var samplings = []struct {
	label, profile string
	percentage     int32
}{
	{"Every node", wattpack, 100},
	{"The shortlist", wattpack, 0},
	{"Upstream's sample", sampled, 0},
}

// runSampling shows what scoring only some of the nodes costs in watts.
func runSampling(ctx context.Context, o options) ([]*table, error) {
	o.workloads = []string{barePods}
	o.cpuProfiles = ""
	t := newTable("sampling", "Nodes", "Cluster", "Scored", "kW added", "Nodes used")
	for _, nodes := range o.nodes {
		for _, b := range bursts(o, nodes) {
			b.Pods = min(b.Pods, fewestPods) // scoring every node of a large cluster is slow
			for _, s := range samplings {
				b.Profile = s.profile
				b.Percentage = s.percentage
				got, err := job{Burst: &b}.spawn(ctx)
				if err != nil {
					return nil, err
				}
				t.add(cell("%d", nodes), b.Cluster, s.label, cell("%.2f", got.Packing.Watts/1000), cell("%d", got.Packing.Nodes))
			}
		}
	}
	return []*table{t}, nil
}
