package power

import (
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// A round is one call of Decide: its input, its working copy of the nodes, and the plan so far.
type round struct {
	*Cluster
	history    *History
	placement  Placement
	candidates []*candidate
	byName     map[string]*candidate
	// mixedArch says that the nodes differ in CPU architecture.
	mixedArch bool
	// changesArch remembers mayChangeArch's answers, each of which takes a look at every node.
	changesArch map[archQuestion]bool
	// effort counts the questions put to the scheduling framework about pending pods; see maxEffort.
	effort int
	// wakeTime is the least that a wake takes, and reserve the room to keep for pods that cannot wait so long.
	wakeTime time.Duration
	reserve  Amount
	// overrun is the one to publish with the reserve.
	overrun float64
	// onTrial is the node that is on its first sleep, with drivers that have yet to bring it back.
	// Only one may be, so that faulty drivers strand at most one.
	onTrial *candidate
	plan    Plan
	// keptCount is the number of nodes that power.keepAwake wants, now or soon.
	keptCount int
	// gpuResources name the GPUs whose watts are known, and leastCardIdle is the least that one idles at.
	gpuResources  []v1.ResourceName
	leastCardIdle energy.Watts
}

// Decide plans one round: which nodes to wake, which drains to begin, continue or give up, and
// which empty nodes to stop. It only plans, and the caller carries the Plan out.
//
// It updates history, which the caller passes to the next round. It leaves placement changed, for
// the caller to undo.
func Decide(c *Cluster, history *History, placement Placement) Plan {
	r := newRound(c, history, placement)

	// 1. Bring back the nodes that must be up although no pending pod asks for them.
	r.wakeRequired()
	r.wakeForWindows()

	// 2. Find each pending pod a node, bringing one back where needed. Then learn the sizes and the
	// urgency of the new pods, which set the headroom and the reserve.
	placed := r.placePending()
	newWithDeadline := history.observe(c, placed, r.gpuResources)
	r.noteUrgentArrivals(newWithDeadline)

	// 3. Wake nodes until the headroom and the reserve are there, and the runs that are due have room.
	r.keepHeadroom()
	r.placeRuns()
	broughtNodeBack := len(r.plan.Actions) > 0 // every action so far is a Wake or a Release

	// 4. Take the next step of each drain that an earlier round began, or give it up.
	r.continueDrains()

	// 5. Note why each awake node stays so. The next step may make that more exact.
	r.explainAwake()

	// 6. Begin new drains: of the nodes that have idled long enough, and of at most one whose pods
	// fit elsewhere. A round that has just found the cluster too small does not shrink it.
	if !broughtNodeBack {
		r.sleepEmpty()
		r.startDrain()
	}

	// 7. Lay the reserve over the room that is left.
	r.releasePromises()
	r.spreadReserve()

	// 8. Queue the wakes that power.stagger does not allow yet.
	r.staggerWakes()
	return r.plan
}

// newRound makes a candidate of each node, and works out what all the steps share.
func newRound(c *Cluster, history *History, placement Placement) *round {
	r := &round{
		Cluster: c, wakeTime: c.wakeTime(), history: history, placement: placement,
		byName: make(map[string]*candidate, len(c.Nodes)), changesArch: map[archQuestion]bool{},
	}
	if c.Explain {
		r.plan.Reasons = map[string]string{}
		r.plan.Blockers = map[string][]apis.Blocker{}
	}
	candidates := make([]candidate, len(c.Nodes))
	for i, n := range c.Nodes {
		r.addCandidate(&candidates[i], n)
	}
	r.weighSupplies()
	r.overrun = r.overrunToPublish()
	r.sizeReserve()
	r.timeIdling()
	r.keptCount = r.countToKeep()
	return r
}

// act adds an action to the plan, and claims its node.
func (r *round) act(verb Verb, node *candidate, format string, args ...any) {
	node.claimed = true
	if verb == Drain && node.Unproven {
		r.onTrial = node
	}
	r.plan.Actions = append(r.plan.Actions, Action{Verb: verb, Node: node.Node, Reason: fmt.Sprintf(format, args...)})
}

// setReason records why a node stays awake.
func (r *round) setReason(node *candidate, reason string) {
	if r.Explain {
		r.plan.Reasons[node.Object.Name] = reason
	}
}
