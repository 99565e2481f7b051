package doctor

import (
	"cmp"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
)

// A Node is what Wattpack knows of one node's load and power.
type Node struct {
	Name string `json:"name"`
	// Ready is false from the start of a sleep, which Kubernetes notices only later.
	Ready bool `json:"ready"`
	// Signals has the source of each signal that has a reading.
	Signals map[string]telemetry.Source `json:"signals"`
	Curve   energy.CurveSource          `json:"curve"`
	// Learning is the controller's account of the learned curve, or of why there is none.
	Learning string `json:"learning,omitempty"`
}

func describeNode(node *v1.Node, sample *telemetry.Sample) Node {
	ready := apis.IsReady(node) && !apis.PowerStatusOf(node).State.IsDown()
	n := Node{Name: node.Name, Ready: ready, Signals: map[string]telemetry.Source{}, Curve: energy.ForNode(node).Source}
	for signal := range telemetry.Signals {
		if sample.Value(signal).Known {
			n.Signals[signal.String()] = sample.Origins[signal].Source
		}
	}
	if info, ok := apis.ReadCurveInfo(node); ok {
		n.Learning = info.String()
	}
	return n
}

// Source returns where a signal comes from, or a dash.
func (n Node) Source(signal telemetry.Signal) string {
	return cmp.Or(string(n.Signals[signal.String()]), "-")
}

// OtherSignals lists those that the node has besides load and watts.
func (n Node) OtherSignals() string {
	var names []string
	for _, signal := range []telemetry.Signal{telemetry.Temperature, telemetry.FreeDisk, telemetry.GridIntensity} {
		if n.has(signal) {
			names = append(names, signal.String())
		}
	}
	return cmp.Or(strings.Join(names, ","), "-")
}

// CurveText says which curve is in use, and how learning went.
func (n Node) CurveText() string {
	switch {
	case n.Learning == "":
		return string(n.Curve)
	case n.Curve == energy.Learned:
		return n.Learning
	}
	return fmt.Sprintf("%s (%s)", n.Curve, n.Learning)
}

func (n Node) has(signal telemetry.Signal) bool { return n.Signals[signal.String()] != "" }

func namesWhere(nodes []Node, holds func(Node) bool) (names []string) {
	for _, n := range nodes {
		if holds(n) {
			names = append(names, n.Name)
		}
	}
	return names
}

func checkLoad(nodes []Node, poll live.Poll) Finding {
	unmeasured := namesWhere(nodes, func(n Node) bool {
		measured := n.has(telemetry.CPU) && n.has(telemetry.Memory)
		return n.Ready && !measured
	})
	if len(unmeasured) == 0 {
		return okf("CPU and memory use are measured on every Ready node")
	}
	var details []string
	if poll.MetricsAPI != nil {
		details = append(details, fmt.Sprintf("%s: %v", telemetry.MetricsAPI, poll.MetricsAPI))
	}
	return warning("requests stand in for measured load on "+live.Some(unmeasured),
		"have Prometheus scrape node-exporter there, or run 'microk8s enable metrics-server'", details...)
}

func checkWatts(nodes []Node) Finding {
	unmeasured := namesWhere(nodes, func(n Node) bool {
		measured := n.has(telemetry.Watts) && n.Signals[telemetry.Watts.String()] != telemetry.KeplerEstimate
		return n.Ready && !measured
	})
	if len(unmeasured) == 0 {
		return okf("power is measured on every Ready node")
	}
	return warning("power is not measured on "+live.Some(unmeasured),
		"to have curves learned, have Prometheus scrape ipmi_exporter or Kepler, or tie a smart plug to its node under telemetry.prometheus.meters")
}

func checkCurves(nodes []Node) Finding {
	guessed := namesWhere(nodes, func(n Node) bool { return n.Curve == energy.Guessed })
	if len(guessed) == 0 {
		return okf("every node has a power curve")
	}
	return warning("a generic power curve stands in on "+live.Some(guessed),
		fmt.Sprintf("give the watts at idle, half and full load, as in 'kubectl annotate node %s %s=47,156,272'", guessed[0], apis.PowerCurveKey))
}
