// Package podchecks is the plugin that Wattpack adds to every profile. It warns about a pod's
// settings, holds back a pod that is deferred or that the scheduler would bind blind, and ignores
// the steering taints.
package podchecks

import (
	"context"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/utils/lru"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "WattpackPodChecks"

// remembered is how many warnings are kept from repeating while their pods are retried.
const remembered = 10_000

type checker struct {
	plugin.Base
	handle fwk.Handle
	hasDRA bool
	warned *lru.Cache
}

var (
	_ fwk.PreFilterPlugin   = (*checker)(nil)
	_ fwk.EnqueueExtensions = (*checker)(nil)

	skip = fwk.NewStatus(fwk.Skip)
)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	return &checker{
		Base:   setup.Base(),
		handle: setup.Handle,
		hasDRA: feature.DefaultFeatureGate.Enabled(features.DynamicResourceAllocation),
		warned: lru.New(remembered),
	}, setup.Decode(&metav1.TypeMeta{})
}

// PreFilter waits for the first telemetry, and warns of the pod's settings. It rejects only a
// pod with resource claims that this scheduler cannot allocate.
func (c *checker) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	c.Fleet.AwaitTelemetry(ctx)
	if problems := c.Fleet.Cycle(state, pod).Pod.Problems(); len(problems) > 0 {
		c.warn(pod, pod.UID, "InvalidAnnotation", problems.String())
	}
	if c.Fleet.MixedArchitectures() && !apis.ConstrainsArchitecture(pod) {
		workload := pod.UID // one warning serves all the replicas of a workload
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			workload = owner.UID
		}
		c.warn(pod, workload, "UnconstrainedArchitecture", "The nodes differ in CPU architecture, and this pod may go to any of them. "+
			"Unless its images are built for all, set the nodeSelector "+v1.LabelArchStable+".")
	}
	if !c.hasDRA && len(pod.Spec.ResourceClaims) > 0 {
		return nil, fwk.NewStatus(fwk.UnschedulableAndUnresolvable,
			"the pod has resource claims, which Wattpack allocates only on Kubernetes 1.34 or later with DynamicResourceAllocation on; use the default scheduler for it")
	}
	return nil, skip
}

// warn records an Event on a pod, once for each note and each pod or workload that it is about.
func (c *checker) warn(pod *v1.Pod, about types.UID, reason, note string) {
	key := [2]string{string(about), note}
	if _, seen := c.warned.Get(key); !seen {
		c.warned.Add(key, nil)
		c.handle.EventRecorder().Eventf(pod, nil, v1.EventTypeWarning, reason, "Scheduling", "%s", note)
	}
}

func (*checker) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

// EventsToRegister lists none: no change in the cluster lifts this plugin's rejections.
func (*checker) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return nil, nil
}
