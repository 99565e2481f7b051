package apis

import v1 "k8s.io/api/core/v1"

// Pod labels for inference.
const (
	// WorkloadKey names the pod's class in the QPS model.
	WorkloadKey = "wattpack.io/workload"
	// MemoryNeedKey is the memory that the pod needs, in GB of 2³⁰ bytes, as boards are sold.
	MemoryNeedKey = "MEM_REQ"
)

// Where the QPS model is kept, and the shipped profile that uses it.
const (
	ModelConfigMapName = "wattpack-qps-model"
	ModelFile          = "model.json"
	InferenceProfile   = "wattpack-inference"
)

// GB is the unit of MEM_REQ in bytes, and MaxMemoryGB its limit.
const (
	GB          = 1 << 30
	MaxMemoryGB = 4096
)

// MemoryNeed returns a pod's MEM_REQ in bytes, or 0.
func MemoryNeed(pod *v1.Pod) float64 { return new(Problems).memoryNeed(pod) }

func (ps *Problems) memoryNeed(pod *v1.Pod) float64 {
	return ps.number(pod.Labels, MemoryNeedKey, 0, MaxMemoryGB, " (GB, without the unit)").Value * GB
}

// IsInference reports whether a pod is likely to take far more CPU than it requests.
func IsInference(pod *v1.Pod) bool {
	return pod.Spec.SchedulerName == InferenceProfile || pod.Labels[WorkloadKey] != "" || pod.Labels[MemoryNeedKey] != ""
}

// DeviceType returns the value of a node's label, or else its name.
func DeviceType(node *v1.Node, label string) string {
	if device := node.Labels[label]; device != "" {
		return device
	}
	return node.Name
}
