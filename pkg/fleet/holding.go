package fleet

import v1 "k8s.io/api/core/v1"

// SetHolder says who decides which pods wait for a better time. It must be called before
// scheduling starts. Without it no pod is held.
func (f *Fleet) SetHolder(holds func(*v1.Pod) bool) { f.isHeld = holds }

// Holds reports whether a pod must stay out of the queue for now.
func (f *Fleet) Holds(pod *v1.Pod) bool { return f.isHeld != nil && f.isHeld(pod) }

// Sleeps reports whether a node is put to sleep once it is empty.
func (f *Fleet) Sleeps(node *v1.Node) bool {
	n := Node{Traits: *f.entry(node.Name).traitsOf(node)}
	n.notePower(&f.telemetry.Load().power, nil)
	return n.CanSleep
}

// CPURatio returns the share of their CPU requests that pods use.
func (f *Fleet) CPURatio() float64 { return f.telemetry.Load().snapshot.CPURatio }
