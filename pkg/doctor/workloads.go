package doctor

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// profileNames returns the schedulerName of each profile. config is nil if scheduler.yaml was not valid.
func profileNames(config *profiles.Config) (names []string) {
	if config != nil {
		for _, profile := range config.Profiles {
			names = append(names, profile.SchedulerName)
		}
	}
	return names
}

// looksOurs reports whether a schedulerName was meant for Wattpack. It catches the usual slips: watpack,
// watt-pack, wattpak.
func looksOurs(scheduler string) bool {
	name := strings.NewReplacer("-", "", "_", "", "tt", "t").Replace(strings.ToLower(scheduler))
	return strings.Contains(name, "watpa")
}

// wattpackPods returns the pods that are meant for Wattpack.
func wattpackPods(pods []*v1.Pod, config *profiles.Config) []*v1.Pod {
	names := profileNames(config)
	return slices.DeleteFunc(slices.Clone(pods), func(pod *v1.Pod) bool {
		return !slices.Contains(names, pod.Spec.SchedulerName) && !looksOurs(pod.Spec.SchedulerName)
	})
}

// workload names a pod's controller, so that replicas are reported once.
func workload(pod *v1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return fmt.Sprintf("%s %s/%s", owner.Kind, pod.Namespace, owner.Name)
	}
	return fmt.Sprintf("Pod %s/%s", pod.Namespace, pod.Name)
}

func checkAnnotations(state *live.State, config *profiles.Config) Finding {
	ignored := sets.New[string]()
	for _, node := range state.Nodes {
		if _, problems := apis.ReadNode(node); len(problems) > 0 {
			ignored.Insert(fmt.Sprintf("Node %s: %s", node.Name, problems))
		}
	}
	onNodes := len(ignored) > 0
	pods := wattpackPods(state.Pods, config)
	for _, pod := range pods {
		if _, problems := apis.ReadPod(pod); len(problems) > 0 {
			ignored.Insert(fmt.Sprintf("%s: %s", workload(pod), problems))
		}
	}
	const message = "some annotations have bad values, and defaults apply in their place"
	const fix = "for a node, run 'kubectl annotate --overwrite node NODE KEY=VALUE'; for a pod, correct its manifest"
	switch {
	case onNodes:
		return failure(message, fix, sets.List(ignored)...)
	case len(ignored) > 0:
		// Anyone can make a pod, and its mistake misplaces only itself.
		return warning(message, fix, sets.List(ignored)...)
	}
	return okf("no bad values on %s and %s", live.Count(len(state.Nodes), "node"), live.Count(len(pods), "Wattpack pod"))
}

func checkProfiles(pods []*v1.Pod, config *profiles.Config) Finding {
	names := profileNames(config)
	unserved := sets.New[string]()
	waiting := false
	for _, pod := range wattpackPods(pods, config) {
		// An adopted pod's manifest names no profile, so checkAdoption has its fix.
		if !slices.Contains(names, pod.Spec.SchedulerName) && !apis.WasAdopted(pod) {
			unserved.Insert(fmt.Sprintf("%s names %q", workload(pod), pod.Spec.SchedulerName))
			waiting = waiting || pod.Spec.NodeName == ""
		}
	}
	fix := fmt.Sprintf("set schedulerName to one of %s, or add the profile to scheduler.yaml", strings.Join(names, ", "))
	switch {
	case waiting:
		return failure("pods name a profile that does not exist, and will stay Pending", fix, sets.List(unserved)...)
	case len(unserved) > 0:
		return warning("pods name a profile that does not exist, so their replacements would stay Pending", fix, sets.List(unserved)...)
	}
	return okf("no pod names a missing profile; there are %s", strings.Join(names, ", "))
}

func checkArchitectures(state *live.State, config *profiles.Config) Finding {
	kinds := sets.New[string]()
	for _, node := range state.Nodes {
		kinds.Insert(node.Labels[v1.LabelArchStable])
	}
	if len(kinds.Delete("")) < 2 {
		return okf("the nodes do not differ in architecture")
	}
	mix := "the nodes are " + strings.Join(sets.List(kinds), " and ")
	unconstrained := sets.New[string]()
	for _, pod := range wattpackPods(state.Pods, config) {
		if !apis.ConstrainsArchitecture(pod) {
			unconstrained.Insert(workload(pod))
		}
	}
	if len(unconstrained) == 0 {
		return okf("%s, and every Wattpack pod says which it runs on", mix)
	}
	return warning(mix+", and some pods may go to any of them",
		"unless their images are built for all, give them the nodeSelector "+v1.LabelArchStable, sets.List(unconstrained)...)
}
