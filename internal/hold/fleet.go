package hold

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/boottime"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

const (
	// bindMargin is for the scheduler to bind a released pod, and stopMargin for a node that has just begun to stop.
	bindMargin = 30 * time.Second
	stopMargin = 90 * time.Second
	// stepsPerNode and maxSteps set how finely a fleet's watts are tabulated.
	stepsPerNode = 64
	maxSteps     = 1 << 15
)

// A fleet is the nodes taken as one machine, which fills those that are on anyway and then wakes the best first.
type fleet struct {
	allocatable  map[v1.ResourceName]float64
	cores, bytes float64
	// lead is how long a released pod may need to get a node.
	lead    time.Duration
	members []member
	// charged is the watts for a demand of so many steps, by the cost function, and drawn by the curves alone.
	charged, drawn []float64
	stepsPerCore   float64
}

// A member is one node of a fleet. sleeps says that it is off unless these pods need it.
type member struct {
	energy.Machine
	cores  float64
	sleeps bool
}

// newFleet leaves out cordoned nodes. pinned names those that a pod without an end keeps awake.
func newFleet(c *Cluster, pinned map[string]bool) *fleet {
	f := &fleet{lead: bindMargin, allocatable: map[v1.ResourceName]float64{}}
	for _, node := range c.Nodes {
		cores := node.Status.Allocatable.Cpu().AsApproximateFloat64()
		if node.Spec.Unschedulable || cores <= 0 {
			continue
		}
		sleeps := c.Sleeps != nil && c.Sleeps(node)
		if sleeps {
			settings, _ := apis.ReadNode(node)
			status := apis.PowerStatusOf(node)
			f.lead = max(f.lead, bindMargin+stopMargin+boottime.Of(&settings, &status))
		}
		addResources(f.allocatable, node.Status.Allocatable)
		f.members = append(f.members, member{energy.ForNode(node), cores, sleeps && !pinned[node.Name]})
	}
	f.cores = f.allocatable[v1.ResourceCPU]
	f.bytes = f.allocatable[v1.ResourceMemory]
	return f
}

// room returns the cores that a job is priced as, which are more than it requests if memory runs out first.
func (f *fleet) room(j *job) float64 {
	if f.bytes <= 0 {
		return j.cores
	}
	return max(j.cores, j.bytes/f.bytes*f.cores)
}

// gpuWatts returns what a job's GPUs draw above their idle, on average over the fleet's.
func (f *fleet) gpuWatts(j *job) float64 {
	var watts, units float64
	for i := range f.members {
		gpus := &f.members[i].GPUs
		if wanted := j.requests[gpus.Resource]; wanted > 0 {
			watts += wanted * float64(gpus.WorkWatts(gpus.Units))
			units += gpus.Units
		}
	}
	return watts / max(units, 1)
}

// step returns the work of so many cores on the empty machine. usage is the share of them that is used.
func (m *member) step(cores, usage float64) energy.Step {
	return energy.Step{Added: cores / m.cores * usage, Reach: usage, FromStandby: m.sleeps}
}

// tabulate works out the watts for every demand, so that a pod's price in a slot is two look-ups.
func (f *fleet) tabulate(usage float64) {
	perCore := func(m *member) float64 { return float64(m.Cost(m.step(m.cores, usage))) / m.cores }
	slices.SortStableFunc(f.members, func(a, b member) int {
		switch {
		case a.sleeps == b.sleeps:
			return cmp.Compare(perCore(&a), perCore(&b))
		case a.sleeps:
			return 1
		}
		return -1
	})
	steps := min(stepsPerNode*len(f.members), maxSteps)
	f.stepsPerCore = float64(steps) / f.cores
	f.charged = make([]float64, steps+1)
	f.drawn = make([]float64, steps+1)

	// full sums up the members that demand has filled.
	var full struct{ cores, charged, drawn float64 }
	rest := f.members
	for i := 1; i <= steps; i++ {
		demand := float64(i) / f.stepsPerCore
		for ; len(rest) > 1 && demand > full.cores+rest[0].cores+1e-9; rest = rest[1:] {
			m := &rest[0]
			full.cores += m.cores
			full.charged += float64(m.Cost(m.step(m.cores, usage)))
			full.drawn += float64(m.Draw(m.step(m.cores, usage)))
		}
		step := rest[0].step(demand-full.cores, usage)
		f.charged[i] = full.charged + float64(rest[0].Cost(step))
		f.drawn[i] = full.drawn + float64(rest[0].Draw(step))
	}
}

// added returns the watts that more cores add to a demand, by one of the tables. Work that finds
// the fleet full is priced as the last that fits.
func (f *fleet) added(table []float64, demand, cores float64) float64 {
	demand = energy.Clamp(demand, 0, max(f.cores-cores, 0))
	return f.lookUp(table, demand+cores) - f.lookUp(table, demand)
}

func (f *fleet) lookUp(table []float64, demand float64) float64 {
	position := demand * f.stepsPerCore
	i := min(int(position), len(table)-2)
	return table[i] + (table[i+1]-table[i])*(position-float64(i))
}
