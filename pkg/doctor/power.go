package doctor

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power"
)

// checkPower lists which nodes can sleep and why the others cannot. report may be nil.
func checkPower(config *apis.Power, report *apis.PowerReport, nodes []*v1.Node) (findings []Finding) {
	report = cmp.Or(report, &apis.PowerReport{})
	if report.Refusal != "" {
		findings = append(findings, failure("power.mode is Active, but the controller only observes", report.Refusal))
	}
	var details, unknown []string
	can := 0
	for _, node := range nodes {
		why := cmp.Or(report.Nodes[node.Name].CannotSleep, power.NewNode(node).Pin)
		if why == "" && config.DriversOf(node.Name) == nil {
			why = "it has no drivers under power.nodes"
		}
		if why == "" {
			can, details = can+1, append(details, node.Name+" can sleep")
		} else {
			details = append(details, node.Name+" cannot: "+why)
		}
		if status := apis.PowerStatusOf(node); status.State == apis.Failed {
			findings = append(findings, failure("node "+node.Name+" failed to wake, which pauses all sleeping",
				"mend the cause and run 'wattpack wake "+node.Name+"', or switch it on by hand", status.Reason))
		} else if status.State == apis.Asleep && why != "" {
			findings = append(findings, failure("node "+node.Name+" is asleep, and may not come back", "mend the cause, or switch it on by hand", why))
		}
	}
	for _, d := range config.Nodes {
		if !slices.ContainsFunc(nodes, func(n *v1.Node) bool { return n.Name == d.Name }) {
			unknown = append(unknown, d.Name)
		}
	}
	if unknown != nil {
		findings = append(findings, warning("power.nodes lists "+live.Some(unknown)+", which the cluster lacks", "correct the name, or remove the entry"))
	}
	summary := okf("power.mode is %s, and %d of %s can sleep", config.Mode, can, live.Count(len(nodes), "node"))
	if summary.Details = brief(details); can == 0 && config.Mode == apis.Active {
		summary.Result, summary.Fix = Warning, "mend a reason below; docs/power.md is the guide"
	}
	return append(findings, summary)
}
