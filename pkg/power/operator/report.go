package operator

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/power/agentreport"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
)

// These keep the report within a ConfigMap.
const (
	maxText     = 300
	maxReported = 1400
	maxWarnings = 20
)

// A nodeError is a failure of a node's driver or agent. reason is that of its Event.
type nodeError struct{ reason, text string }

func errorsOf(facts guard.Facts, agent *agentreport.Report) (all []nodeError) {
	if why := facts.Status.Suspect; why != "" {
		all = append(all, nodeError{"DriversSuspect", "its drivers may switch some other machine: " + why})
	}
	if err := facts.Route.DriverError; err != nil {
		all = append(all, nodeError{"DriverFailed", err.Error()})
	} else if text := facts.Status.Error; text != "" {
		all = append(all, nodeError{"DriverFailed", text})
	}
	if agent != nil && !facts.Status.State.IsDown() {
		for _, text := range agent.Errors {
			all = append(all, nodeError{"AgentFailed", "its agent says: " + text})
		}
	}
	return all
}

// report publishes why each node is as it is, and what has gone wrong.
func (r *round) report(ctx context.Context, s *survey, result outcome) error {
	report := apis.PowerReport{
		Mode: r.config.Mode, Refusal: r.refusal, HonoursHolds: true,
		Nodes: map[string]apis.NodeReport{}, Blockers: map[string][]apis.Blocker{}, Errors: map[string][]string{},
	}
	for _, n := range s.Nodes[:min(len(s.Nodes), maxReported)] {
		name := n.Object.Name
		pins := s.pins[name]
		reason := cmp.Or(result.plan.Reasons[name], result.preview.Reasons[name])
		if n.State != apis.Awake {
			reason = s.status[name].Reason
		}
		if n.State == apis.Asleep && n.Unreachable {
			reason = pins.First()
		}
		report.Nodes[name] = apis.NodeReport{CannotSleep: truncate(pins.First()), Reason: truncate(reason)}

		planned := guard.Blockers(slices.Concat(result.plan.Blockers[name], result.preview.Blockers[name]))
		if all := slices.Concat(pins, planned.Passing()); len(all) > 0 {
			report.Blockers[name] = all
		}
		for _, e := range s.errors[name] {
			report.Errors[name] = append(report.Errors[name], truncate(e.text))
		}
	}
	report.Problems = r.problemTexts()
	report.Warnings = s.warnings[:min(len(s.warnings), maxWarnings)]
	r.recordEvents(s)
	r.Metrics.publish(s.Nodes)
	return r.accounts.Record(ctx, report, &s.Cluster, result.preview)
}

func truncate(text string) string {
	if runes := []rune(text); len(runes) > maxText {
		return string(runes[:maxText-1]) + "…"
	}
	return text
}

func (r *round) problemTexts() (texts []string) {
	for _, problem := range slices.Concat(r.problems, r.deletedErrors) {
		texts = append(texts, truncate(problem.Error()))
	}
	return texts
}

// reportProblems is report for a round that got no further than its problems.
func (r *round) reportProblems(ctx context.Context) error {
	r.recordEvents(&survey{})
	return r.accounts.RecordProblems(ctx, r.Clock.Now(), r.problemTexts())
}

// recordEvents records an Event for each error and problem that the last round did not have.
func (r *round) recordEvents(s *survey) {
	told := map[string]bool{}
	isNew := func(key string) bool {
		told[key] = true
		return !r.told[key]
	}
	for _, n := range s.Nodes {
		for _, e := range s.errors[n.Object.Name] {
			if isNew(n.Object.Name + ": " + e.text) {
				r.Recorder.Eventf(n.Object, nil, v1.EventTypeWarning, e.reason, "ManagePower", "%s", apis.EventNote(e.text))
			}
		}
	}
	for _, problem := range r.problemTexts() {
		if isNew(problem) {
			r.Notify(v1.EventTypeWarning, "PowerProblem", problem)
		}
	}
	for name := range r.record.deletedSince {
		if isNew(name) {
			r.Notify(v1.EventTypeWarning, "SleeperDeleted", "The Node "+name+" was deleted while its machine slept. The machine is being switched on.")
		}
	}
	r.told = told
}
