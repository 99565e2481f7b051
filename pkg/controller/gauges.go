package controller

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

var (
	wattsDesc = prometheus.NewDesc("wattpack_node_watts",
		"A node's draw. It is modelled where source is curve or guess, and otherwise read from that source.", []string{"node", "source"}, nil)
	loadDesc = prometheus.NewDesc("wattpack_node_cpu_load",
		"The share of a node's CPU in use: measured, or else estimated from requests.", []string{"node"}, nil)
)

// nodeGauges is a prometheus.Collector whose series are replaced together, so that those of
// a deleted node or a former source do not linger.
type nodeGauges struct {
	mu     sync.Mutex
	series []prometheus.Metric
}

func (g *nodeGauges) set(snapshot *telemetry.Snapshot, nodes []*v1.Node, pods []*v1.Pod) {
	requested := map[string]float64{}
	for _, pod := range pods {
		requested[pod.Spec.NodeName] += telemetry.RequestsOf(pod).CPU
	}
	var series []prometheus.Metric
	add := func(desc *prometheus.Desc, value apis.Maybe, labels ...string) {
		if value.Known {
			series = append(series, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value.Value, labels...))
		}
	}
	for _, node := range nodes {
		sample := snapshot.Node(node.Name)
		load := sample.CPU
		// The requests of a node that is not Ready say nothing of what it does.
		if !load.Known && apis.IsReady(node) {
			share := requested[node.Name] / node.Status.Allocatable.Cpu().AsApproximateFloat64()
			load = apis.Known(energy.Clamp(snapshot.CPURatio*share, 0, 1))
		}
		watts, source := draw(node, sample, load)
		add(loadDesc, load, node.Name)
		add(wattsDesc, watts, node.Name, source)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.series = series
}

func draw(node *v1.Node, sample *telemetry.Sample, load apis.Maybe) (watts apis.Maybe, source string) {
	if sample.Watts.Known || !load.Known {
		return sample.Watts, string(sample.Origins[telemetry.Watts].Source)
	}
	machine := energy.ForNode(node)
	watts = apis.Known(float64(machine.Curve.At(load.Value)))
	if machine.Source == energy.Guessed {
		return watts, string(energy.Guessed)
	}
	return watts, "curve"
}

// Describe implements prometheus.Collector.
func (*nodeGauges) Describe(out chan<- *prometheus.Desc) {
	out <- wattsDesc
	out <- loadDesc
}

// Collect implements prometheus.Collector.
func (g *nodeGauges) Collect(out chan<- prometheus.Metric) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, metric := range g.series {
		out <- metric
	}
}
