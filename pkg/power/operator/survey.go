package operator

import (
	"cmp"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power"
)

// A survey is the planner's input, with what the operator must remember of making it.
type survey struct {
	power.Cluster
	byName map[string]*power.Node
	status map[string]apis.PowerStatus
	// cannotSleep differs from a node's Pin in Observe, which previews nodes that lack a driver.
	cannotSleep map[string]string
}

func (o *Operator) survey(nodes []*v1.Node, pods []*v1.Pod, config *apis.Configuration, mode apis.PowerMode) (*survey, error) {
	v := o.view
	if err := v.sync(nodes, pods, config.Power.Drain.OtherSchedulers); err != nil {
		return nil, err
	}
	s := &survey{
		Cluster: power.Cluster{Now: o.Clock.Now(), Config: &config.Power, Telemetry: o.Telemetry(), Explain: true},
		byName:  map[string]*power.Node{}, status: map[string]apis.PowerStatus{}, cannotSleep: map[string]string{},
	}
	s.NoDrain = whyTelemetryIsStale(s.Telemetry, &config.Telemetry, s)
	s.Telemetry = cmp.Or(s.Telemetry, telemetry.Empty())
	v.placer.Fleet.SetTelemetry(s.Telemetry)
	for _, object := range v.nodes {
		s.addNode(object)
	}
	slices.SortFunc(s.Nodes, func(a, b *power.Node) int { return strings.Compare(a.Object.Name, b.Object.Name) })
	s.addPods(v)
	if err := s.countWorkloads(v); err != nil {
		return nil, err
	}
	if err := o.protect(s, mode); err != nil {
		return nil, err
	}
	o.lookAhead(s, mode)
	return s, nil
}

// lookAhead queues the expected pods behind the real ones, and notes how early they must be known.
func (o *Operator) lookAhead(s *survey, mode apis.PowerMode) {
	var longest time.Duration
	for _, n := range s.Nodes {
		if n.Pin == "" && mode == apis.Active {
			longest = max(longest, n.BootTime)
		}
	}
	if o.longestBoot.Store(int64(longest)); o.Expected != nil {
		for _, pod := range o.Expected() {
			s.Pending = append(s.Pending, power.NewExpectedPod(pod))
		}
	}
}

func (s *survey) addNode(object *v1.Node) {
	name, status, n := object.Name, apis.PowerStatusOf(object), power.NewNode(object)
	n.State, n.RetryAfter = status.State, status.RetryAfter
	if status.State != apis.Awake || status.Since.After(n.Since) {
		n.Since = status.Since
	}
	if _, annotated := object.Annotations[apis.BootTimeKey]; !annotated && status.BootSeconds > 0 {
		n.BootTime = apis.Seconds(status.BootSeconds)
	}
	switch {
	case status.State == apis.Failed:
		s.NoSleep = "node " + name + " failed to wake, which pauses all sleeping"
	case status.State == apis.Asleep && n.Pin != "":
		n.Summons = "it may no longer sleep: " + n.Pin
	case status.State == apis.Asleep && !status.Proven:
		n.Summons = "its first sleep is followed by a trial wake"
	}
	s.Nodes, s.byName[name], s.status[name] = append(s.Nodes, n), n, status
}

func (s *survey) addPods(v *view) {
	for _, p := range v.pods {
		if n := s.byName[p.Object.Spec.NodeName]; n != nil {
			n.Pods = append(n.Pods, p)
		} else if isUnschedulable(p.Object) {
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

// isUnschedulable takes a scheduler's word for it. A gated pod, or one whose scheduler does
// not exist, would keep nodes awake for nothing. A DaemonSet's pod needs only its own node.
func isUnschedulable(pod *v1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !apis.BelongsToNode(pod) &&
		slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool {
			return c.Type == v1.PodScheduled && c.Reason == v1.PodReasonUnschedulable
		})
}

// whyTelemetryIsStale tells a cluster whose telemetry has failed from one that has none,
// which plans on requests.
func whyTelemetryIsStale(snapshot *telemetry.Snapshot, config *apis.Telemetry, s *survey) string {
	if snapshot == nil || s.Now.Sub(snapshot.Time) > config.MaxAge.Duration+config.Timeout.Duration {
		return "telemetry is stale"
	}
	if !snapshot.HasLoad && (config.Prometheus.URL != "" || len(snapshot.Faults) > 0) {
		return "telemetry gives no node's load; mend it or, if you have no Prometheus, set telemetry.prometheus.url to \"\""
	}
	for _, sample := range snapshot.Nodes {
		if len(snapshot.Faults) > 0 && sample.Origins[telemetry.CPU].Bridged() {
			return "telemetry is stale"
		}
	}
	return ""
}
