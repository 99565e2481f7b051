package objects

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
)

// Pods returns the set's Pods with the API's defaults. Those without a namespace are put
// in the one given.
func (s *Set) Pods(namespace string) ([]*v1.Pod, error) {
	pods := OfType[*v1.Pod](s)
	for _, pod := range pods {
		if err := complete(pod, namespace); err != nil {
			return nil, s.errorf("pod %s: %v", pod.Name, err)
		}
	}
	return pods, nil
}

// Workload returns one pod: a Pod of the set, or one made from a workload's template.
// name, as web or deployment/web, chooses among several and may otherwise be empty.
func (s *Set) Workload(name, namespace string) (*v1.Pod, error) {
	all := slices.DeleteFunc(slices.Clone(s.Objects), func(o runtime.Object) bool { return podOf(o) == nil })
	chosen := slices.DeleteFunc(slices.Clone(all), func(o runtime.Object) bool {
		return name != "" && name != nameOf(o) && name != describe(o)
	})
	switch {
	case len(all) == 0:
		return nil, s.errorf("there is no pod in it; give a Pod, or a workload such as a Deployment or a Job")
	case len(chosen) == 0:
		return nil, s.errorf("there is no %s in it; name one of %s", name, list(all))
	case len(chosen) > 1:
		return nil, s.errorf("it has %d pods or workloads; name one of %s", len(chosen), list(chosen))
	}
	if set, ok := chosen[0].(*appsv1.StatefulSet); ok && len(set.Spec.VolumeClaimTemplates) > 0 {
		s.warnf("the volumeClaimTemplates of %s are left out, and its volumes may rule out more nodes", describe(set))
	}
	pod := podOf(chosen[0])
	if err := complete(pod, namespace); err != nil {
		return nil, s.errorf("%s: %v", describe(chosen[0]), err)
	}
	return pod, nil
}

func list(objects []runtime.Object) string {
	const most = 10
	var names []string
	for _, object := range objects[:min(len(objects), most)] {
		names = append(names, describe(object))
	}
	if len(objects) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// podOf returns a Pod itself, or a pod made from a workload's template. It returns nil for any other object.
func podOf(object runtime.Object) *v1.Pod {
	var template *v1.PodTemplateSpec
	switch o := object.(type) {
	case *v1.Pod:
		return o
	case *v1.PodTemplate:
		template = &o.Template
	case *v1.ReplicationController:
		template = o.Spec.Template
	case *appsv1.Deployment:
		template = &o.Spec.Template
	case *appsv1.ReplicaSet:
		template = &o.Spec.Template
	case *appsv1.StatefulSet:
		template = &o.Spec.Template
	case *appsv1.DaemonSet:
		template = &o.Spec.Template
	case *batchv1.Job:
		template = &o.Spec.Template
	case *batchv1.CronJob:
		template = &o.Spec.JobTemplate.Spec.Template
	}
	if template == nil {
		return nil
	}
	owner := object.(metav1.Object)
	pod := &v1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name = nameOf(object)
	pod.Namespace = owner.GetNamespace()
	pod.UID = owner.GetUID()
	return pod
}

// complete does what the API server does to a new pod, short of admission.
func complete(pod *v1.Pod, namespace string) error {
	pod.Name = nameOf(pod)
	pod.Namespace = cmp.Or(pod.Namespace, namespace)
	if pod.Name == "" {
		return errors.New("there is no name; set metadata.name")
	}
	if len(pod.Spec.Containers) == 0 {
		return errors.New("there are no containers; check the indentation under spec")
	}
	corev1.SetObjectDefaults_Pod(pod)
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for name, amount := range c.Resources.Requests {
			if amount.Sign() < 0 {
				return fmt.Errorf("container %s requests %s of %s; it must be 0 or more", c.Name, &amount, name)
			}
		}
	}
	if pod.Spec.Resources == nil {
		return nil
	}
	// Upstream defaults pod-level resources on its internal type alone.
	var internal core.Pod
	if err := corev1.Convert_v1_Pod_To_core_Pod(pod, &internal, nil); err != nil {
		return err
	}
	podutil.DefaultPodLevelResources(&internal)
	return corev1.Convert_core_ResourceRequirements_To_v1_ResourceRequirements(internal.Spec.Resources, pod.Spec.Resources, nil)
}
