package holder

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/internal/hold"
	"github.com/wattpack/wattpack/internal/hold/allowance"
	"github.com/wattpack/wattpack/pkg/apis"
)

// Why a pod is released.
const (
	notDeferred = "It is not deferred"
	ranOut      = "It may be held no longer"
	noForecast  = "There is no forecast to wait by"
	bestTime    = "No later start would save more"
)

// A plan is what starts were last chosen from, and until when they stand.
type plan struct {
	waiting []hold.Request
	outlook grid.Outlook
	config  *apis.Configuration
	expires time.Time
}

// round releases what it can before it asks the API server anything.
func (h *Holder) round(ctx context.Context) {
	// 1. Let go of the pods whose allowance is over.
	waiting := h.review()
	if len(waiting) == 0 || !h.Leading() {
		return
	}
	// 2. Follow the forecast.
	if h.Clock.Since(h.outlookRead) >= forecastInterval {
		h.readOutlook(ctx)
		h.noteStartUp()
	}
	if !h.hasOutlook {
		waiting = slices.DeleteFunc(waiting, h.hasInheritedHold)
	}
	// 3. Choose starts, if anything has changed or one is due.
	next := plan{waiting: waiting, outlook: h.outlook, config: h.config.Load()}
	if !h.Clock.Now().Before(h.planned.expires) || !next.sameInputs(h.planned) {
		h.choose(next)
	}
}

// hasInheritedHold reports whether a pod's start is one that the last leader gave. That stands
// while the forecast cannot be read, since a release cannot be taken back.
func (h *Holder) hasInheritedHold(r hold.Request) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.entries[r.Pod.UID].hold == nil && allowance.HoldOf(r.Pod) != nil
}

func (p plan) sameInputs(other plan) bool {
	same := func(a, b hold.Request) bool {
		return a.Pod.UID == b.Pod.UID && a.Latest.Equal(b.Latest) && apis.ExpectedRuntime(a.Pod) == apis.ExpectedRuntime(b.Pod)
	}
	return p.config == other.config && slices.EqualFunc(p.waiting, other.waiting, same) && reflect.DeepEqual(p.outlook, other.outlook)
}

// review returns the pods that may be held on, oldest first.
func (h *Holder) review() []hold.Request {
	h.mu.Lock()
	entries := maps.Clone(h.entries)
	h.mu.Unlock()

	var waiting []hold.Request
	for uid, e := range entries {
		pod := h.podOf(uid, e)
		if e.released != "" && !e.handedOver {
			h.handOver(uid) // it was released while this replica stood by
		}
		if pod == nil || pod.Spec.NodeName != "" {
			h.forget(uid, e, pod)
			continue
		}
		if e.released != "" {
			continue
		}
		if latest, known := h.judge(pod, e); known {
			waiting = append(waiting, hold.Request{Pod: pod, Latest: latest})
		}
	}
	slices.SortFunc(waiting, func(a, b hold.Request) int {
		return cmp.Or(a.Pod.CreationTimestamp.Compare(b.Pod.CreationTimestamp.Time), cmp.Compare(a.Pod.UID, b.Pod.UID))
	})
	return waiting
}

// forget drops the entry of a pod that is gone or bound. One that was bound before its release
// could be written stays for the worker.
func (h *Holder) forget(uid types.UID, e entry, pod *v1.Pod) {
	if pod != nil && e.released != "" && e.recordedAsHeld(pod) && h.Leading() {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.entries, uid)
}

// judge returns the end of a pod's allowance. It reports false if it has released the pod, or
// the pod's owners are yet to be read.
func (h *Holder) judge(pod *v1.Pod, e entry) (time.Time, bool) {
	facts := allowance.Facts{Pod: pod, Namespace: e.owners.namespace, Job: e.owners.job, CronJob: e.owners.cronJob, StartUp: h.startUp}
	if namespace, err := h.Namespaces.Get(pod.Namespace); err == nil {
		facts.Namespace = namespace
	}
	// Owners only shorten an allowance, so it bounds the wait for them too.
	latest := facts.Latest()
	unread := e.owners.read.IsZero() && allowance.Owner(pod, "Job") != nil
	switch {
	case e.owners.err != nil:
		h.release(pod, "Its Job cannot be read")
	case e.hold == nil && h.Leading() && h.recordedStartHasCome(pod):
		h.release(pod, bestTime)
	case unread && facts.Namespace == nil:
		h.askForOwners(pod, e)
	case latest.IsZero() || !allowance.Holdable(pod):
		h.warnOfNamespace(pod, facts.Namespace)
		h.release(pod, notDeferred)
	case !latest.After(h.Clock.Now().Add(roundInterval)):
		h.release(pod, ranOut)
	default:
		h.askForOwners(pod, e)
		return latest, !unread
	}
	return time.Time{}, false
}

