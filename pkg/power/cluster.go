package power

import (
	"iter"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A Cluster is all that a plan is made from.
type Cluster struct {
	Now    time.Time
	Config *apis.Power
	// Nodes are in an order that does not change, which breaks ties.
	Nodes []*Node
	// Pending are the pods that a scheduler has found no node for, in its queue's order.
	Pending   []*Pod
	Telemetry *telemetry.Snapshot
	// LoadRequired says that Prometheus is configured, so that a node of unknown load stays on.
	LoadRequired bool
	// Adopted says that some namespace is. A pod that fitted elsewhere then restarts no idle timer.
	Adopted bool
	// NoSleep and NoDrain say why no node may begin that now, or are empty. Under NoSleep the
	// drains under way are given up, and under NoDrain those that still have pods to move.
	NoSleep, NoDrain string
	// Explain asks for Plan.Reasons and Plan.Blockers.
	Explain bool
	// Runs are those that begin within the Notice, the soonest first.
	Runs []Run
}

// Placement answers where pods would go, on a copy of the cluster that holds every node and
// every bound pod. A placement.Trial is one.
type Placement interface {
	SetNode(*v1.Node)
	Add(pod *v1.Pod, node string)
	Remove(*v1.Pod)
	Place(*v1.Pod) string
	FirstFit(pod *v1.Pod, nodes iter.Seq[string]) string
	Mark() int
	Undo(mark int)
}

// A Verb is what an action does.
type Verb string

// The verbs.
const (
	// Wake powers on a node that is Asleep.
	Wake Verb = "Wake"
	// Drain taints a node that is Awake. An empty node takes this step too, so that no pod
	// is on its way there when it stops.
	Drain Verb = "Drain"
	// Evict moves a pod off a node that is Draining.
	Evict Verb = "Evict"
	// Stop powers off a node that is Draining and empty.
	Stop Verb = "Stop"
	// Release returns a node that is Draining to Awake, because it is needed.
	Release Verb = "Release"
	// Abort does so because the drain failed, and backs the node off.
	Abort Verb = "Abort"
	// Retry ends the back-off of a node that is Failed, so that it is switched on again.
	Retry Verb = "Retry"
)

// An Action is one step to take now.
type Action struct {
	Verb Verb
	Node *Node
	// Pod is the one to evict.
	Pod    *Pod
	Reason string
	// Overlap says that an Evict starts the pod's replacement first, and ends the pod once that
	// serves. Meanwhile the pod is to be given as Moving.
	Overlap bool
	// Churn says that an Abort comes from pods coming and going, which is no fault of the node's.
	Churn bool
}

// A Plan is the outcome of one round.
type Plan struct {
	Actions []Action
	// Retries are for the Failed nodes that a pod needs.
	Retries []Action
	// Queued are the wakes and retries that power.stagger puts off. A later round plans them again.
	Queued []Action
	// Reserves are the changes to publish.
	Reserves []Reservation
	// Reasons says, by name, why each node that is awake stays so.
	Reasons map[string]string
	// Blockers lists, by name, all that keeps each of those from sleeping.
	Blockers map[string][]apis.Blocker
}

// A Reservation replaces a node's reserve.
type Reservation struct {
	Node    *Node
	Reserve apis.Reserve
}

// An Amount is CPU in cores and memory in bytes: a [telemetry.Requests], with the arithmetic that
// planning needs. Either converts to the other.
type Amount telemetry.Requests

func (a Amount) plus(b Amount) Amount   { return Amount{a.CPU + b.CPU, a.Memory + b.Memory} }
func (a Amount) minus(b Amount) Amount  { return Amount{a.CPU - b.CPU, a.Memory - b.Memory} }
func (a Amount) times(f float64) Amount { return Amount{a.CPU * f, a.Memory * f} }

func (a Amount) atLeast(b Amount) Amount { return Amount{max(a.CPU, b.CPU), max(a.Memory, b.Memory)} }
func (a Amount) atMost(b Amount) Amount  { return Amount{min(a.CPU, b.CPU), min(a.Memory, b.Memory)} }

// holds allows for the rounding of sums of millicores.
func (a Amount) holds(b Amount) bool { return b.CPU <= a.CPU+1e-6 && b.Memory <= a.Memory+1 }

func wattHours(w energy.Watts, d time.Duration) float64 { return float64(w) * d.Hours() }
