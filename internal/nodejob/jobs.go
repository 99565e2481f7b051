package nodejob

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	helpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/qps/load"
)

// RoleKey labels the Jobs and their pods with what they are for. RoleLoad is the load generator's.
const (
	RoleKey  = "wattpack.io/qps-record"
	RoleLoad = "load"
)

// keepFinished is how long the cluster keeps a Job that a killed command left.
const keepFinished = 10 * time.Minute

// Pinned returns a Job that runs a pod once on a node, and goes away by itself.
func Pinned(role, node string, template *v1.PodTemplateSpec, limit time.Duration) *batchv1.Job {
	template = template.DeepCopy()
	// A Job saved from a cluster has the labels that tied it to its pods.
	maps.DeleteFunc(template.Labels, func(key, _ string) bool {
		return key == batchv1.JobNameLabel || key == batchv1.ControllerUidLabel || key == "job-name" || key == "controller-uid"
	})
	template.Labels = labels.Merge(template.Labels, labels.Set{RoleKey: role})
	template.Spec.NodeName = node
	template.Spec.RestartPolicy = v1.RestartPolicyNever
	template.Spec.SchedulingGates = nil
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: "wattpack-qps-" + role + "-" + rand.String(8), Labels: labels.Set{RoleKey: role}},
		Spec: batchv1.JobSpec{
			Template:                *template,
			BackoffLimit:            ptr.To[int32](0),
			ActiveDeadlineSeconds:   ptr.To(deadlineSeconds(limit)),
			TTLSecondsAfterFinished: ptr.To(int32(keepFinished.Seconds())),
		},
	}
}

func deadlineSeconds(limit time.Duration) int64 { return int64(limit.Seconds()) + 1 }

// Load returns the pod of the load generator. It passes the restricted Pod Security Standard.
func Load(image string, cpuPercent float64, memoryBytes int64, requests v1.ResourceList) *v1.PodTemplateSpec {
	return &v1.PodTemplateSpec{Spec: v1.PodSpec{
		AutomountServiceAccountToken:  ptr.To(false),
		TerminationGracePeriodSeconds: ptr.To[int64](1),
		SecurityContext: &v1.PodSecurityContext{
			RunAsNonRoot: ptr.To(true), RunAsUser: ptr.To[int64](65532),
			SeccompProfile: &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []v1.Container{{
			Name: RoleLoad, Image: image, ImagePullPolicy: v1.PullIfNotPresent,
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

// LoadRequests asks for what the load uses, as far as the other pods leave it. The kernel
// shares CPU by request, so a load without one would yield to the workload and slow nothing.
func LoadRequests(node *v1.Node, others []v1.Pod, cpuPercent float64, memoryBytes int64) v1.ResourceList {
	freeCPU := node.Status.Allocatable.Cpu().MilliValue()
	freeMemory := node.Status.Allocatable.Memory().Value()
	for i := range others {
		requests := helpers.PodRequests(&others[i], helpers.PodResourcesOptions{})
		freeCPU = freeCPU - requests.Cpu().MilliValue()
		freeMemory = freeMemory - requests.Memory().Value()
	}
	milliCPU := int64(cpuPercent / 100 * float64(node.Status.Capacity.Cpu().MilliValue()))
	return v1.ResourceList{
		v1.ResourceCPU:    *resource.NewMilliQuantity(max(min(milliCPU, freeCPU), 0), resource.DecimalSI),
		v1.ResourceMemory: *resource.NewQuantity(max(min(memoryBytes, freeMemory), 0), resource.BinarySI),
	}
}

// PodsOn returns the pods of every namespace that hold room on a node.
func (r *Runner) PodsOn(ctx context.Context, node string) ([]v1.Pod, error) {
	pods, err := r.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		FieldSelector: "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName=" + node})
	if err != nil {
		return nil, err
	}
	return pods.Items, nil
}

// StartLoad starts a Job made from Load, and waits until its load is steady.
func (r *Runner) StartLoad(ctx context.Context, job *batchv1.Job) (*Task, error) {
	t, err := r.Start(ctx, job)
	if err != nil {
		return nil, fmt.Errorf("%w (the load generator's --image is %s)", err, job.Spec.Template.Spec.Containers[0].Image)
	}
	// Filling memory takes CPU too, so a measurement starts only after it.
	var unread error
	err = r.Await(ctx, t, "become steady", StartLimit, func(v1.ContainerState) bool {
		var log string
		log, unread = r.Logs(ctx, t.Pod, RoleLoad)
		return unread != nil || strings.Contains(log, load.Ready)
	})
	return t, errors.Join(err, unread)
}
