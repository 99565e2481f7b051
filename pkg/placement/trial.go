package placement

import (
	"context"
	"errors"
	"iter"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/wattpack/wattpack/pkg/fleet"
)

// A Trial asks "what if?": it changes a Placer's cluster in steps that can be taken back.
// It keeps its first error, after which no pod fits anywhere.
type Trial struct {
	ctx    context.Context
	placer *Placer
	// fallback is the profile for pods that name none of the Placer's.
	fallback string
	undo     []func() error
	err      error
}

// Try starts a trial, which End must finish before the Placer is used otherwise.
func (p *Placer) Try(ctx context.Context, fallbackProfile string) *Trial {
	return &Trial{ctx: ctx, placer: p, fallback: fallbackProfile}
}

// SetNode replaces the node of the same name.
func (t *Trial) SetNode(node *v1.Node) {
	before := t.placer.nodes[node.Name]
	t.placer.SetNode(node)
	t.undo = append(t.undo, func() error { t.placer.SetNode(before); return nil })
}

// Add puts a pod on a node.
func (t *Trial) Add(pod *v1.Pod, node string) {
	bound := onNode(pod, node)
	t.do(t.placer.AddPod(bound), func() error { return t.placer.RemovePod(bound) })
}

// Remove takes a pod off its node.
func (t *Trial) Remove(pod *v1.Pod) {
	t.do(t.placer.RemovePod(pod), func() error { return t.placer.AddPod(pod) })
}

// do records the outcome of a step and, if it succeeded, how to take it back.
func (t *Trial) do(err error, undo func() error) {
	t.fail(err)
	if err == nil {
		t.undo = append(t.undo, undo)
	}
}

// fail keeps err if it is the first. A nil err changes nothing.
func (t *Trial) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// Place returns the node that a new pod like this one would get, or "". A plugin's error is about
// that pod alone, which then fits nowhere.
func (t *Trial) Place(pod *v1.Pod) string {
	f, err := t.placer.prepare(t.profile(pod))
	t.fail(err)
	if t.err != nil {
		return ""
	}
	node, err := t.placer.schedule(t.ctx, f, onNode(pod, ""))
	if err != nil {
		return ""
	}
	return node
}

// FirstFit returns the first of the nodes whose filters pass a new pod like this one, or "".
// It scores nothing, and so is far cheaper than Place. It ignores reserves.
func (t *Trial) FirstFit(pod *v1.Pod, nodes iter.Seq[string]) string {
	f, err := t.placer.prepare(t.profile(pod))
	t.fail(err)
	if t.err != nil {
		return ""
	}
	state := framework.NewCycleState()
	unbound := onNode(pod, "")
	t.placer.Fleet.StartCycle(state, unbound, fleet.CycleOptions{IgnoreReserves: true})
	filter := filterFor(klog.NewContext(t.ctx, t.placer.logger), f, state, unbound)
	for name := range nodes {
		// A plugin's error is about this pod alone, such as a claim that is missing.
		info, err := t.placer.snapshot.Get(name)
		if err == nil && filter(info).IsSuccess() {
			return name
		}
	}
	return ""
}

// profile returns the name of the profile that judges a pod.
func (t *Trial) profile(pod *v1.Pod) string {
	if _, ours := t.placer.scheduler.Profiles[pod.Spec.SchedulerName]; ours {
		return pod.Spec.SchedulerName
	}
	return t.fallback
}

// Mark returns a point to go back to.
func (t *Trial) Mark() int { return len(t.undo) }

// Undo takes back every step since a mark.
func (t *Trial) Undo(mark int) {
	for len(t.undo) > mark {
		last := len(t.undo) - 1
		t.err = errors.Join(t.err, t.undo[last]())
		t.undo = t.undo[:last]
	}
}

// End takes back every step. After an error, nothing that the trial said can be trusted.
func (t *Trial) End() error {
	t.Undo(0)
	return t.err
}

// onNode returns a shallow copy of a pod that is bound to a node, or to none if that is "".
func onNode(pod *v1.Pod, node string) *v1.Pod {
	moved := *pod
	moved.Spec.NodeName = node
	moved.Status.NominatedNodeName = ""
	return &moved
}
