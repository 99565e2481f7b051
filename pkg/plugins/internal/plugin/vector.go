package plugin

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/fleet"
)

// maxDimensions lets a vector live on the stack.
const maxDimensions = 10

// Resource is an item of the `resources` arg.
type Resource struct {
	// Name is `cpu`, `memory`, `ephemeral-storage` or an extended resource such as `nvidia.com/gpu`.
	Name v1.ResourceName `json:"name"`
	// Weight is how much it counts, from 1 to 100, or 1 if unset.
	Weight *float64 `json:"weight"`
}

// A Space is the resources that vectors cover: CPU, memory, then any others.
type Space []axis

type axis struct {
	name   v1.ResourceName
	weight float64
}

// Space checks the `resources` arg, and returns CPU and memory with what it adds.
func (s Setup) Space(resources []Resource) (Space, field.ErrorList) {
	space := Space{{v1.ResourceCPU, 1}, {v1.ResourceMemory, 1}}
	var errs field.ErrorList
	for i, r := range resources {
		path := s.Path.Child("resources").Index(i)
		a := axis{r.Name, 1}
		if r.Weight != nil {
			a.weight = *r.Weight
		}
		errs = append(errs, apis.Within(path.Child("weight"), a.weight, 1, 100)...)
		switch {
		case slices.ContainsFunc(resources[:i], func(o Resource) bool { return o.Name == r.Name }):
			errs = append(errs, field.Duplicate(path.Child("name"), r.Name))
		case r.Name == v1.ResourceCPU:
			space[0] = a
		case r.Name == v1.ResourceMemory:
			space[1] = a
		case r.Name == v1.ResourceEphemeralStorage || schedutil.IsScalarResourceName(r.Name):
			space = append(space, a)
		default:
			errs = append(errs, field.Invalid(path.Child("name"), r.Name, "must be cpu, memory, ephemeral-storage or an extended resource such as nvidia.com/gpu"))
		}
	}
	if len(space) > maxDimensions {
		errs = append(errs, field.TooMany(s.Path.Child("resources"), len(space), maxDimensions))
	}
	return space, errs
}

// A Dimension is one resource, in shares of a node's allocatable from 0 to 1.
type Dimension struct {
	// Node is what is requested before the pod, and Pod what the pod requests.
	Node, Pod, Weight float64
}

// Buffer is room for the dimensions of any Space.
type Buffer [maxDimensions]Dimension

// Measure returns the pod's and the node's vectors, in buffer. A resource that the node
// lacks drops out.
func (s Space) Measure(buffer *Buffer, pod *fleet.Pod, info fwk.NodeInfo) []Dimension {
	has := info.GetAllocatable()
	held := info.GetNonZeroRequested()
	dimensions := buffer[:0]
	add := func(a axis, allocatable, node int64, pod float64) {
		if whole := float64(allocatable); whole > 0 {
			dimensions = append(dimensions, Dimension{energy.Clamp(float64(node)/whole, 0, 1), energy.Clamp(pod/whole, 0, 1), a.weight})
		}
	}
	add(s[0], has.GetMilliCPU(), held.GetMilliCPU(), pod.Requests.CPU*1000)
	add(s[1], has.GetMemory(), held.GetMemory(), pod.Requests.Memory)
	for _, a := range s[2:] {
		requested := info.GetRequested()
		if a.name == v1.ResourceEphemeralStorage {
			add(a, has.GetEphemeralStorage(), requested.GetEphemeralStorage(), float64(pod.Storage))
		} else {
			add(a, has.GetScalarResources()[a.name], requested.GetScalarResources()[a.name], float64(pod.Extended[a.name]))
		}
	}
	return dimensions
}
