package adopt

import (
	"encoding/json"
	"slices"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/shell"
	"github.com/wattpack/wattpack/pkg/apis"
)

// A Workload is the verdict on one workload, such as "Deployment/web": how it would be moved, or what keeps it in
// place.
type Workload struct {
	Name     string       `json:"name"`
	Replicas int          `json:"replicas"`
	Way      mobility.Way `json:"way"`
	// Consent is set if consent is all that decides whether it moves. Costs are then what is consented to.
	Consent Consent  `json:"consent,omitempty"`
	Costs   []string `json:"costs,omitempty"`
	// Pins are all that keeps it where it is.
	Pins []Pin `json:"pins,omitempty"`
	// MayShareNode says that it has several replicas, and nothing keeps them apart.
	MayShareNode bool `json:"mayShareNode,omitempty"`
}

// Consent is the state of the question about a workload.
type Consent string

// The states.
const (
	Needed  Consent = "Needed"
	Given   Consent = "Given"
	Refused Consent = "Refused"
)

// A Pin is one reason why a workload stays, and what would remove it.
type Pin struct {
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
}

// A verdict is how all of a workload's pods would move, given one answer to its question.
type verdict struct {
	way   mobility.Way
	pins  []Pin
	costs []string
	// pinned says that consent would not be enough, and refused that a pod which needs it has been denied it.
	pinned, refused bool
}

func (p *Plan) judge(s *podSet) Workload {
	answers := map[string]bool{}
	if answer, ok := p.recorded[s.name]; ok {
		answers[s.name] = answer
	}
	if answer, ok := p.given[s.name]; ok {
		answers[s.name] = answer
	}
	v := p.verdictOn(s, answers)
	w := Workload{Name: s.name, Replicas: s.replicas, Way: v.way, Pins: v.pins}
	w.MayShareNode = !v.pinned && v.way != mobility.WithNode && s.replicas > 1 && !keepsApart(s.pods[0])
	if v.pinned || len(v.costs) == 0 {
		return w
	}

	w.Costs = v.costs
	switch {
	case v.way != mobility.Never:
		w.Consent = Given
	case v.refused:
		w.Consent = Refused
	default:
		w.Consent = Needed
	}
	// A refusal on the workload or its pods outranks an answer, and keeps its own fix.
	if p.verdictOn(s, map[string]bool{s.name: true}).way != mobility.Never {
		for i := range w.Pins {
			w.Pins[i].Fix = shell.Command("wattpack", "adopt", p.Namespace, "--may-disrupt", s.name)
		}
	}
	return w
}

func (p *Plan) verdictOn(s *podSet, answers map[string]bool) (v verdict) {
	objects := p.contents.asIfAdopted(answers)
	for _, pod := range s.pods {
		facts := mobility.Gather(pod, p.cluster.knowsScheduler(pod), objects)
		facts.Replicas = s.replicas // in a rollout, each ReplicaSet has only some
		its := mobility.Judge(facts)
		v.way = its.Way
		for _, pin := range its.Pins {
			v.pins = appendNew(v.pins, pinOf(facts, pin))
		}
		if its.Way == mobility.Never && !its.NeedsConsent() {
			v.pinned = true
		}
		if its.NeedsConsent() && facts.Consent.Answered {
			v.refused = true
		}
		if !facts.Replaced {
			continue
		}
		obstacles := p.obstacles(facts)
		v.pins = appendNew(v.pins, obstacles...)
		v.pinned = v.pinned || len(obstacles) > 0
		v.costs = appendNew(v.costs, costsOf(facts)...)
	}
	if len(v.pins) > 0 {
		v.way = mobility.Never
	}
	return v
}

// asIfAdopted serves the contents, with the Namespace as it would be with the label and these answers.
func (c *contents) asIfAdopted(answers map[string]bool) mobility.Objects {
	return mobility.Objects(c.object).In(mobility.AsAdopted(c.namespace, answers))
}

func encode(answers map[string]bool) string {
	text, _ := json.Marshal(answers) // a map of bools always encodes
	return string(text)
}

// pinOf words a pin for a whole workload, where a command for one pod would not last.
func pinOf(f mobility.Facts, pin mobility.Pin) Pin {
	worded := Pin{Cause: f.Cause(pin), Fix: f.Fix(pin)}
	_, podRefuses := f.Pod.Annotations[apis.MayDisruptKey]
	var onPod string
	switch pin {
	case mobility.Job:
		worded.Cause = "a Job runs to its end"
	case mobility.Forbidden:
		worded.Cause = "it is protected by " + f.Consent.ForbiddenBy
		if kindOf(f.Consent.ForbiddenOn) == "Pod" {
			onPod = f.Consent.ForbiddenBy
		}
	case mobility.EmptyDir, mobility.OnlyReplica:
		if podRefuses {
			onPod = apis.MayDisruptKey
		}
	}
	fromTemplate := f.Workload != "" || f.Pod.Name == ""
	if onPod != "" && fromTemplate {
		worded.Fix = "remove " + onPod + " from its pods and their template"
	}
	return worded
}

// costsOf says what a move would lose that takes consent.
func costsOf(f mobility.Facts) (costs []string) {
	if why := f.WhyNoOverlap(); f.Replicas < 2 && why != "" {
		costs = append(costs, "a gap in service ("+why+")")
	}
	for _, volume := range f.Pod.Spec.Volumes {
		switch {
		case !f.NeedsConsentToLose(volume):
		case volume.EmptyDir != nil:
			costs = append(costs, "the data in emptyDir "+volume.Name)
		default:
			costs = append(costs, "the data in ephemeral volume "+volume.Name)
		}
	}
	return costs
}

func appendNew[T comparable](to []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(to, value) {
			to = append(to, value)
		}
	}
	return to
}
