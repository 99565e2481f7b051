// Package estimate answers "what would I save?" for a cluster as it stands. The controller's
// planner decides what would sleep; this package asks it the questions, and prices the answers.
// Layer: tools.
package estimate

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power/operator"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// Input is a cluster, and the configuration that Wattpack would run with.
type Input struct {
	State    *live.State
	Settings *apis.Configuration
	Profiles *profiles.Config
	Now      time.Time
}

// An Estimate is a cluster's draw now, with sleeping and nothing else changed, and with every namespace adopted.
type Estimate struct {
	Now      Outcome `json:"now"`
	AsIs     Outcome `json:"asIs"`
	Adopted  Outcome `json:"adopted"`
	Currency string  `json:"currency,omitempty"`
	Nodes    []Node  `json:"nodes"`
	// Changes are the few that would free the most watts.
	Changes []Change `json:"changes"`
	// Guessed names the nodes whose watts rest on the generic curve.
	Guessed []string `json:"guessed"`
	// Consents names the workloads for which Adopted supposes a yes to adoption's question.
	Consents []string `json:"consents"`
	Notes    []string `json:"notes"`
}

// A Node is one node's part in an estimate.
type Node struct {
	Name         string             `json:"name"`
	Curve        energy.CurveSource `json:"curve"`
	Watts        float64            `json:"watts"`
	AsIsWatts    float64            `json:"asIsWatts"`
	AdoptedWatts float64            `json:"adoptedWatts"`
	// StaysAwake says why it would not sleep even with every namespace adopted, or is empty.
	StaysAwake string `json:"staysAwake,omitempty"`
	// GPUs are as they stand now, or nil for a node without any.
	GPUs *live.GPUStatus `json:"gpus,omitempty"`
}

// An estimator holds what all the questions about one cluster share.
type estimator struct {
	Input
	// nodes are labelled as they are taken to be, and pods are those that are bound.
	nodes []*v1.Node
	pods  []*v1.Pod
	// draws are in the order of nodes.
	draws     []telemetry.Draw
	adoptions adoptions
}

// Make returns the estimate. It changes nothing of its input.
func Make(ctx context.Context, in Input) (*Estimate, error) {
	index, err := indexOf(in.State)
	if err != nil {
		return nil, err
	}
	e := &estimator{Input: in, nodes: optedIn(in.State.Nodes)}
	e.pods = slices.DeleteFunc(slices.Clone(in.State.Pods), func(pod *v1.Pod) bool { return pod.Spec.NodeName == "" })
	e.adoptions = adoptAll(e.pods, index)
	podsOn := telemetry.PodsByNode(e.pods)
	for _, node := range e.nodes {
		e.draws = append(e.draws, in.State.Telemetry.Draw(node, podsOn[node.Name]))
	}

	asIs, err := e.settle(ctx, nil)
	if err != nil {
		return nil, err
	}
	adopted, err := e.settle(ctx, e.adoptions.names())
	if err != nil {
		return nil, err
	}
	now := &operator.Settlement{Asleep: e.asleepNow()}
	result := &Estimate{
		Now: e.outcome(now), AsIs: e.outcome(asIs), Adopted: e.outcome(adopted),
		Currency: in.Settings.Price.Currency, Guessed: []string{}, Consents: e.consentsUsed(adopted, index),
	}
	result.Changes, err = e.changes(ctx, asIs, adopted)
	if err != nil {
		return nil, err
	}
	for i, n := range e.nodes {
		curve := e.draws[i].Machine.Source
		result.Nodes = append(result.Nodes, Node{
			Name: n.Name, Curve: curve, StaysAwake: adopted.Reasons[n.Name],
			Watts: result.Now.byNode[i], AsIsWatts: result.AsIs.byNode[i], AdoptedWatts: result.Adopted.byNode[i],
			GPUs: live.GPUsOf(n, podsOn[n.Name], in.State.Telemetry, &e.draws[i]),
		})
		if curve == energy.Guessed {
			result.Guessed = append(result.Guessed, n.Name)
		}
	}
	result.Notes = e.notes(result, index)
	return result, nil
}

// settle asks the planner what would sleep once these namespaces were adopted.
func (e *estimator) settle(ctx context.Context, namespaces []string) (*operator.Settlement, error) {
	return operator.Settle(ctx, operator.Snapshot{
		Settings: e.Settings, Profiles: e.Profiles, Telemetry: e.State.Telemetry,
		Nodes: e.nodes, Pods: e.pods, Others: e.adoptions.applyTo(e.State.Others, namespaces),
	})
}

func (e *estimator) asleepNow() (names []string) {
	for i, n := range e.nodes {
		if e.draws[i].Asleep {
			names = append(names, n.Name)
		}
	}
	return names
}
