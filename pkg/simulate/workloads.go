package simulate

import (
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// workloads are the objects from which policies tell a pod's kind, as they do in a cluster.
// All pods are in one adopted namespace.
type workloads struct{ mobility.Index }

func newWorkloads() workloads {
	w := workloads{mobility.Index{}}
	w.Add("Namespace", &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault, Labels: map[string]string{apis.AdoptKey: "true"}}})
	return w
}

// own gives a pod the owner that goes with its kind. A fixed pod has none.
func (w workloads) own(pod *v1.Pod, row *trace.Pod) {
	switch {
	case row.Service:
		w.deploy(pod, 2)
	case row.Single:
		pod.Spec.Containers[0].ReadinessProbe = &v1.Probe{}
		w.deploy(pod, 1)
	case !row.Fixed:
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: row.Name, Controller: new(true)}}
	}
}

// deploy makes a pod one of a Deployment's replicas.
func (w workloads) deploy(pod *v1.Pod, replicas int32) {
	w.AddOwner(pod, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas},
	})
}

// forget lets go of the owners of a pod that has finished.
func (w workloads) forget(row *trace.Pod) {
	w.Remove("Deployment", metav1.NamespaceDefault, row.Name)
	w.Remove("ReplicaSet", metav1.NamespaceDefault, row.Name)
}
