package telemetry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// gridVariants read the carbon exporter.
var gridVariants = []variant{
	{GridExporter, latestIntensity("grid_intensity_carbon_average"), ""},
	{GridExporter, `(` + latestIntensity("grid_intensity_carbon_marginal") + `) * 0.4536`, ""}, // from lb/MWh
}

// latestIntensity returns the query for a metric's newest value. It prefers Electricity Maps'
// estimate for the present to its measurement, which is hours old. It also looks two hours back: a
// sample may bear the start of the hour that it is valid for, so that an instant query misses it.
func latestIntensity(metric string) string {
	pick := func(format string) string {
		estimate := fmt.Sprintf(format, metric+`{is_estimated="true"}`)
		return fmt.Sprintf(`(max by (node, region, location) (%s) or max by (node, region, location) (%s))`, estimate, fmt.Sprintf(format, metric))
	}
	return pick("%s") + ` or on (region, location) ` + pick("last_over_time(%s[2h])")
}

// matchGrid returns the nodes that a carbon series may apply to. The exporter's series, which have
// a location, tell by node and instance only where it runs. In any other, node names the one node.
func (x *index) matchGrid(series model.Metric) (nodes []*v1.Node) {
	host := x.byKey[hostKey(string(series["node"]))]
	if namesOneNode(series) {
		if host == nil {
			return nil
		}
		return []*v1.Node{host}
	}
	region := series["region"]
	regionExists := slices.ContainsFunc(x.nodes, func(node *v1.Node) bool { return isIn(node, region) })
	for _, node := range x.nodes {
		if isIn(node, series["location"]) || isIn(node, region) {
			nodes = append(nodes, node)
			continue
		}
		// Any other node takes the series only by default, so not if it has an intensity of its own.
		if _, annotated := node.Annotations[apis.GridIntensityKey]; annotated {
			continue
		}
		regionless := node.Labels[v1.LabelTopologyRegion] == ""
		switch {
		case region == "", regionless && !regionExists, regionless && node == host:
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func namesOneNode(series model.Metric) bool { return series["node"] != "" && series["location"] == "" }

func isIn(node *v1.Node, place model.LabelValue) bool {
	return place != "" && strings.EqualFold(node.Labels[v1.LabelTopologyRegion], string(place))
}

// matchRank ranks the series that apply to a node by how exactly they name it. The lowest is best.
func matchRank(node *v1.Node, series model.Metric) int {
	switch {
	case namesOneNode(series):
		return 0
	case isIn(node, series["location"]):
		return 1
	case isIn(node, series["region"]):
		return 2
	}
	return 3
}

// exporterRank breaks ties in favour of a node's own exporter, and against another node's. The lowest is best.
func (x *index) exporterRank(node *v1.Node, series model.Metric) int {
	host := string(series["node"])
	switch {
	case x.byKey[hostKey(host)] == node:
		return 0
	case host == "":
		return 1
	}
	return 2
}

// chooseGrid gives each node its closest series. A node that is as close to several locations gets
// none, since at most one is its grid; those series are returned for doctor to show.
func (x *index) chooseGrid(candidates map[string][]reading) (chosen map[string]reading, ambiguous []string) {
	chosen = map[string]reading{}
	for name, readings := range candidates {
		node := x.byKey[name]
		byFit := func(a, b reading) int {
			return cmp.Or(
				cmp.Compare(matchRank(node, a.series), matchRank(node, b.series)),
				cmp.Compare(a.variant, b.variant),
				cmp.Compare(x.exporterRank(node, a.series), x.exporterRank(node, b.series)))
		}
		best := slices.MinFunc(readings, func(a, b reading) int { return cmp.Or(byFit(a, b), cmp.Compare(b.value, a.value)) })
		chosen[name] = best
		for _, other := range readings {
			if byFit(best, other) == 0 && other.series["location"] != best.series["location"] {
				delete(chosen, name)
				ambiguous = append(ambiguous, ownLabels(best.series), ownLabels(other.series))
			}
		}
	}
	return chosen, ambiguous
}
