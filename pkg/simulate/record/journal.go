package record

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/internal/hold/allowance"
	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// late is the delay beyond which a change is dated by the cluster's timestamp, which has
// only whole seconds, and not by when it was seen.
const late = 3 * time.Second

// A journal follows pods and nodes as the informers show them, and turns that into a recording.
type journal struct {
	start time.Time
	nodes map[string]*v1.Node
	rows  []*row
	// present has every pod that still exists, finished or not.
	present map[types.UID]*row
	// names counts the pods that have had each name.
	names  map[string]int
	others others
	// daemonPods are by the name of their node.
	daemonPods map[string]*daemonPods
}

// A row is one pod's life. A time is zero until it has happened.
type row struct {
	// name is empty for a pod that stays out of the trace.
	name                           string
	arrived, bound, started, ended time.Time
	due                            time.Time
	requests                       requests
	nature                         nature
	expected                       time.Duration
	// extended are its requests for extended resources, of which its node tells which are GPUs.
	extended map[v1.ResourceName]int64
	// node is where it was bound, and found says that it was there when the recording began.
	node  string
	found bool
	// sharesWith is, for a DaemonSet or static pod, all such pods of its node.
	sharesWith *daemonPods
	// allowance is how long it may be held, and held says that this was read from a recorded hold.
	allowance time.Duration
	held      bool
}

func newJournal(start time.Time) *journal {
	return &journal{
		start: start, nodes: map[string]*v1.Node{}, present: map[types.UID]*row{}, names: map[string]int{},
		others: others{objects: mobility.Index{}.Find}, daemonPods: map[string]*daemonPods{},
	}
}

// seePod notes a pod's state. initial says that it was so before the recording began.
func (j *journal) seePod(pod *v1.Pod, now time.Time, initial bool) {
	if initial {
		now = j.start
	}
	r := j.present[pod.UID]
	if r == nil {
		r = &row{arrived: date(pod.CreationTimestamp.Time, j.start, now), found: initial && pod.Spec.NodeName != ""}
		j.present[pod.UID] = r
		if initial && apis.HasEnded(pod) {
			r.ended = now
		} else if !apis.BelongsToNode(pod) {
			r.name = j.uniqueName(pod)
			j.rows = append(j.rows, r)
		}
	}
	if !r.ended.IsZero() {
		return
	}
	asks := telemetry.PodResource(pod).Resource
	r.requests = requests{asks.GetMilliCPU(), asks.GetMemory(), 1}
	r.extended = asks.GetScalarResources()
	r.due = apis.DeadlineOf(pod).Due
	r.expected = apis.ExpectedRuntime(pod).Round(time.Millisecond)
	r.noteAllowance(pod)
	r.node = pod.Spec.NodeName
	// By the time a pod is deleted, its workload may have shrunk or gone.
	if r.nature.way == "" || pod.DeletionTimestamp == nil {
		r.nature = j.natureOf(pod)
	}
	r.advance(pod, now)
	if r.name == "" {
		j.addDaemonPod(r, pod.Spec.NodeName)
	}
	if apis.HasEnded(pod) {
		j.end(r, date(apis.FinishTime(pod), r.latest(), now))
	}
}

// noteAllowance notes how long the pod may be held. A hold that the scheduler recorded is preferred
// to the annotation, because it also counts the Namespace's default and the Job's limits.
func (r *row) noteAllowance(pod *v1.Pod) {
	if hold := allowance.HoldOf(pod); hold != nil {
		r.held = true
		r.allowance = max(hold.Latest.Sub(r.arrived), 0).Round(time.Millisecond)
	}
	if !r.held {
		asked, _ := apis.DeferOf(pod.Annotations)
		r.allowance = max(r.allowance, asked.Round(time.Millisecond)) // removing the annotation releases a pod
	}
}

