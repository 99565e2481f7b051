package record

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// requests is what pods take of a node's allocatable.
type requests struct{ milliCPU, memory, pods int64 }

// daemonPods are a node's DaemonSet and static pods, and the most that they have requested at once.
type daemonPods struct {
	pods map[*row]bool
	peak requests
}

// addDaemonPod counts a DaemonSet or static pod against its node, once it has one.
func (j *journal) addDaemonPod(r *row, node string) {
	if node == "" {
		return
	}
	if j.daemonPods[node] == nil {
		j.daemonPods[node] = &daemonPods{pods: map[*row]bool{}}
	}
	r.sharesWith = j.daemonPods[node]
	r.sharesWith.pods[r] = true
	var sum requests
	for p := range r.sharesWith.pods {
		sum = requests{sum.milliCPU + p.requests.milliCPU, sum.memory + p.requests.memory, sum.pods + 1}
	}
	peak := r.sharesWith.peak
	r.sharesWith.peak = requests{max(peak.milliCPU, sum.milliCPU), max(peak.memory, sum.memory), max(peak.pods, sum.pods)}
}

// seeNode keeps what a simulation reads. A node that leaves stays, since its pods stay in the trace.
func (j *journal) seeNode(node *v1.Node) {
	before := j.nodes[node.Name]
	// A node counts as cordoned only if it has been so throughout.
	cordoned := node.Spec.Unschedulable
	if before != nil && !before.Spec.Unschedulable {
		cordoned = false
	}
	j.nodes[node.Name] = &v1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, Annotations: node.Annotations},
		Spec:       v1.NodeSpec{Taints: node.Spec.Taints, Unschedulable: cordoned},
		Status:     v1.NodeStatus{Capacity: node.Status.Capacity, Allocatable: node.Status.Allocatable},
	}
	if before != nil {
		keepGPUs(j.nodes[node.Name], before)
	}
}

// fleet returns the nodes in order of name, each with the allocatable that its daemon pods leave for
// others. A full node keeps a millicore and a byte, since the simulator refuses one with nothing.
func (j *journal) fleet() (nodes []*v1.Node) {
	for _, name := range slices.Sorted(maps.Keys(j.nodes)) {
		node := j.nodes[name].DeepCopy()
		daemons := j.daemonPods[name]
		has := node.Status.Allocatable
		if daemons != nil && has != nil {
			has[v1.ResourceCPU] = *resource.NewMilliQuantity(max(has.Cpu().MilliValue()-daemons.peak.milliCPU, 1), resource.DecimalSI)
			has[v1.ResourceMemory] = *resource.NewQuantity(max(has.Memory().Value()-daemons.peak.memory, 1), resource.BinarySI)
			has[v1.ResourcePods] = *resource.NewQuantity(max(has.Pods().Value()-daemons.peak.pods, 0), resource.DecimalSI)
		}
		nodes = append(nodes, node)
	}
	return nodes
}
