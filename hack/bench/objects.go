package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/simulate"
)

const (
	replicaSetPods = "replicasets"
	barePods       = "bare"
	replicas       = "replicas"
)

var workloads = []string{replicaSetPods, barePods, replicas}

const (
	seed = 1
	// replicaSets is how many take turns in replicaSetPods, so that no pod is like the one before.
	replicaSets = 100
	// maxPodsPerNode leaves room for every pod.
	maxPodsPerNode = 10
	zones          = 3
)

// unlikeNodes varies the example's servers in memory, reserved CPU, watts and carbon intensity.
func unlikeNodes(count int) []v1.Node {
	random, models := rand.New(rand.NewPCG(seed, 0)), simulate.Example(seed).Nodes
	nodes := make([]v1.Node, count)
	for i := range nodes {
		model, name, zone := models[random.IntN(len(models))], fmt.Sprintf("node-%d", i), random.IntN(zones)
		cores := model.Status.Allocatable.Cpu().Value()
		size := resources(cores*1000-random.Int64N(1000), cores<<(31+random.IntN(3)))
		size[v1.ResourcePods] = model.Status.Allocatable[v1.ResourcePods]
		nodes[i] = v1.Node{
			ObjectMeta: metav1.ObjectMeta{
				Name:   name,
				Labels: map[string]string{v1.LabelHostname: name, v1.LabelArchStable: "amd64", v1.LabelTopologyZone: fmt.Sprintf("zone-%d", zone)},
				Annotations: map[string]string{
					apis.PowerCurveKey:    scaled(energy.ForNode(model).Curve, 0.85+0.3*random.Float64()),
					apis.GridIntensityKey: fmt.Sprint(300 + 50*zone),
				},
			},
			Status: v1.NodeStatus{Capacity: size, Allocatable: size, Conditions: []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}}},
		}
	}
	return nodes
}

func scaled(curve energy.Curve, factor float64) string {
	var points []string
	for _, watts := range curve {
		points = append(points, fmt.Sprintf("%.1f", float64(watts)*factor))
	}
	return strings.Join(points, ",")
}

// workload returns a burst's pods, and the ReplicaSets that own them.
func workload(b *burst) (pods []*v1.Pod, owners []runtime.Object) {
	random := rand.New(rand.NewPCG(seed, 1))
	shapes := map[string]int{replicaSetPods: replicaSets, barePods: b.Pods, replicas: 1}[b.Workload]
	for i := range b.Pods {
		var pod *v1.Pod
		if i >= shapes {
			pod = pods[i%shapes].DeepCopy()
		} else {
			pod = newPod(b.Profile, resources(100+random.Int64N(3900), (128+random.Int64N(8064))<<20))
			if b.Workload != barePods {
				owners = append(owners, adopt(pod, fmt.Sprintf("app-%d", i)))
			}
		}
		pod.Name = fmt.Sprintf("pod-%d", i)
		pod.UID = types.UID(pod.Name)
		pods = append(pods, pod)
	}
	return pods, owners
}

func newPod(profile string, requests v1.ResourceList) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault},
		Spec: v1.PodSpec{SchedulerName: profile, Containers: []v1.Container{
			{Name: "main", Image: "app:1", Resources: v1.ResourceRequirements{Requests: requests}},
		}},
	}
}

// adopt returns a new ReplicaSet that owns the pod.
func adopt(pod *v1.Pod, name string) *appsv1.ReplicaSet {
	pod.Labels = map[string]string{"app": name}
	owner := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: name, UID: types.UID(name)},
		Spec:       appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
	}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	return owner
}

func resources(milliCPU, memory int64) v1.ResourceList {
	return v1.ResourceList{
		v1.ResourceCPU:    *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		v1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI),
	}
}
