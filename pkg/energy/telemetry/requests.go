package telemetry

import (
	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Requests is an amount of CPU, in cores, and of memory, in bytes.
type Requests struct {
	CPU, Memory float64
}

// PodResource returns a pod's requests as upstream counts them: with init and sidecar
// containers, overhead and pod-level resources.
func PodResource(pod *v1.Pod) fwk.PodResource {
	return (&framework.PodInfo{Pod: pod}).CalculateResource()
}
