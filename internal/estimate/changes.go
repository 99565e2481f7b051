package estimate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/internal/shell"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power/operator"
)

// maxChanges bounds the list, and the plans that are made for it.
const maxChanges = 5

// A Change is what an owner could do to let more nodes sleep.
type Change struct {
	Nodes []string `json:"nodes"`
	Watts float64  `json:"watts"`
	// Planned says that the planner has tried it. Otherwise Watts is the most that it could free.
	Planned bool   `json:"planned"`
	Steps   []Step `json:"steps"`
}

// A Step is one fix, and all that it removes.
type Step struct {
	Fix    string   `json:"fix"`
	Causes []string `json:"causes,omitempty"`
}

// changes lists the adoptions that pay, and then the fixes for what adoption leaves awake.
func (e *estimator) changes(ctx context.Context, asIs, adopted *operator.Settlement) ([]Change, error) {
	all := []Change{}
	before := e.outcome(asIs).Watts
	for _, namespaces := range e.worthAdopting(asIs, adopted) {
		after, err := e.settle(ctx, namespaces)
		if err != nil {
			return nil, err
		}
		freed := slices.DeleteFunc(slices.Clone(after.Asleep), func(name string) bool { return slices.Contains(asIs.Asleep, name) })
		if watts := before - e.outcome(after).Watts; watts > 0 {
			command := shell.Command(append([]string{"wattpack", "adopt"}, namespaces...)...)
			all = append(all, Change{Nodes: freed, Watts: watts, Planned: true, Steps: []Step{{Fix: command}}})
		}
	}
	slices.SortStableFunc(all, mostWattsFirst)
	all = append(all, e.remainingFixes(adopted)...)
	return all[:min(len(all), maxChanges)], nil
}

func mostWattsFirst(a, b Change) int { return cmp.Compare(b.Watts, a.Watts) }

// worthAdopting returns the sets of namespaces whose pods hold a node that adoption frees, the most wasteful node's first.
func (e *estimator) worthAdopting(asIs, adopted *operator.Settlement) (sets [][]string) {
	idle := e.idleWatts()
	for _, node := range slices.SortedStableFunc(slices.Values(adopted.Asleep), func(a, b string) int { return cmp.Compare(idle[b], idle[a]) }) {
		var namespaces []string
		for _, b := range asIs.Blockers[node] {
			if pod, ok := strings.CutPrefix(b.Object, "Pod "); ok && b.Reason == guard.PinnedPod {
				namespace, _, _ := strings.Cut(pod, "/")
				namespaces = append(namespaces, namespace)
			}
		}
		namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
		if len(namespaces) > 0 && !slices.ContainsFunc(sets, func(set []string) bool { return slices.Equal(set, namespaces) }) {
			sets = append(sets, namespaces)
		}
	}
	return sets[:min(len(sets), maxChanges)]
}

func (e *estimator) idleWatts() map[string]float64 {
	watts := map[string]float64{}
	for i, node := range e.nodes {
		watts[node.Name] = float64(e.draws[i].Machine.IdleWatts())
	}
	return watts
}

// remainingFixes returns a change for each node with blockers, but for the cheapest of the control plane, which must stay.
func (e *estimator) remainingFixes(adopted *operator.Settlement) (all []Change) {
	idle := e.idleWatts()
	var kept string
	for _, node := range e.nodes {
		cheapestSoFar := kept == "" || idle[node.Name] < idle[kept]
		if apis.IsControlPlane(node) && cheapestSoFar {
			kept = node.Name
		}
	}
	for _, node := range e.nodes {
		name := node.Name
		if steps := stepsFor(adopted.Blockers[name]); len(steps) > 0 && name != kept && idle[name] > 0 && apis.IsReady(node) {
			all = append(all, Change{Nodes: []string{name}, Watts: idle[name], Steps: steps})
		}
	}
	slices.SortStableFunc(all, mostWattsFirst)
	return all
}

func stepsFor(blockers []apis.Blocker) (steps []Step) {
	for _, b := range blockers {
		i := slices.IndexFunc(steps, func(s Step) bool { return s.Fix == b.Fix })
		if i < 0 {
			i = len(steps)
			steps = append(steps, Step{Fix: b.Fix})
		}
		if !slices.Contains(steps[i].Causes, b.Message) {
			steps[i].Causes = append(steps[i].Causes, b.Message)
		}
	}
	return steps
}
