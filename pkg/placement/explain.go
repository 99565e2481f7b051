package placement

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/qps"
)

// An Explanation tells how one scheduling cycle judged each node for a pod.
type Explanation struct {
	Profile string `json:"profile"`
	// Best lists the nodes with the highest total. The scheduler picks one of them.
	Best []string `json:"best"`
	// Shortlist names the nodes that the scheduler scores, in a cluster so large that it makes one. Best is among them.
	Shortlist []string `json:"shortlist,omitempty"`
	// Class is the pod's class in the QPS model, if that was consulted.
	Class string `json:"class,omitempty"`
	// Plugins are those that scored, in the profile's order.
	Plugins []Plugin `json:"plugins"`
	// Nodes has those that fit first, best first.
	Nodes []Verdict `json:"nodes"`
}

// A Plugin is a Score plugin's part in a cycle.
type Plugin struct {
	Name   string `json:"name"`
	Weight int32  `json:"weight"`
	// Tied says that it gave every node the same score, and so decided nothing.
	Tied bool `json:"tied"`
}

// A Verdict is what a cycle made of one node.
type Verdict struct {
	Node string `json:"node"`
	Fits bool   `json:"fits"`
	// RejectedBy and Reason are the first filter to turn the pod away, and its words.
	RejectedBy string `json:"rejectedBy,omitempty"`
	Reason     string `json:"reason,omitempty"`
	// Scores are weighted, by plugin.
	Scores map[string]int64 `json:"scores,omitempty"`
	Total  int64            `json:"total"`
	// AddedWatts is the modelled rise in the node's draw, and CostWatts what the cost
	// function charges for it. Both are from the curve whose source is Curve.
	AddedWatts energy.Watts       `json:"addedWatts"`
	CostWatts  energy.Watts       `json:"costWatts"`
	Curve      energy.CurveSource `json:"curve"`
	// PinnedWatts is the part of CostWatts that pays for keeping the node from sleeping.
	PinnedWatts energy.Watts `json:"pinnedWatts"`
	// GPUs is nil unless the watts of the node's GPUs are known.
	GPUs *GPUVerdict `json:"gpus,omitempty"`
	// KeptOn says why a node that has opted in to sleep never does.
	KeptOn string `json:"keptOn,omitempty"`
	// Prediction is QPSRegression's, for a device that its model knows.
	Prediction *qps.Prediction `json:"prediction,omitempty"`
}

// A GPUVerdict is what a cycle made of one node's GPUs.
type GPUVerdict struct {
	// Free is how many of Total no pod holds before this one comes, in units of Resource.
	Resource v1.ResourceName `json:"resource"`
	Free     float64         `json:"free"`
	Total    float64         `json:"total"`
	// CostWatts is the part of the node's cost that pays for GPUs which the pod leaves idle.
	CostWatts energy.Watts `json:"costWatts"`
}

// Explain filters and scores an unbound pod on every node, where the scheduler would score
// only a shortlist or a sample of a large cluster.
func (p *Placer) Explain(ctx context.Context, profile string, pod *v1.Pod) (*Explanation, error) {
	f, err := p.prepare(profile)
	if err != nil {
		return nil, err
	}
	nodes, err := p.snapshot.List()
	if err != nil {
		return nil, err
	}
	ctx = klog.NewContext(ctx, p.logger)
	state := framework.NewCycleState()
	cycle := p.Fleet.StartCycle(state, pod, fleet.CycleOptions{Predictions: map[string]qps.Prediction{}})
	filter := filterFor(ctx, f, state, pod)
	e := &Explanation{Profile: profile, Best: []string{}, Plugins: []Plugin{}, Nodes: []Verdict{}}
	var feasible []fwk.NodeInfo
	var rejected []Verdict
	for _, info := range nodes {
		status := filter(info)
		if status.IsError() {
			return nil, status.AsError()
		}
		if v := verdict(cycle, info, status); v.Fits {
			feasible = append(feasible, info)
			e.Nodes = append(e.Nodes, v)
		} else {
			rejected = append(rejected, v)
		}
	}
	if len(feasible) > 0 {
		if err := e.score(ctx, f, state, pod, feasible); err != nil {
			return nil, err
		}
		if err := p.narrowToShortlist(ctx, f, pod, e); err != nil {
			return nil, err
		}
	}
	for i := range e.Nodes {
		if prediction, ok := cycle.Predictions[e.Nodes[i].Node]; ok {
			e.Class = cycle.Class.Workload
			e.Nodes[i].Prediction = &prediction
		}
	}
	e.Nodes = append(e.Nodes, rejected...)
	return e, nil
}

