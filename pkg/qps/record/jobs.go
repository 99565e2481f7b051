package record

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	helpers "k8s.io/component-helpers/resource"
	defaults "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/apis"
)

// RoleKey labels a recording's Jobs and pods, with RoleLoad or RoleWorkload.
const (
	RoleKey      = "wattpack.io/qps-record"
	RoleLoad     = "load"
	RoleWorkload = "workload"
)

// keepFinished is how long the cluster keeps a Job that a killed recording left.
const keepFinished = 10 * time.Minute

// pinned returns a Job that runs a pod once on a node, and goes away by itself.
func pinned(role, node string, template *v1.PodTemplateSpec, limit time.Duration) *batchv1.Job {
	template = template.DeepCopy()
	// A Job saved from a cluster has the labels that tied it to its pods.
	maps.DeleteFunc(template.Labels, func(key, _ string) bool {
		return key == batchv1.JobNameLabel || key == batchv1.ControllerUidLabel || key == "job-name" || key == "controller-uid"
	})
	template.Labels = labels.Merge(template.Labels, labels.Set{RoleKey: role})
	template.Spec.NodeName, template.Spec.RestartPolicy, template.Spec.SchedulingGates = node, v1.RestartPolicyNever, nil
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: "wattpack-qps-" + role + "-" + rand.String(8), Labels: labels.Set{RoleKey: role}},
		Spec: batchv1.JobSpec{
			Template:                *template,
			BackoffLimit:            ptr.To[int32](0),
			ActiveDeadlineSeconds:   ptr.To(int64(limit.Seconds()) + 1),
			TTLSecondsAfterFinished: ptr.To(int32(keepFinished.Seconds())),
		},
	}
}

// loadTemplate passes the restricted Pod Security Standard.
func (o *Options) loadTemplate(cpuPercent float64, memoryBytes int64, requests v1.ResourceList) *v1.PodTemplateSpec {
	workload := &o.Job.Spec.Template.Spec
	return &v1.PodTemplateSpec{Spec: v1.PodSpec{
		Tolerations: workload.Tolerations, ImagePullSecrets: workload.ImagePullSecrets,
		AutomountServiceAccountToken:  ptr.To(false),
		TerminationGracePeriodSeconds: ptr.To[int64](1),
		SecurityContext: &v1.PodSecurityContext{
			RunAsNonRoot: ptr.To(true), RunAsUser: ptr.To[int64](65532),
			SeccompProfile: &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []v1.Container{{
			Name: RoleLoad, Image: o.Image, ImagePullPolicy: v1.PullIfNotPresent,
			Command:   []string{"/wattpack"},
			Args:      []string{"qps", "load", fmt.Sprintf("--cpu-percent=%.1f", cpuPercent), fmt.Sprintf("--memory-bytes=%d", memoryBytes)},
			Resources: v1.ResourceRequirements{Requests: requests},
			SecurityContext: &v1.SecurityContext{
				AllowPrivilegeEscalation: ptr.To(false), ReadOnlyRootFilesystem: ptr.To(true),
				Capabilities: &v1.Capabilities{Drop: []v1.Capability{"ALL"}},
			},
		}},
	}}
}

// loadRequests asks for what the load uses, as far as the other pods leave it. The kernel
// shares CPU by request, so a load without one would yield to the workload and slow nothing.
func loadRequests(node *v1.Node, others []v1.Pod, cpuPercent float64, memoryBytes int64) v1.ResourceList {
	freeCPU, freeMemory := node.Status.Allocatable.Cpu().MilliValue(), node.Status.Allocatable.Memory().Value()
	for i := range others {
		requests := helpers.PodRequests(&others[i], helpers.PodResourcesOptions{})
		freeCPU, freeMemory = freeCPU-requests.Cpu().MilliValue(), freeMemory-requests.Memory().Value()
	}
	milliCPU := int64(cpuPercent / 100 * float64(node.Status.Capacity.Cpu().MilliValue()))
	return v1.ResourceList{
		v1.ResourceCPU:    *resource.NewMilliQuantity(max(min(milliCPU, freeCPU), 0), resource.DecimalSI),
		v1.ResourceMemory: *resource.NewQuantity(max(min(memoryBytes, freeMemory), 0), resource.BinarySI),
	}
}

// workloadPod returns the Job's pod as it will count against a node: a limit implies a request.
func (o *Options) workloadPod() v1.Pod {
	pod := v1.Pod{ObjectMeta: o.Job.Spec.Template.ObjectMeta, Spec: *o.Job.Spec.Template.Spec.DeepCopy()}
	defaults.SetObjectDefaults_Pod(&pod)
	return pod
}

// memoryGB is the option's or else, as in scheduling, the pod's MEM_REQ or its request.
func (o *Options) memoryGB() float64 {
	pod := o.workloadPod()
	requests := helpers.PodRequests(&pod, helpers.PodResourcesOptions{})
	return cmp.Or(o.MemoryGB, apis.MemoryNeed(&pod)/apis.GB, requests.Memory().AsApproximateFloat64()/apis.GB)
}
