package cluster

import (
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An Option changes a node or a pod as it is built.
type Option func(metav1.Object)

// Node returns an amd64 node with the given allocatable resources, which has just become Ready.
func Node(name, cpu, memory string, options ...Option) *v1.Node {
	allocatable := resources(cpu, memory)
	allocatable[v1.ResourcePods] = resource.MustParse("10000")
	node := &v1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: map[string]string{v1.LabelHostname: name, v1.LabelOSStable: "linux", v1.LabelArchStable: "amd64"},
		},
		Status: v1.NodeStatus{Capacity: allocatable, Allocatable: allocatable},
	}
	ReadyFor(0)(node)
	for _, option := range options {
		option(node)
	}
	return node
}

// Pod returns a pod in the default namespace, with the given requests, for the named profile.
func Pod(name, profile, cpu, memory string, options ...Option) *v1.Pod {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault},
		Spec: v1.PodSpec{
			SchedulerName: profile,
			Containers: []v1.Container{{
				Name:      "main",
				Image:     "busybox",
				Resources: v1.ResourceRequirements{Requests: resources(cpu, memory)},
			}},
		},
	}
	for _, option := range options {
		option(pod)
	}
	return pod
}

// Label sets a label on a node or a pod.
func Label(key, value string) Option {
	return func(object metav1.Object) { object.SetLabels(with(object.GetLabels(), key, value)) }
}

// Annotation sets an annotation on a node or a pod.
func Annotation(key, value string) Option {
	return func(object metav1.Object) { object.SetAnnotations(with(object.GetAnnotations(), key, value)) }
}

// ReadyFor sets how long a node has been Ready.
func ReadyFor(uptime time.Duration) Option {
	return func(object metav1.Object) {
		object.(*v1.Node).Status.Conditions = []v1.NodeCondition{{
			Type:               v1.NodeReady,
			Status:             v1.ConditionTrue,
			LastHeartbeatTime:  metav1.Now(),
			LastTransitionTime: metav1.NewTime(time.Now().Add(-uptime)),
		}}
	}
}

// Spec edits a pod's spec.
func Spec(edit func(*v1.PodSpec)) Option {
	return func(object metav1.Object) { edit(&object.(*v1.Pod).Spec) }
}

func resources(cpu, memory string) v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu), v1.ResourceMemory: resource.MustParse(memory)}
}

func with(values map[string]string, key, value string) map[string]string {
	if values == nil {
		values = map[string]string{}
	}
	values[key] = value
	return values
}
