package power

import (
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// A round is one plan in the making.
type round struct {
	*Cluster
	history   *History
	placement Placement
	slots     []*slot
	byName    map[string]*slot
	// mixed says that the nodes differ in CPU architecture.
	mixed bool
	// strays remembers mayStray's answers, each of which takes a look at every node.
	strays map[origin]bool
	// effort is what the queue has cost so far; see maxEffort.
	effort int
	// wakeTime is the least that a wake takes, and reserve the room to keep for pods that cannot wait so long.
	wakeTime time.Duration
	reserve  Amount
	plan     Plan
}

// A slot is a node as it will be once this round's decisions have played out.
type slot struct {
	*Node
	*nodeHistory
	shape
	// pods leaves out the residents.
	pods []*Pod
	// taken says that this round has acted on it, or counts on it for a pending pod.
	taken bool
}

// A shape is the part of a slot that what-ifs change.
type shape struct {
	// open says that it takes pods, now or once it has booted.
	open bool
	free Amount
	// guests counts the pods that are not residents.
	guests int
}

// Decide plans one round. It leaves placement changed, for the caller to undo.
func Decide(c *Cluster, history *History, placement Placement) Plan {
	r := newRound(c, history, placement)
	// Need comes first, and a round that adds a node takes none away.
	r.answerSummonses()
	r.noteSurges(history.observe(c, r.housePending()))
	r.keepHeadroom()
	growing := len(r.plan.Actions) > 0
	r.continueDrains()
	r.findWhyAwake()
	if !growing {
		r.sleepEmpty()
		r.startDrain()
	}
	r.spreadReserve()
	return r.plan
}

func newRound(c *Cluster, history *History, placement Placement) *round {
	r := &round{Cluster: c, wakeTime: c.wakeTime(), history: history, placement: placement, byName: make(map[string]*slot, len(c.Nodes)), strays: map[origin]bool{}}
	if c.Explain {
		r.plan.Reasons = map[string]string{}
	}
	slots := make([]slot, len(c.Nodes))
	for i, n := range c.Nodes {
		s := &slots[i]
		*s = slot{Node: n, nodeHistory: history.node(n.Object.Name), shape: shape{free: n.size}}
		for _, p := range n.Pods {
			if s.free = s.free.minus(p.requests); !p.resident {
				s.pods = append(s.pods, p)
			}
		}
		s.guests = len(s.pods)
		if n.State == apis.Waking {
			r.open(s)
		}
		s.open = s.open || n.State == apis.Awake && apis.IsReady(n.Object)
		if s.guests > 0 || n.State != apis.Awake {
			s.emptySince = time.Time{}
		} else if s.emptySince.IsZero() {
			s.emptySince = c.Now
		}
		r.mixed = r.mixed || n.Object.Labels[v1.LabelArchStable] != c.Nodes[0].Object.Labels[v1.LabelArchStable]
		r.slots, r.byName[n.Object.Name] = append(r.slots, s), s
	}
	r.sizeReserve()
	return r
}

func (r *round) act(verb Verb, s *slot, format string, args ...any) {
	s.taken = true
	r.plan.Actions = append(r.plan.Actions, Action{Verb: verb, Node: s.Node, Reason: fmt.Sprintf(format, args...)})
}

// stays records why a node stays awake.
func (r *round) stays(s *slot, reason string) {
	if r.Explain {
		r.plan.Reasons[s.Object.Name] = reason
	}
}

func (r *round) open(s *slot) {
	s.open = true
	r.placement.SetNode(apis.AsIfAwake(s.Object))
}

func (s *slot) add(requests Amount) {
	s.free = s.free.minus(requests)
	s.guests++
}

// whatIf returns a function that restores every slot, and the placement, to as they are now.
func (r *round) whatIf() (undo func()) {
	mark, shapes := r.placement.Mark(), make([]shape, len(r.slots))
	for i, s := range r.slots {
		shapes[i] = s.shape
	}
	return func() {
		r.placement.Undo(mark)
		for i, s := range r.slots {
			s.shape = shapes[i]
		}
	}
}

// load estimates from requests, which can be moved about on paper as measurements cannot.
func (r *round) load(s *slot) float64 {
	return r.Telemetry.CPURatio * energy.Clamp(1-s.free.CPU/s.size.CPU, 0, 1)
}

// cost is the scheduler's own cost function for more cores on a node.
func (r *round) cost(s *slot, cores float64) energy.Watts {
	ratio := r.Telemetry.CPURatio
	return s.Machine.Cost(energy.Step{Load: r.load(s), Added: ratio * cores / s.size.CPU, Reach: ratio, FromStandby: s.guests == 0 && s.Pin == ""})
}
