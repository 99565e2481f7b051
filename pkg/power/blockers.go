package power

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// This file gathers why a node stays awake, both to decide by and to report.

// temporaryBlockers returns the temporary reasons against stopping a node, such as its measured load.
// They also end a drain that is under way.
func (r *round) temporaryBlockers(node *candidate) guard.Blockers {
	sample := r.Telemetry.Node(node.Object.Name)
	fromGuard := guard.MayStop(guard.Facts{Node: node.Object, Now: r.Now, Load: &guard.Load{
		Measured: sample.Fresh(telemetry.CPU), Required: r.LoadRequired, LimitPercent: r.Config.MaxIdleCPUPercent,
		Cores: node.size.CPU, Covered: sample.Covered.CPU, Daemons: node.DaemonCPU(), Emptied: len(node.pods) == 0, GPUs: GPULoadOf(sample),
	}})
	return slices.Concat(r.windowBlockers(node), fromGuard, node.Blockers).Passing()
}

// GPULoadOf returns what the guard needs to know of a node's GPUs.
func GPULoadOf(sample *telemetry.Sample) guard.GPULoad {
	return guard.GPULoad{Cards: sample.GPUs.Cards, Active: sample.GPUs.Active, Covered: sample.GPUs.Covered, Missing: sample.GPUs.Missing}
}

// nodeWaits returns every temporary reason against beginning to drain a node, other than its pods.
func (r *round) nodeWaits(node *candidate) (all guard.Blockers) {
	wait := func(reason apis.BlockerReason, message, fix string) {
		all = append(all, apis.Blocker{Reason: reason, Object: "Node " + node.Object.Name, Message: message, Fix: fix})
	}
	if node.Summons != "" {
		wait(guard.Needed, node.Summons, "wait for that to end")
	}
	if !node.schedulable {
		wait(guard.NotReady, "it is not Ready", "see 'kubectl describe node "+node.Object.Name+"'")
	}
	if node.claimed {
		wait(guard.Needed, "a pending pod needs it", "wait for that pod to end")
	}
	if node.awaitedRun != "" {
		wait(guard.Needed, node.awaitedRun+" is about to run, and needs it", "wait for that run to end")
	}
	if r.NoSleep != "" {
		wait(guard.Paused, r.NoSleep, "run 'wattpack doctor' if this lasts")
	}
	if r.Now.Before(node.RetryAfter) {
		wait(guard.BackOff, "it is left alone for now, after a drain that was given up or because someone switched it on",
			"wait until "+node.RetryAfter.UTC().Format(time.RFC3339))
	}
	if !r.Config.Windows.Allow(r.Now) {
		wait(guard.OutsideWindow, "it is outside power.windows", "wait for the next window, or widen them")
	}
	all = append(all, r.temporaryBlockers(node)...)
	if r.Now.Sub(node.Since) < r.Config.MinOnTime.Duration {
		wait(guard.MinOnTime, "it has been up for less than power.minOnTime", "wait, or lower power.minOnTime")
	}
	if r.awaitsTrial(node) {
		wait(guard.AwaitsTrial, "its first sleep waits for that of "+r.onTrial.Object.Name, "wait for that node's trial wake")
	}
	return all
}

// awaitsTrial reports whether a node's first sleep must wait for that of another to end.
func (r *round) awaitsTrial(node *candidate) bool {
	return node.Unproven && r.onTrial != nil && r.onTrial != node
}

// whyAwake says why a node may not begin to sleep now, whatever that would save, or returns "".
func (r *round) whyAwake(node *candidate) string {
	if node.Pin != "" {
		return node.Pin
	}
	return r.nodeWaits(node).First()
}

// explainAwake gives every awake node its reason and its blockers.
func (r *round) explainAwake() {
	if !r.Explain {
		return
	}
	for _, node := range r.candidates {
		if node.State == apis.Awake {
			r.explain(node)
		}
	}
}

// explain records all of a node's blockers, and the most lasting of them as its reason.
func (r *round) explain(node *candidate) {
	pods := r.podBlockers(node)
	waits := slices.Concat(r.nodeWaits(node), r.drainWaits(node))
	r.setReason(node, cmp.Or(node.Pin, r.pinningPods(node), waits.First(), node.whyNotDrained, "it is needed for now"))
	if all := slices.Concat(guard.Blockers(node.Blockers).Lasting(), pods, waits); len(all) > 0 {
		r.plan.Blockers[node.Object.Name] = all
	}
}

// podBlockers returns every reason of every pod that can never be moved off a node.
func (r *round) podBlockers(node *candidate) (all []apis.Blocker) {
	for _, p := range node.pods {
		all = append(all, r.pinsOf(p, node)...)
		if r.selectsOnly(p, node) {
			all = append(all, pinned(p, "it selects no other node", "let it run on other nodes too: "+p.facts.Edit()))
		}
	}
	return all
}

func pinned(p *Pod, cause, fix string) apis.Blocker {
	return apis.Blocker{Reason: guard.PinnedPod, Object: guard.PodObject(p.Object), Message: fmt.Sprintf("%s (%s)", p, cause), Fix: fix}
}

// pinsOf returns every reason why a pod can never be moved off its node.
func (r *round) pinsOf(p *Pod, from *candidate) (all []apis.Blocker) {
	if p.leaving() {
		return nil
	}
	pin := func(cause, fix string) { all = append(all, pinned(p, cause, fix)) }
	for _, why := range p.judge().Pins {
		pin(p.facts.Cause(why), p.facts.Fix(why))
	}
	if p.Workload == nil {
		return all
	}
	for _, obstacle := range slices.Concat(p.Obstacles.all(), p.Workload.Obstacles.all()) {
		pin(obstacle.Message, obstacle.Fix)
	}
	if r.mixedArch && r.mayChangeArch(p, from) {
		pin("it could land on another CPU architecture; set "+v1.LabelArchStable, "select its architectures by "+v1.LabelArchStable+": "+p.facts.Edit())
	}
	return all
}

// pinningPods names the first few pods that can never be moved off a node, or returns "".
func (r *round) pinningPods(node *candidate) string {
	const most = 3
	var names []string
	for _, p := range node.pods {
		if pins := r.pinsOf(p, node); len(pins) > 0 {
			names = append(names, pins[0].Message)
		}
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	return "pods pin it: " + strings.Join(names, ", ")
}