// narrowToShortlist takes Best from the nodes that the scheduler would list, if it would list any.
// They are scored again, because a score is relative to the other nodes in its cycle.
func (p *Placer) narrowToShortlist(ctx context.Context, f framework.Framework, pod *v1.Pod, e *Explanation) error {
	state := framework.NewCycleState()
	if allowed, status, _ := f.RunPreFilterPlugins(ctx, state, pod); !status.IsSuccess() || !allowed.AllNodes() {
		return nil
	}
	listed := p.shortlist.Select(ctx, f, state, pod)
	if len(listed) == 0 {
		return nil
	}
	var among Explanation
	for _, info := range listed {
		e.Shortlist = append(e.Shortlist, info.Node().Name)
		among.Nodes = append(among.Nodes, Verdict{Node: info.Node().Name})
	}
	err := among.score(ctx, f, state, pod, listed)
	e.Best = among.Best
	return err
}

// filterFor runs the PreFilter plugins, and returns the function that judges a node.
func filterFor(ctx context.Context, f framework.Framework, state fwk.CycleState, pod *v1.Pod) func(fwk.NodeInfo) *fwk.Status {
	allowed, status, narrowers := f.RunPreFilterPlugins(ctx, state, pod)
	return func(info fwk.NodeInfo) *fwk.Status {
		switch {
		case len(pod.Spec.SchedulingGates) > 0:
			return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "the pod waits for its scheduling gates").WithPlugin(names.SchedulingGates)
		case !status.IsSuccess():
			return status
		case !allowed.AllNodes() && !allowed.NodeNames.Has(info.Node().Name):
			return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "the pod is tied to other nodes").WithPlugin(slices.Min(narrowers.UnsortedList()))
		}
		return f.RunFilterPlugins(ctx, state, pod, info)
	}
}

// verdict describes a node after filtering. Its scores are filled in later.
func verdict(cycle *fleet.Cycle, info fwk.NodeInfo, status *fwk.Status) Verdict {
	node := cycle.Node(info)
	step := cycle.Step(node, fleet.Measured)
	v := Verdict{
		Node: info.Node().Name, Fits: status.IsSuccess(),
		AddedWatts: node.Machine.Draw(step), CostWatts: node.Machine.Cost(step), Curve: node.Machine.Source,
		PinnedWatts: node.Machine.PinCharge(step), KeptOn: node.KeptOn,
	}
	if gpus := &node.Machine.GPUs; gpus.Units > 0 {
		v.GPUs = &GPUVerdict{Resource: gpus.Resource, Free: max(gpus.Units-node.HeldGPUs, 0), Total: gpus.Units, CostWatts: node.Machine.GPUCharge(step)}
	}
	if !v.Fits {
		v.RejectedBy = status.Plugin()
		v.Reason = status.Message()
	}
	return v
}

// score fills in the verdicts of the feasible nodes, which e.Nodes holds in the same order.
func (e *Explanation) score(ctx context.Context, f framework.Framework, state fwk.CycleState, pod *v1.Pod, feasible []fwk.NodeInfo) error {
	if status := f.RunPreScorePlugins(ctx, state, pod, feasible); !status.IsSuccess() {
		return status.AsError()
	}
	results, status := f.RunScorePlugins(ctx, state, pod, feasible)
	if !status.IsSuccess() {
		return status.AsError()
	}
	for i, result := range results {
		e.Nodes[i].Total = result.TotalScore
		e.Nodes[i].Scores = map[string]int64{}
		for _, s := range result.Scores {
			e.Nodes[i].Scores[s.Name] = s.Score
		}
	}
	slices.SortStableFunc(e.Nodes, func(a, b Verdict) int { return cmp.Compare(b.Total, a.Total) })
	for _, v := range e.Nodes {
		if v.Total == e.Nodes[0].Total {
			e.Best = append(e.Best, v.Node)
		}
	}
	for _, plugin := range f.ListPlugins().Score.Enabled {
		first, scored := e.Nodes[0].Scores[plugin.Name]
		if !scored {
			continue
		}
		differs := slices.ContainsFunc(e.Nodes, func(v Verdict) bool { return v.Scores[plugin.Name] != first })
		e.Plugins = append(e.Plugins, Plugin{Name: plugin.Name, Weight: plugin.Weight, Tied: !differs})
	}
	return nil
}
