package doctor

import (
	"fmt"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
)

// checkSeries shows the series that match no node. A Prometheus may well watch other machines,
// so they are a warning only while some node lacks what they could give it.
func checkSeries(nodes []Node, snapshot *telemetry.Snapshot) (findings []Finding) {
	for signal := range telemetry.Signals {
		series := snapshot.Unmatched[signal]
		if len(series) == 0 {
			continue
		}
		message := fmt.Sprintf("some series of %s match no node", signal)
		lacking := namesWhere(nodes, func(n Node) bool { return n.Ready && n.lacksSeries(signal) })
		if len(lacking) == 0 {
			findings = append(findings, Finding{Result: OK, Message: message + ", but every Ready node has its own", Details: truncateDetails(series)})
			continue
		}
		findings = append(findings, warning(message+", and may belong to "+live.Some(lacking), howToMatch(signal), series...))
	}
	return findings
}

// lacksSeries reports whether a node has no reading of a signal, or only a stand-in.
func (n Node) lacksSeries(signal telemetry.Signal) bool {
	source := n.Signals[signal.String()]
	if signal == telemetry.Watts {
		return !source.WholeMachine()
	}
	return source == "" || source == telemetry.MetricsAPI
}

func howToMatch(signal telemetry.Signal) string {
	const byLabel = "give each series a label node that holds its node's name"
	switch signal {
	case telemetry.Watts:
		return "tie a plug or management controller to its node under telemetry.prometheus.meters, or " + byLabel
	case telemetry.GridIntensity:
		return "set each node's label topology.kubernetes.io/region to its series' location or region, or " + byLabel
	}
	return byLabel
}

// checkMeters finds the entries of telemetry.prometheus.meters that measure nothing. A node
// that is not Ready may be without power, and so at 0 W.
func checkMeters(nodes []Node, meters []apis.Meter) []Finding {
	var details []string
	for _, meter := range meters {
		i := slices.IndexFunc(nodes, func(n Node) bool { return n.Name == meter.Node })
		switch {
		case i < 0:
			details = append(details, fmt.Sprintf("%s: there is no such node", meter.Node))
		case nodes[i].Ready && nodes[i].Signals[telemetry.Watts.String()] != telemetry.Meter:
			details = append(details, fmt.Sprintf("%s: no fresh reading above 0 W from %s is believed", meter.Node, meter.Selector()))
		}
	}
	if len(details) == 0 {
		return nil
	}
	return []Finding{warning("some meters measure no node", "correct telemetry.prometheus.meters, and check that Prometheus scrapes their exporter", details...)}
}

// checkLabels finds telemetry.prometheus.labels that leave no node a series.
func checkLabels(nodes []Node, labels map[string]string) []Finding {
	for _, node := range nodes {
		for _, source := range node.Signals {
			if source != "" && source != telemetry.MetricsAPI {
				return nil
			}
		}
	}
	if len(labels) == 0 {
		return nil
	}
	return []Finding{warning("no node has a series with telemetry.prometheus.labels",
		"correct them, or remove them if the server is this cluster's own Prometheus, whose queries do not see its external labels")}
}