// recordedStartHasCome keeps a restart from putting off a start that the last leader gave.
func (h *Holder) recordedStartHasCome(pod *v1.Pod) bool {
	recorded := allowance.HoldOf(pod)
	if recorded == nil {
		return false
	}
	now := h.Clock.Now()
	return !recorded.Until.After(now) || !recorded.Latest.After(now)
}

func (h *Holder) askForOwners(pod *v1.Pod, e entry) {
	backingOff := h.work.NumRequeues(pod.UID) > 0
	if h.Leading() && !backingOff && h.ownersAreDue(pod, e) {
		h.work.Add(pod.UID)
	}
}

// warnOfNamespace tells of a bad default. The scheduler's checks tell of a pod's own value.
func (h *Holder) warnOfNamespace(pod *v1.Pod, namespace *v1.Namespace) {
	if namespace == nil || !allowance.Inherits(pod) || !h.Leading() {
		return
	}
	if _, problems := apis.DeferOf(namespace.Annotations); len(problems) > 0 {
		h.Recorder.Eventf(pod, nil, v1.EventTypeWarning, "InvalidAnnotation", "Scheduling", "Namespace %s: %s", namespace.Name, problems)
	}
}

func (h *Holder) release(pod *v1.Pod, why string) {
	h.edit(pod.UID, func(e *entry) { e.released = why })
	h.Activate(map[string]*v1.Pod{string(pod.UID): pod})
	h.handOver(pod.UID)
}

// handOver has the leader's worker record a release.
func (h *Holder) handOver(uid types.UID) {
	if h.Leading() {
		h.edit(uid, func(e *entry) { e.handedOver = true })
		h.work.Add(uid)
	}
}

// noteStartUp takes the controller's word on how long pods take to start.
func (h *Holder) noteStartUp() {
	h.startUp = apis.DefaultStartUp
	nodes, _ := h.Nodes.List(labels.Everything()) // a cache does not fail
	for _, node := range nodes {
		if reserve := apis.ReserveOf(node); h.Clock.Now().Before(reserve.Expires) {
			h.startUp = max(h.startUp, apis.Seconds(reserve.StartUpSeconds))
		}
	}
}

// choose gives each waiting pod a start, and releases those whose start has come.
func (h *Holder) choose(next plan) {
	now := h.Clock.Now()
	next.expires = now.Add(hold.Revision)
	forecast := next.outlook.ForHolding(next.config, now)
	var starts map[types.UID]hold.Start
	why := noForecast
	if !forecast.RunOut(now) {
		starts = h.planner.Plan(h.cluster(now, forecast.Series, next.waiting))
		why = bestTime
	}
	for _, r := range next.waiting {
		start := starts[r.Pod.UID]
		if !start.At.After(now) {
			h.release(r.Pod, why)
			continue
		}
		if start.At.Before(next.expires) {
			next.expires = start.At
		}
		chosen := &allowance.Hold{Until: start.At, Latest: r.Latest, Saves: start.Saves, Unit: forecast.Unit}
		h.edit(r.Pod.UID, func(e *entry) { e.hold = chosen })
		h.work.Add(r.Pod.UID)
	}
	h.planned = next
}

func (h *Holder) cluster(now time.Time, cost grid.Series, waiting []hold.Request) *hold.Cluster {
	// Listing a cache does not fail.
	nodes, _ := h.Nodes.List(labels.Everything())
	pods, _ := h.Pods.List(labels.Everything())
	slices.SortFunc(nodes, func(a, b *v1.Node) int { return cmp.Compare(a.Name, b.Name) })

	h.mu.Lock()
	active := slices.DeleteFunc(pods, func(pod *v1.Pod) bool {
		e, stopped := h.entries[pod.UID]
		held := stopped && e.released == ""
		return held || len(pod.Spec.SchedulingGates) > 0
	})
	h.mu.Unlock()
	return &hold.Cluster{Now: now, Cost: cost, Nodes: nodes, Sleeps: h.Sleeps, Active: active, CPURatio: h.CPURatio(), Waiting: waiting}
}
