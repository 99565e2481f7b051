package operator

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power"
)

// A survey is the planner's input, with what the operator must remember of making it.
type survey struct {
	power.Cluster
	byName map[string]*power.Node
	status map[string]apis.PowerStatus
	// pins are each node's lasting blockers. In Observe the planner is given only some, so that it
	// previews nodes that lack a driver.
	pins map[string]guard.Blockers
	// errors are what each node's driver and agent have failed at.
	errors  map[string][]nodeError
	budgets mobility.Budgets
	// warnings are for the report.
	warnings []string
}

// survey turns what the round has read into the planner's input.
func (r *round) survey() (*survey, error) {
	v := r.view
	if err := v.sync(r.nodes, r.pods, r.config.Drain.OtherSchedulers); err != nil {
		return nil, err
	}
	s := &survey{
		Cluster: power.Cluster{Now: r.Clock.Now(), Config: r.config, Explain: true},
		byName:  map[string]*power.Node{}, status: map[string]apis.PowerStatus{}, pins: map[string]guard.Blockers{}, errors: map[string][]nodeError{},
	}
	var err error
	s.Adopted, err = v.anyAdopted()
	if err != nil {
		return nil, err
	}
	s.Telemetry = r.freshTelemetry()
	s.LoadRequired = r.telemetry.Prometheus.URL != ""
	s.NoDrain = whyTelemetryIsStale(s.Telemetry, r.telemetry)
	s.NoSleep = r.noSleep
	v.placer.Fleet.SetTelemetry(s.Telemetry)
	for _, object := range v.nodes {
		s.byName[object.Name] = power.NewNode(object)
		s.Nodes = append(s.Nodes, s.byName[object.Name])
	}
	slices.SortFunc(s.Nodes, func(a, b *power.Node) int { return strings.Compare(a.Object.Name, b.Object.Name) })
	for _, n := range s.Nodes {
		r.addStatus(s, n)
	}
	s.addPods(v)
	if err := s.countWorkloads(v); err != nil {
		return nil, err
	}
	if err := r.askGuard(s); err != nil {
		return nil, err
	}
	s.noteOverdueDevices()
	v.shareSleepers(s)
	if err := v.awaitRollouts(s); err != nil {
		return nil, err
	}
	s.warnOfHostPorts()
	s.warnOfKeepAwake()
	r.lookAhead(s)
	return s, nil
}

// addStatus gives a node its stored power state, and what follows from that for the plan.
func (r *round) addStatus(s *survey, n *power.Node) {
	name := n.Object.Name
	status := apis.PowerStatusOf(n.Object)
	s.status[name] = status
	n.SetStatus(status, s.Now)
	switch status.State {
	case apis.Failed:
		s.NoSleep = "node " + name + " failed to wake, which pauses all sleeping"
	case apis.Asleep:
		if r.config.DriversOf(name) == nil {
			n.Summons = "its drivers were removed while it slept"
		}
	case apis.Waking:
		// It is still tried, but a pod that another node could take does not wait for it.
		silence := r.config.Timeouts.Silence.Duration
		mayBeDead := status.Unexpected && s.Now.Sub(status.Since) > n.BootTime+silence
		n.Unreachable = r.failingFor[name] >= silence || mayBeDead
	}
}

// addPods gives each node its pods, and lists the pending ones in the order of the scheduler's queue.
func (s *survey) addPods(v *view) {
	for _, p := range v.pods {
		if n := s.byName[p.Object.Spec.NodeName]; n != nil {
			n.Pods = append(n.Pods, p)
		} else if isUnschedulable(p.Object) && !s.waitsForItsNode(p.Object) {
			s.Pending = append(s.Pending, p)
		}
	}
	order := func(a, b *power.Pod) int {
		return cmp.Or(cmp.Compare(corev1.PodPriority(b.Object), corev1.PodPriority(a.Object)),
			apis.QueueTime(a.Object).Compare(apis.QueueTime(b.Object)), cmp.Compare(a.Object.UID, b.Object.UID))
	}
	slices.SortFunc(s.Pending, order)
	for _, n := range s.Nodes {
		slices.SortFunc(n.Pods, order)
	}
}

// isUnschedulable reports whether a scheduler has found no node for a pod. Other unbound pods do not
// count: a gated one, or one whose scheduler does not exist, would keep nodes awake for nothing. A
// DaemonSet's pod needs only its own node.
func isUnschedulable(pod *v1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !apis.BelongsToNode(pod) &&
		slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool {
			return c.Type == v1.PodScheduled && c.Reason == v1.PodReasonUnschedulable
		})
}

// freshTelemetry returns the latest snapshot or, if that is too old to act on, an empty one.
func (r *round) freshTelemetry() *telemetry.Snapshot {
	snapshot := r.Telemetry()
	if snapshot == nil || r.Clock.Since(snapshot.Time) > r.telemetry.MaxAge.Duration+r.telemetry.Timeout.Duration {
		return telemetry.Empty()
	}
	return snapshot
}

// whyTelemetryIsStale tells a cluster whose telemetry has failed from one that has none,
// which plans on requests.
func whyTelemetryIsStale(snapshot *telemetry.Snapshot, config *apis.Telemetry) string {
	if snapshot.Time.IsZero() {
		return "telemetry is stale"
	}
	expectsLoad := config.Prometheus.URL != "" || len(snapshot.Faults) > 0
	if expectsLoad && !snapshot.HasLoad {
		return "telemetry gives no node's load; mend it or, if you have no Prometheus, set telemetry.prometheus.url to \"\""
	}
	for _, sample := range snapshot.Nodes {
		if len(snapshot.Faults) > 0 && sample.Origins[telemetry.CPU].Bridged() {
			return "telemetry is stale"
		}
	}
	return ""
}
