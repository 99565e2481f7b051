package hold

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"

	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	// defaultRuntime is taken for a waiting pod, or a Job's, that declares none.
	defaultRuntime = time.Hour
	// defaultCores is what a waiting pod that requests no CPU is priced as. It takes up no room.
	defaultCores = 0.1
)

// A job is what a pod asks for, and for how long.
type job struct {
	// requests decide whether it fits, and cores and bytes what it costs.
	requests     map[v1.ResourceName]float64
	cores, bytes float64
	runtime      time.Duration
	// endless says that it gives no sign of ever ending.
	endless bool
}

func jobOf(pod *v1.Pod) job {
	requests := map[v1.ResourceName]float64{}
	addResources(requests, resource.PodRequests(pod, resource.PodResourcesOptions{}))
	declared := apis.ExpectedRuntime(pod)
	owner := metav1.GetControllerOfNoCopy(pod)
	ofJob := owner != nil && owner.Kind == "Job"
	return job{
		requests: requests,
		cores:    requests[v1.ResourceCPU],
		bytes:    requests[v1.ResourceMemory],
		runtime:  cmp.Or(declared, defaultRuntime),
		endless:  declared == 0 && !ofJob,
	}
}

// addResources adds a list to a total, which has no entry for a resource of which there is none.
func addResources(total map[v1.ResourceName]float64, list v1.ResourceList) {
	for name, quantity := range list {
		if quantity.Sign() > 0 {
			total[name] += quantity.AsApproximateFloat64()
		}
	}
}

// takesRoom reports whether an active pod counts against the fleet. An unschedulable one may never get a node.
func takesRoom(pod *v1.Pod) bool {
	unschedulable := pod.Spec.NodeName == "" && slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool {
		return c.Type == v1.PodScheduled && c.Reason == v1.PodReasonUnschedulable
	})
	return !unschedulable && !apis.BelongsToNode(pod) && !apis.HasEnded(pod)
}

// left returns how much longer an active pod runs. One that is overdue is given a quarter of its age more.
func (j *job) left(pod *v1.Pod, now time.Time) time.Duration {
	if j.endless {
		return horizon
	}
	if pod.Spec.NodeName == "" {
		return j.runtime
	}
	age := now.Sub(apis.BindTime(pod))
	if age > j.runtime {
		return age / 4
	}
	return j.runtime - age
}
