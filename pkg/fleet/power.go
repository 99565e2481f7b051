package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/pinning"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
)

// powerFacts tell which nodes can sleep, and which pods would keep them awake.
type powerFacts struct {
	// edits counts the changes to them.
	edits  uint64
	active bool
	// settings and objects are nil until they are set.
	settings *apis.Power
	objects  mobility.Objects
	profiles []string
	// keptOn gives, by name, the controller's reason why a node can never sleep.
	keptOn map[string]string
}

// SetPowerActive says whether emptied nodes that opted in are really put to sleep.
func (f *Fleet) SetPowerActive(active bool) {
	f.editPower(func(p *powerFacts) { p.active = active })
}

// PowerActive returns what SetPowerActive was last given.
func (f *Fleet) PowerActive() bool { return f.telemetry.Load().power.active }

// SetPowerSettings says which nodes have drivers, and which pods a drain may move.
func (f *Fleet) SetPowerSettings(settings *apis.Power) {
	if f.telemetry.Load().power.settings != settings {
		f.editPower(func(p *powerFacts) { p.settings = settings })
	}
}

// SetWorkloads says where pods' owners and namespaces are found, and which profiles are ours.
// Without them no pod is known to pin a node. A change in those objects counts from the next snapshot.
func (f *Fleet) SetWorkloads(objects mobility.Objects, profiles []string) {
	f.editPower(func(p *powerFacts) {
		p.objects = objects
		p.profiles = profiles
	})
}

// SetKeptOn takes the controller's reasons why nodes can never sleep, by name. It knows of some
// that a scheduler cannot see, such as storage and a missing agent.
func (f *Fleet) SetKeptOn(reasons map[string]string) {
	if !maps.Equal(f.telemetry.Load().power.keptOn, reasons) {
		f.editPower(func(p *powerFacts) { p.keptOn = reasons })
	}
}

// editPower publishes a change under a new revision, so that every node's view is made again.
func (f *Fleet) editPower(edit func(*powerFacts)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := *f.telemetry.Load()
	edit(&next.power)
	next.power.edits++
	next.revision++
	f.telemetry.Store(&next)
}

// stayOf returns how a pod keeps its node awake.
func (p *powerFacts) stayOf(pod *v1.Pod) pinning.Stay {
	if !p.active || p.objects == nil {
		return pinning.Stay{}
	}
	if neverMoves(pod) {
		return pinning.StayOf(mobility.Facts{Pod: pod}, false)
	}
	// A pod that has no node yet is being placed by a profile of ours.
	knownScheduler := pod.Spec.NodeName == "" || slices.Contains(p.profiles, pod.Spec.SchedulerName)
	drains := true
	if p.settings != nil {
		knownScheduler = knownScheduler || slices.Contains(p.settings.Drain.OtherSchedulers, pod.Spec.SchedulerName)
		drains = p.settings.Drain.Enabled
	}
	return pinning.StayOf(mobility.Gather(pod, knownScheduler, p.objects), drains)
}

// neverMoves reports whether a pod is bare or a Job's, so that no other object bears on its stay.
func neverMoves(pod *v1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	isBareOrJob := owner == nil || owner.Kind == "Job"
	return isBareOrJob && !apis.BelongsToNode(pod)
}

// notePower works out whether the node can sleep and, if so, what holds it awake.
func (n *Node) notePower(power *powerFacts, pods []fwk.PodInfo) {
	n.powerEdits = power.edits
	if !power.active || !n.Settings.MaySleep {
		return
	}
	facts := guard.Facts{Node: n.node, Status: *n.status, IdleWatts: apis.Known(float64(n.Machine.IdleWatts())), Config: power.settings}
	for _, info := range pods {
		// Only Wattpack's own pods can keep a node on for good. Others just delay a stop, and the
		// guard would spend time on a message for each.
		if pod := info.GetPod(); pod.Namespace == apis.Namespace {
			facts.Pods = append(facts.Pods, pod)
		}
	}
	n.KeptOn = cmp.Or(guard.WhyKeptOn(facts), power.keptOn[n.node.Name])
	if n.KeptOn != "" {
		return
	}
	n.CanSleep = true
	n.windows = power.windowsOf(n.node.Name)
	for _, info := range pods {
		n.pins.Add(info.GetPod(), power.stayOf(info.GetPod()))
		n.dependsOnOwners = n.dependsOnOwners || !neverMoves(info.GetPod())
	}
}

// windowsOf returns the windows of power.keepAwake that name a node.
func (p *powerFacts) windowsOf(node string) (windows []*apis.AwakeWindow) {
	if p.settings == nil {
		return nil
	}
	for i := range p.settings.KeepAwake {
		if w := &p.settings.KeepAwake[i]; slices.Contains(w.Nodes, node) {
			windows = append(windows, w)
		}
	}
	return windows
}

// inWindow reports whether a keepAwake window is open for the node. It is asked in each cycle,
// because a window opens without the node's view being made again.
func (n *Node) inWindow(now time.Time) bool {
	return slices.ContainsFunc(n.windows, func(w *apis.AwakeWindow) bool { return w.OpenWithin(now, 0) })
}
