// Package hold chooses when patient pods start, for the least added carbon or money.
// Layer: models, pure.
package hold

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/internal/grid"
)

// A Request is a pod that may be held.
type Request struct {
	Pod *v1.Pod
	// Latest is when it must be running on a node. The planner allows for a boot before that.
	Latest time.Time
}

// A Cluster is all that starts are chosen from.
type Cluster struct {
	Now time.Time
	// Cost is the grams or the money for a kWh.
	Cost  grid.Series
	Nodes []*v1.Node
	// Sleeps reports whether a node is switched off when it is empty.
	Sleeps func(*v1.Node) bool
	// Active are the pods that are on a node, or on their way to one. Those marked unschedulable are ignored.
	Active []*v1.Pod
	// CPURatio is the share of their requests that pods use.
	CPURatio float64
	// Waiting are the pods to choose for, oldest first.
	Waiting []Request
}

// A Start is when a pod is to be released. One that is not after Now means at once.
type Start struct {
	At time.Time
	// Saves is the grams or the money that it adds less than by starting now.
	Saves float64
}

// A Planner chooses starts. Its zero value is ready for use, and losing what it remembers is safe.
type Planner struct {
	// held are the starts last given to pods that were made to wait.
	held map[types.UID]Start
	// forecast is what all of them were last chosen by, at the time revised.
	forecast grid.Series
	revised  time.Time
}

// Plan returns a start for each waiting pod. It is to be called when a pod joins or leaves Waiting, when
// the forecast changes, when a start is due, and at least every Revision.
//
// Between revisions only new pods are chosen for. A start that has come is never put off.
func (p *Planner) Plan(c *Cluster) map[types.UID]Start {
	// 1. A pod starts at once unless a better time is found.
	starts := make(map[types.UID]Start, len(c.Waiting))
	jobs := make([]job, len(c.Waiting))
	for i, r := range c.Waiting {
		starts[r.Pod.UID] = Start{At: c.Now}
		jobs[i] = jobOf(r.Pod)
		jobs[i].cores = cmp.Or(jobs[i].cores, defaultCores)
	}
	before := p.held
	p.held = make(map[types.UID]Start, len(before))
	k := newCalendar(c, jobs)
	if k == nil {
		return starts
	}

	// 2. The pods that have a start take up their room, so that every choice counts all the others.
	for i, r := range c.Waiting {
		if start, held := before[r.Pod.UID]; held {
			k.book(&jobs[i], k.slotOf(start.At), jobs[i].runtime, 1)
		}
	}

	// 3. Choose, oldest first.
	revising := p.beginRevision(c)
	for i, r := range c.Waiting {
		start, held := before[r.Pod.UID]
		last := min(k.slotOf(r.Latest.Add(-k.fleet.lead)), len(k.cost))
		ahead := start.At.After(c.Now)
		tooLate := k.slotOf(start.At) > last
		reconsider := revising || tooLate
		rechoose := ahead && reconsider // a start that has come is never put off
		if !held || rechoose {
			start = k.rebook(&jobs[i], start, last)
		}
		if !start.At.IsZero() {
			p.held[r.Pod.UID] = start
			starts[r.Pod.UID] = start
		}
	}
	return starts
}

// beginRevision reports whether the pods that are held already are to be chosen for again.
func (p *Planner) beginRevision(c *Cluster) bool {
	forecast := c.Cost.Since(c.Now)
	if c.Now.Sub(p.revised).Abs() < Revision && slices.Equal(forecast, p.forecast.Since(c.Now)) {
		return false
	}
	p.forecast = slices.Clone(forecast)
	p.revised = c.Now
	return true
}

// Revision is how often starts are chosen again although nothing is known to have changed.
const Revision = 15 * time.Minute