// advance notes when the pod was bound and when it started, once each has happened.
func (r *row) advance(pod *v1.Pod, now time.Time) {
	if r.bound.IsZero() && pod.Spec.NodeName != "" {
		r.bound = date(apis.BindTime(pod), r.arrived, now)
	}
	if stamp, ran := apis.StartTime(pod); ran && r.started.IsZero() && !r.bound.IsZero() {
		r.started = date(stamp, r.bound, now)
	}
}

// deadline returns when the pod is due, counted from start. It is 0 for a pod that has no
// deadline, or that was due before it entered the recording.
func (r *row) deadline(start time.Time) time.Duration {
	if r.due.Sub(r.arrived) < time.Second {
		return 0
	}
	return r.due.Sub(start).Round(time.Millisecond)
}

// latest returns the time of the last thing that is known to have happened to the pod.
func (r *row) latest() time.Time { return cmp.Or(r.started, r.bound, r.arrived) }

// date returns the time to record for something that was seen now. That is the cluster's stamp
// if the news came late, and otherwise now. It is never before earliest.
func date(stamp, earliest, now time.Time) time.Time {
	if stamp.IsZero() || now.Sub(stamp) <= late {
		stamp = now
	}
	if stamp.Before(earliest) {
		return earliest
	}
	return stamp
}

// uniqueName returns a pod's name in the trace. A name that is used again gets a number, after a
// character that no pod's name has.
func (j *journal) uniqueName(pod *v1.Pod) string {
	name := pod.Namespace + "/" + pod.Name
	j.names[name]++
	if j.names[name] > 1 {
		return fmt.Sprintf("%s~%d", name, j.names[name])
	}
	return name
}

func (j *journal) end(r *row, at time.Time) {
	r.ended = at
	if r.sharesWith != nil {
		delete(r.sharesWith.pods, r)
	}
}

func (j *journal) remove(uid types.UID, now time.Time) {
	if r := j.present[uid]; r != nil && r.ended.IsZero() {
		j.end(r, now)
	}
	delete(j.present, uid)
}

// reconcile takes a list of all pods as the present state.
func (j *journal) reconcile(pods []v1.Pod, now time.Time) {
	listed := map[types.UID]bool{}
	for i := range pods {
		listed[pods[i].UID] = true
	}
	for uid := range j.present {
		if !listed[uid] {
			j.remove(uid, now)
		}
	}
	for i := range pods {
		j.seePod(&pods[i], now, false)
	}
}

// recording returns what is known, as if every pod ended now.
func (j *journal) recording(now time.Time) *Recording {
	span := func(from, to time.Time) time.Duration { return max(to.Sub(from), 0).Round(time.Millisecond) }
	out := &Recording{Nodes: j.fleet(), Length: span(j.start, now), Notes: j.notes()}
	for _, r := range j.rows {
		if r.bound.IsZero() {
			out.NeverBound++
			continue
		}
		ended := cmp.Or(r.ended, now)
		started := cmp.Or(r.started, ended)
		pod := trace.Pod{
			Name: r.name, Arrival: span(j.start, r.arrived), Startup: span(r.bound, started), Duration: span(started, ended),
			MilliCPU: r.requests.milliCPU, Memory: r.requests.memory, GPUs: r.extended[gpuResourceOf(j.nodes[r.node])], Usage: 1,
			Deadline: r.deadline(j.start), Expected: r.expected, Defer: r.allowance,
		}
		switch r.nature.way {
		case mobility.Evict:
			pod.Service = true
		case mobility.Overlap, mobility.Restart:
			pod.Single = true
		default:
			pod.Fixed = !r.nature.job
		}
		// Only these pods keep their node. Placing the others is what a replay is for.
		keepsNode := r.found || r.nature.tied
		if keepsNode && j.nodes[r.node] != nil {
			pod.Node = r.node
		}
		out.Pods = append(out.Pods, pod)
	}
	slices.SortStableFunc(out.Pods, func(a, b trace.Pod) int { return cmp.Compare(a.Arrival, b.Arrival) })
	return out
}
