package power_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// TestMain makes the properties repeatable. Pass -rapid.seed=0 to try other cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	nodeGuards = []nodeOption{alwaysOn, cordoned, label("node-role.kubernetes.io/control-plane", "")}
	podGuards  = []podOption{bare, ownedBy("Job"), hostPath, emptyDir, foreign, annotated(apis.DoNotDisruptKey)}
	podNeeds   = []podOption{tolerates, needsGPU, spreads, spreadsOverUntainted, selects(zone, "a"), selects(zone, "nowhere")}
)

func pick[T any](t *rapid.T, what string, from ...T) T {
	return from[rapid.IntRange(0, len(from)-1).Draw(t, what)]
}

func oneIn(t *rapid.T, n int, what string) bool { return rapid.IntRange(1, n).Draw(t, what) == n }

func anyWorld(t *rapid.T) *world {
	var nodes []*v1.Node
	for i := range rapid.IntRange(3, 7).Draw(t, "nodes") {
		n := server(fmt.Sprint("n", i), pick(t, "curve", wasteful, middling, frugal),
			has(v1.ResourceCPU, pick(t, "cores", 8, 4, 16)), has(gpu, pick(t, "gpus", 0, 2)), label(zone, pick(t, "zone", "a", "b")))
		if oneIn(t, 8, "reserved") {
			reserved(n)
		}
		if oneIn(t, 4, "asleep") {
			asleep(n)
		}
		nodes = append(nodes, n)
	}
	w := newWorld(t, nodes...)
	w.Config.MinAwakeNodes, w.Config.Headroom.Percent = pick(t, "minAwakeNodes", 1, 2), pick(t, "headroom", 0., 20)
	w.Config.IdleFactor, w.Config.MinOnTime = pick(t, "idleFactor", 1., 0), apis.For(pick(t, "minOnTime", 2*time.Minute, 0))
	w.Config.Drain.MaxConcurrent = pick(t, "maxConcurrent", 1, 3)
	for _, m := range w.machines {
		if !m.off && oneIn(t, 5, "protected") {
			w.protect(t, m)
		}
	}
	for range rapid.IntRange(1, 5).Draw(t, "workloads") {
		w.scatter(t)
	}
	return w
}

func (w *world) protect(t *rapid.T, m *machine) {
	m.protected = true
	w.edit(m, pick(t, "guard", nodeGuards...))
}

func (w *world) anyPod(t *rapid.T) (template *v1.Pod, protected bool) {
	template = replica(fmt.Sprint("app", w.made), pick(t, "cores", 1, 0.5, 2, 3, 7))
	if oneIn(t, 3, "constrained") {
		pick(t, "need", podNeeds...)(template)
	}
	if protected = oneIn(t, 4, "protected"); protected {
		pick(t, "guard", podGuards...)(template)
	}
	if !rapid.Bool().Draw(t, "old") {
		template.CreationTimestamp.Time = w.Now
	}
	return template, protected
}

// scatter deploys a workload over the nodes that it fits, as a scheduler that does not pack would.
func (w *world) scatter(t *rapid.T) {
	template, protected := w.anyPod(t)
	replicas := pick(t, "replicas", 2, 3, 1, 4)
	w.deploy(template, pending(replicas)...).protected = protected || replicas == 1
	for _, p := range w.pods[len(w.pods)-replicas:] {
		if node := pick(t, "node", w.machines...); w.fits(p, node.Object) {
			w.bind(p, node.Object.Name)
		}
	}
}

func (w *world) fits(p *pod, node *v1.Node) bool {
	trial := w.placer.Try(w.t.Context(), profile)
	trial.SetNode(node)
	fit := trial.FirstFit(p.Object, slices.Values([]string{node.Name}))
	w.must(trial.End())
	return fit != ""
}

// suffer runs the world through faults, most of them aimed at a drain under way.
func (w *world) suffer(t *rapid.T) {
	for range 12 {
		w.run(pick(t, "pause", tick, 2*tick, time.Minute, 11*time.Minute))
		m := pick(t, "node", w.machines...)
		if i := slices.IndexFunc(w.machines, func(m *machine) bool { return m.State == apis.Draining }); i >= 0 {
			m = w.machines[i]
		}
		switch pick(t, "fault", "bind", "restart", "refuse", "break", "deploy", "budget", "protect") {
		case "bind":
			if m.State == apis.Draining || m.State == apis.Asleep {
				template, _ := w.anyPod(t)
				w.deploy(template, m.Object.Name).protected = true // the only replica
			}
		case "restart":
			w.history = power.History{}
		case "refuse":
			w.refuse = !w.refuse
		case "break":
			m.broken = !m.broken
		case "deploy":
			w.scatter(t)
		case "budget":
			a := pick(t, "pod", w.pods...).app
			a.Blocked = !a.Blocked
		case "protect":
			if m.State == apis.Draining {
				w.protect(t, m)
			}
		}
	}
}

// The world itself checks each action: no protected node or pod is touched, power is never
// cut under a pod, and no workload is short of two pods by our doing.
func TestNoFaultMakesThePlannerUnsafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := anyWorld(t)
		w.suffer(t)
		w.run(15 * time.Minute)
	})
}

func TestASteadyWorkloadSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := anyWorld(t)
		w.suffer(t)
		w.refuse = false
		for _, m := range w.machines {
			m.broken = false
		}
		w.run(3 * time.Hour) // outlasts the back-offs that the faults can have run up
		w.log = nil
		w.run(time.Hour)
		w.expect()
		for _, m := range w.machines {
			w.require(!m.underWay(), "%s is left %s", m.Object.Name, m.State)
			for _, p := range w.pods {
				needed := p.Object.Spec.NodeName == "" && w.fits(p, apis.AsIfAwake(m.Object)) ||
					p.Object.Spec.NodeName == m.Object.Name
				w.require(!m.off || !needed, "%s is off while pod %s needs it", m.Object.Name, p)
			}
		}
	})
}
