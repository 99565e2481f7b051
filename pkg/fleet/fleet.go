// Package fleet is what plugins know of nodes and pods: annotations parsed once, and telemetry
// brought up to date with the pods placed since it was sampled.
//
// A scheduler has one [Fleet], which its background work keeps supplied with telemetry and settings. A
// plugin asks it for the [Cycle] of the [Pod] being placed, and asks that for its view of each [Node].
//
// Layer: fleet.
package fleet

import (
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/qps"
)

// A Fleet caches what the plugins of one scheduler know of the cluster. It is safe for concurrent use.
type Fleet struct {
	clock     clock.PassiveClock
	telemetry atomic.Pointer[published]
	model     atomic.Pointer[qps.Model]
	// reservedUntil is when, in Unix nanoseconds, the last reserve expires.
	reservedUntil atomic.Int64
	// firstTelemetry closes when cycles need wait no longer for the first snapshot. If it is nil, they never wait.
	firstTelemetry <-chan struct{}
	// isHeld tells which pods wait for a better time. It is nil outside the real scheduler.
	isHeld func(*v1.Pod) bool

	nodes sync.Map // node name → *entry
	// byGeneration finds most views without hashing a name, which was a sixth of a cycle.
	byGeneration [1 << 16]atomic.Pointer[Node]
	// lastPod and lastCycle spare each plugin a lookup, as all ask about the same pod in turn.
	lastPod   atomic.Pointer[Pod]
	lastCycle atomic.Pointer[Cycle]

	// mu guards the two fields below, and orders the writers of telemetry and of cycles.
	mu sync.Mutex
	// architectures counts the nodes of each CPU architecture.
	architectures map[string]int
	subscribers   []func()
}

// entry caches one node at two rates: traits change with the Node, the view also with
// its pods and its telemetry.
type entry struct {
	traits atomic.Pointer[Traits]
	view   atomic.Pointer[Node]
}

// New returns a Fleet without telemetry.
func New(clock clock.PassiveClock) *Fleet {
	f := &Fleet{clock: clock, architectures: map[string]int{}}
	f.telemetry.Store(&published{snapshot: telemetry.Empty()})
	return f
}

// SetModel puts a QPS model in force, or none if it is nil.
func (f *Fleet) SetModel(m *qps.Model) { f.model.Store(m) }

// After calls do once a time has passed. It reports false, and does nothing, under a clock
// that has no timers: whoever moves such a clock retries pods too.
func (f *Fleet) After(d time.Duration, do func()) bool {
	timers, ok := f.clock.(clock.WithDelayedExecution)
	if ok {
		timers.AfterFunc(d, do)
	}
	return ok
}

// NodeChanged follows the cluster's nodes; before is nil for a new one and after for a
// deleted one. It parses annotations ahead of the scheduling cycle that needs them.
func (f *Fleet) NodeChanged(before, after *v1.Node) {
	if after != nil {
		f.entry(after.Name).traitsOf(after)
		f.NoteReserve(after)
	} else if e, ok := f.nodes.LoadAndDelete(before.Name); ok {
		f.forget(e.(*entry).view.Load())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.countArchitecture(before, -1)
	f.countArchitecture(after, +1)
}

// NoteReserve tells cycles of a node's reserve. It is for one goroutine at a time.
func (f *Fleet) NoteReserve(node *v1.Node) {
	if expires := apis.ReserveOf(node).Expires; !expires.IsZero() {
		f.reservedUntil.Store(max(f.reservedUntil.Load(), expires.UnixNano()))
	}
}

func (f *Fleet) countArchitecture(node *v1.Node, change int) {
	if node == nil || node.Labels[v1.LabelArchStable] == "" {
		return
	}
	arch := node.Labels[v1.LabelArchStable]
	f.architectures[arch] += change
	if f.architectures[arch] <= 0 {
		delete(f.architectures, arch)
	}
}

// MixedArchitectures reports whether the nodes have more than one CPU architecture.
func (f *Fleet) MixedArchitectures() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.architectures) > 1
}

// generationSlot returns the place in byGeneration for a view. Generations share places, so the
// caller must check what it finds there.
func (f *Fleet) generationSlot(generation int64) *atomic.Pointer[Node] {
	return &f.byGeneration[uint16(generation)]
}

// forget lets go of a view that has been replaced.
func (f *Fleet) forget(n *Node) {
	if n != nil {
		f.generationSlot(n.generation).CompareAndSwap(n, nil)
	}
}

// entry returns a node's place in the cache, which it makes if there is none.
func (f *Fleet) entry(name string) *entry {
	e, ok := f.nodes.Load(name)
	if !ok {
		e, _ = f.nodes.LoadOrStore(name, &entry{})
	}
	return e.(*entry)
}

// traitsOf parses a Node, unless it is the very object that was parsed last.
func (e *entry) traitsOf(node *v1.Node) *Traits {
	if t := e.traits.Load(); t != nil && t.node == node {
		return t
	}
	t := &Traits{node: node, Machine: energy.ForNode(node), Reserve: apis.ReserveOf(node)}
	t.Settings, _ = apis.ReadNode(node)
	t.ReadySince, _ = apis.ReadySince(node)
	t.status = new(apis.PowerStatusOf(node))
	e.traits.Store(t)
	return t
}
