package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power"
)

// staleReport is five of the reports that the controller writes at least once a minute.
const staleReport = 5 * time.Minute

// A powerExam is what the check of power management looks at.
type powerExam struct {
	config *apis.Power
	// report may be nil.
	report *apis.PowerReport
	record sleepers.Record
	nodes  []*v1.Node
	now    time.Time
}

// checkPower lists which nodes can sleep and why the others cannot, after anything that may strand one.
func checkPower(e powerExam) []Finding {
	e.report = cmp.Or(e.report, &apis.PowerReport{})
	findings := e.checkController()
	var details []string
	can := 0
	for _, node := range e.nodes {
		blockers := e.lastingBlockers(node)
		findings = append(findings, e.checkNode(node, blockers)...)
		if len(blockers) == 0 {
			can++
			details = append(details, node.Name+" can sleep")
		} else {
			details = append(details, node.Name+" cannot: "+blockers.First())
		}
	}
	findings = append(findings, e.checkNames()...)
	summary := okf("power.mode is %s, and %d of %s can sleep", e.config.Mode, can, live.Count(len(e.nodes), "node"))
	summary.Details = truncateDetails(details)
	if can == 0 && e.config.Mode == apis.Active {
		summary.Result = Warning
		summary.Fix = "mend one of these reasons, or wait a minute if you just have; docs/start/sleep.md is the guide"
	}
	return append(findings, summary)
}

func (e powerExam) checkController() (findings []Finding) {
	const seeLog = "see 'kubectl -n " + apis.Namespace + " logs deployment/wattpack-controller'"
	if e.report.Refusal != "" {
		findings = append(findings, failure("power.mode is Active, but the controller only observes", e.report.Refusal))
	}
	if len(e.report.Problems) > 0 {
		findings = append(findings, failure("the controller has problems that may delay a wake", seeLog, e.report.Problems...))
	}
	for _, text := range e.report.Warnings {
		what, fix, _ := strings.Cut(text, "; ")
		findings = append(findings, warning(what, fix))
	}
	if age := e.now.Sub(e.report.Updated); !e.report.Updated.IsZero() && age > staleReport {
		findings = append(findings, failure("the controller has reported no round for "+age.Round(time.Minute).String()+", so it may wake no node", seeLog))
	}
	return findings
}

// lastingBlockers returns what keeps a node from ever sleeping. The controller's answer comes first, since it
// rests on more facts.
func (e powerExam) lastingBlockers(node *v1.Node) guard.Blockers {
	reported := guard.Blockers(e.report.Blockers[node.Name]).Lasting()
	if text := e.report.Nodes[node.Name].CannotSleep; len(reported) == 0 && text != "" {
		reported = guard.Blockers{{Message: text}} // an earlier release's controller gives only this
	}
	own := guard.MayStop(guard.Facts{Node: node, Status: apis.PowerStatusOf(node), IdleWatts: power.NewNode(node).SleepSaving(), Config: e.config})
	return append(reported, own.Lasting()...)
}

func (e powerExam) checkNode(node *v1.Node, blockers guard.Blockers) (findings []Finding) {
	name := node.Name
	status := apis.PowerStatusOf(node)
	switch {
	case apis.PowerStateLost(node, e.record.Has(name)):
		findings = append(findings, failure("node "+name+" has lost its power state, and may be off", "run 'wattpack wake "+name+"'"))
	case status.State == apis.Failed:
		findings = append(findings, failure("node "+name+" failed to stop or wake, which pauses all sleeping",
			"mend the cause and run 'wattpack wake "+name+"', or switch it on by hand", status.Reason))
	case status.State == apis.Asleep && len(blockers) > 0:
		findings = append(findings, failure("node "+name+" is asleep, and may not come back", "mend the cause, or switch it on by hand", blockers.First()))
	}
	errs := e.report.Errors[name]
	if len(errs) == 0 && status.Error != "" {
		errs = []string{status.Error}
	}
	if len(errs) == 0 {
		return findings
	}
	fix := "check its entry under power.nodes, the Secret " + apis.PowerSecretName + " and its agent's log"
	if i := slices.IndexFunc(blockers, func(b apis.Blocker) bool { return b.Reason == guard.SuspectDrivers || b.Reason == guard.NoWayBack }); i >= 0 {
		fix = blockers[i].Fix
	}
	return append(findings, failure("the driver or the agent of node "+name+" has failed", fix, errs...))
}

// checkNames finds the names, in the configuration and on record, that are no Node's.
func (e powerExam) checkNames() (findings []Finding) {
	for _, name := range e.record.Deleted(e.nodes) {
		findings = append(findings, failure("the Node "+name+" was deleted while its machine slept",
			"run 'wattpack wake "+name+"' or, if it is gone for good, remove it from power.nodes"))
	}
	unknown := map[string]bool{}
	for _, d := range e.config.Nodes {
		if !e.record.Has(d.Name) && !slices.ContainsFunc(e.nodes, func(n *v1.Node) bool { return n.Name == d.Name }) {
			unknown[d.Name] = true
		}
	}
	if len(unknown) > 0 {
		names := live.Some(slices.Sorted(maps.Keys(unknown)))
		findings = append(findings, warning("power.nodes lists "+names+", which the cluster lacks", "correct the name, or remove the entry"))
	}
	return findings
}
