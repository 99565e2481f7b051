package record

import (
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// gpuResourceOf returns the resource by which pods request a node's GPUs. The node may be nil.
func gpuResourceOf(node *v1.Node) v1.ResourceName {
	if node == nil {
		return apis.DefaultGPUResource
	}
	settings, _ := apis.ReadNode(node)
	return settings.GPUs.Resource
}

// keepGPUs gives a node the most GPUs that it has shown, since it shows none while its driver loads.
func keepGPUs(node, before *v1.Node) {
	name := gpuResourceOf(node)
	had := before.Status.Allocatable[name]
	if node.Status.Allocatable != nil && had.Cmp(node.Status.Allocatable[name]) > 0 {
		node.Status.Allocatable = node.Status.Allocatable.DeepCopy()
		node.Status.Allocatable[name] = had
	}
}
