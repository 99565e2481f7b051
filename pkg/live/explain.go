package live

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/hold/allowance"
	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/placement"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

const defaultProfile = "wattpack"

// An Explanation is where a pod would go, and why.
type Explanation struct {
	// Pod is NAMESPACE/NAME.
	Pod string `json:"pod"`
	// CurrentNode is where the pod is now, if it is bound.
	CurrentNode string `json:"currentNode,omitempty"`
	*placement.Explanation
	// Deadline is nil if the pod has none.
	Deadline *Timing `json:"deadline,omitempty"`
	// Held is nil unless the scheduler holds the pod for a better time.
	Held  *allowance.Hold `json:"held,omitempty"`
	Notes []string        `json:"notes"`
}

// Explain places a pod as if it were new. An empty profile means the one that the pod names.
func (s *State) Explain(ctx context.Context, config *profiles.Config, profile string, pod *v1.Pod, clock clock.PassiveClock) (*Explanation, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	placer, err := s.placerWithout(ctx, config, pod, clock)
	if err != nil {
		return nil, err
	}
	e := &Explanation{Pod: pod.Namespace + "/" + pod.Name, CurrentNode: pod.Spec.NodeName, Notes: []string{}}
	if profile == "" {
		profile = profileFor(pod, config)
		if profile != pod.Spec.SchedulerName {
			e.notef("The pod names the scheduler %q, which is no profile of this configuration. Set schedulerName: %s to have it placed as shown.",
				pod.Spec.SchedulerName, profile)
		}
	}
	unbound := pod.DeepCopy()
	unbound.Spec.NodeName = ""
	unbound.Status = v1.PodStatus{ResourceClaimStatuses: pod.Status.ResourceClaimStatuses}
	if unbound.CreationTimestamp.IsZero() {
		unbound.CreationTimestamp = metav1.NewTime(clock.Now())
	}
	workloads := s.workloadsFor(unbound)
	placer.Fleet.SetWorkloads(workloads.Find, config.Names())
	e.Explanation, err = placer.Explain(ctx, profile, unbound)
	if err != nil {
		return nil, err
	}
	if label, consulted := DeviceLabels(config)[profile]; consulted {
		e.noteModel(s, pod, placer.Fleet.Cycle(framework.NewCycleState(), unbound).Class, label)
	}
	e.noteHold(pod)
	e.noteWaiting(s, unbound, clock.Now())
	e.notePinning(s, mobility.Gather(unbound, true, workloads.Find))
	e.noteCaveats(unbound, config)
	e.Notes = append(e.Notes, slices.Concat(ignoredAnnotations(s.Nodes), s.Notes)...)
	return e, nil
}

func (s *State) placerWithout(ctx context.Context, config *profiles.Config, pod *v1.Pod, clock clock.PassiveClock) (*placement.Placer, error) {
	placer, err := placement.New(ctx, config, clock, distinct(s.Others)...)
	if err != nil {
		return nil, err
	}
	placer.Fleet.SetTelemetry(s.Telemetry)
	placer.Fleet.SetPowerActive(s.PowerActive)
	placer.Fleet.SetPowerSettings(s.power)
	placer.Fleet.SetKeptOn(s.keptOn)
	placer.Fleet.SetModel(s.Model)
	for _, node := range s.Nodes {
		placer.SetNode(node)
	}
	for _, other := range s.Pods {
		if other.Spec.NodeName == "" || other.UID == pod.UID {
			continue
		}
		if err := placer.AddPod(other); err != nil {
			return nil, fmt.Errorf("pod %s/%s appears twice; remove one: %w", other.Namespace, other.Name, err)
		}
	}
	return placer, nil
}

// distinct keeps the last of the objects that share a kind and a name.
func distinct(objects []runtime.Object) (kept []runtime.Object) {
	seen := map[string]bool{}
	for _, object := range slices.Backward(objects) {
		meta := object.(metav1.Object)
		if key := fmt.Sprintf("%T %s/%s", object, meta.GetNamespace(), meta.GetName()); !seen[key] {
			seen[key] = true
			kept = append(kept, object)
		}
	}
	return kept
}

func profileFor(pod *v1.Pod, c *profiles.Config) string {
	for _, name := range []string{pod.Spec.SchedulerName, defaultProfile} {
		if slices.ContainsFunc(c.Profiles, func(p config.KubeSchedulerProfile) bool { return p.SchedulerName == name }) {
			return name
		}
	}
	return c.Profiles[0].SchedulerName
}

func (e *Explanation) noteCaveats(pod *v1.Pod, config *profiles.Config) {
	if _, problems := apis.ReadPod(pod); len(problems) > 0 {
		e.notef("Pod %s: %s.", e.Pod, problems)
	}
	if len(pod.Spec.SchedulingGates) > 0 {
		e.notef("The pod has scheduling gates, and waits until they are removed.")
	}
	if len(config.Extenders) > 0 {
		e.notef("The configuration's extenders were not asked, and may decide otherwise.")
	}
	// Upstream stops looking once it has this many nodes that fit, or more in a large cluster.
	const fewestScored = 100
	if len(e.Shortlist) > 0 {
		e.notef("In a cluster this large the scheduler scores a shortlist of %d nodes: %s.", len(e.Shortlist), Some(e.Shortlist))
	} else if len(e.Nodes) > fewestScored && e.Nodes[fewestScored].Fits {
		e.notef("Over %d nodes fit. Unless percentageOfNodesToScore is 100, the scheduler scores only some, and may miss the best.", fewestScored)
	}
}

func (e *Explanation) notef(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func ignoredAnnotations(nodes []*v1.Node) (notes []string) {
	for _, node := range nodes {
		if _, problems := apis.ReadNode(node); len(problems) > 0 {
			notes = append(notes, fmt.Sprintf("Node %s: %s.", node.Name, problems))
		}
	}
	return notes
}
