package live

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
)

// noteModel says where QPSRegression fell back. class is nil without a model.
func (e *Explanation) noteModel(s *State, pod *v1.Pod, class *qps.Class, deviceLabel string) {
	switch {
	case s.modelFault != nil:
		e.notef("QPSRegression is left out here, though the scheduler may have a good model in force: %v.", s.modelFault)
		return
	case class == nil:
		e.notef("There is no QPS model, so QPSRegression is skipped. Install one with '%s', or preview one with --model.", TrainModel)
		return
	}
	e.Class = class.Workload
	if workload := pod.Labels[apis.WorkloadKey]; workload == "" {
		e.notef("The pod has no %s label, so it counts as %s, the class nearest in memory.", apis.WorkloadKey, e.Class)
	} else if workload != e.Class {
		e.notef("The model was not trained on the workload %q, so the pod counts as %s, the class nearest in memory.", workload, e.Class)
	}
	unpredicted := sets.New[string]()
	devices := sets.New[string]()
	for _, v := range e.Nodes {
		if v.Fits && v.Prediction == nil {
			unpredicted.Insert(v.Node)
		}
	}
	for _, node := range s.Nodes {
		if unpredicted.Has(node.Name) {
			devices.Insert(apis.DeviceType(node, deviceLabel))
		}
	}
	if len(devices) > 0 {
		e.notef("QPSRegression scores 0 on %s: %s was trained on %s, and not on %s. A node's device is its %s label, or else its name.",
			Some(sets.List(unpredicted)), e.Class, Some(slices.Sorted(maps.Keys(class.Devices))), Some(sets.List(devices)), deviceLabel)
	}
}
