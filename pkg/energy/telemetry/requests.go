package telemetry

import (
	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
)

// Requests is an amount of CPU, in cores, and of memory, in bytes. It is the one definition of
// such an amount, on which power.Amount is declared. A fraction of a node is a fleet.Shares.
type Requests struct {
	CPU, Memory float64
}

// PodResource returns a pod's requests as upstream counts them: with init and sidecar
// containers, overhead and pod-level resources.
func PodResource(pod *v1.Pod) fwk.PodResource {
	return (&framework.PodInfo{Pod: pod}).CalculateResource()
}

// RequestsOf returns a pod's requests, with upstream's non-zero defaults for what it leaves
// out, and at least its MEM_REQ.
func RequestsOf(pod *v1.Pod) Requests {
	resources := PodResource(pod)
	return Requests{CPU: float64(resources.Non0CPU) / 1000, Memory: max(float64(resources.Non0Mem), apis.MemoryNeed(pod))}
}
