package plugintest

import (
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pairs reads text such as "a=1 b=2".
func Pairs(text string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		pairs[key] = value
	}
	return pairs
}

// Resources reads text such as "cpu=2 memory=1Gi".
func Resources(text string) v1.ResourceList {
	list := v1.ResourceList{}
	for name, amount := range Pairs(text) {
		list[v1.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

// Container returns a container with the given requests.
func Container(requests string) v1.Container {
	return v1.Container{Name: "main", Resources: v1.ResourceRequirements{Requests: Resources(requests)}}
}

// Pod returns a pod of one container, after any edits.
func Pod(requests string, edits ...func(*v1.Pod)) *v1.Pod {
	pod := &v1.Pod{Spec: v1.PodSpec{Containers: []v1.Container{Container(requests)}}}
	for _, edit := range edits {
		edit(pod)
	}
	return pod
}

// A Node is a node and its pods. Its methods return changed copies.
type Node struct {
	*v1.Node
	Pods []*v1.Pod
}

// NewNode returns an empty node that is not Ready.
func NewNode(allocatable string) Node {
	return Node{Node: &v1.Node{Status: v1.NodeStatus{Allocatable: Resources(allocatable)}}}
}

// With adds pods.
func (n Node) With(pods ...*v1.Pod) Node {
	n.Pods = append(pods[:len(pods):len(pods)], n.Pods...)
	return n
}

// Holding adds a pod with the given requests.
func (n Node) Holding(requests string) Node { return n.With(Pod(requests)) }

// Annotated adds annotations, written as Pairs.
func (n Node) Annotated(pairs string) Node {
	n.Node = n.DeepCopy()
	for key, value := range Pairs(pairs) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, key, value)
	}
	return n
}

// Labelled replaces the labels, written as Pairs.
func (n Node) Labelled(pairs string) Node {
	n.Node = n.DeepCopy()
	n.Labels = Pairs(pairs)
	return n
}

// Ready sets the Ready condition, as of some time before Now.
func (n Node) Ready(status v1.ConditionStatus, ago time.Duration) Node {
	n.Node = n.DeepCopy()
	n.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: status, LastTransitionTime: metav1.NewTime(Now.Add(-ago))}}
	return n
}
