package live

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A source is one kind of object that plugins consult.
type source struct {
	name string
	list func(context.Context) ([]runtime.Object, error)
}

func from[L runtime.Object](name string, page func(context.Context, metav1.ListOptions) (L, error)) source {
	return source{name, func(ctx context.Context) ([]runtime.Object, error) { return list[runtime.Object](ctx, page, "") }}
}

// AddOthers adds to s the further objects that can bear on one pod's placement. What the
// user may not list is noted, and what the server does not serve is passed over.
func (c *Cluster) AddOthers(ctx context.Context, s *State, pod *v1.Pod) error {
	return s.addFrom(ctx, slices.Concat(c.neighbourSources(s, pod), c.mobilitySources(s), c.volumeSources(pod), c.deviceSources(pod)))
}

// AddPlannerObjects adds to s all that the power planner consults. A plan without some of it
// would promise too much, so what the user may not list is an error.
func (c *Cluster) AddPlannerObjects(ctx context.Context, s *State) error {
	const all = metav1.NamespaceAll
	core := c.Client.CoreV1()
	apps := c.Client.AppsV1()
	sources := slices.Concat(c.ownerSources(), c.storageSources(), []source{
		from("deployments", apps.Deployments(all).List),
		from("daemonsets", apps.DaemonSets(all).List),
		from("services", core.Services(all).List),
		from("poddisruptionbudgets", c.Client.PolicyV1().PodDisruptionBudgets(all).List),
	})
	for _, source := range sources {
		found, err := source.list(ctx)
		if err != nil {
			return failed("list "+source.name, err)
		}
		s.Others = append(s.Others, found...)
	}
	for _, pod := range s.Pods {
		if devices := c.deviceSources(pod); devices != nil {
			return s.addFrom(ctx, devices)
		}
	}
	return nil
}

func (s *State) addFrom(ctx context.Context, sources []source) error {
	var hidden []string
	for _, source := range sources {
		found, err := source.list(ctx)
		if apierrors.IsForbidden(err) {
			hidden = append(hidden, source.name)
		} else if err != nil && !apierrors.IsNotFound(err) {
			return failed("list "+source.name, err)
		}
		s.Others = append(s.Others, found...)
	}
	if len(hidden) > 0 {
		hidden = slices.Compact(slices.Sorted(slices.Values(hidden))) // a kind may be wanted for two reasons
		s.Notef("You may not list %s. The scheduler sees them, and may decide otherwise.", Some(hidden))
	}
	return nil
}

// neighbourSources serve pod affinity, and default spreading by Service and by owner.
func (c *Cluster) neighbourSources(s *State, pod *v1.Pod) (sources []source) {
	core := c.Client.CoreV1()
	apps := c.Client.AppsV1()
	if hasPodAffinity(pod) || slices.ContainsFunc(s.Pods, hasPodAffinity) {
		sources = append(sources, from("namespaces", core.Namespaces().List))
	}
	if len(pod.Spec.TopologySpreadConstraints) > 0 || len(pod.Labels) == 0 {
		return sources
	}
	sources = append(sources, from("services", core.Services(pod.Namespace).List))
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		switch owner.Kind {
		case "ReplicaSet":
			sources = append(sources, from("replicasets", apps.ReplicaSets(pod.Namespace).List))
		case "StatefulSet":
			sources = append(sources, from("statefulsets", apps.StatefulSets(pod.Namespace).List))
		case "ReplicationController":
			sources = append(sources, from("replicationcontrollers", core.ReplicationControllers(pod.Namespace).List))
		}
	}
	return sources
}

// mobilitySources tell which pods pin their nodes.
func (c *Cluster) mobilitySources(s *State) []source {
	if !s.PowerActive {
		return nil
	}
	return c.ownerSources()
}

func (c *Cluster) ownerSources() []source {
	core := c.Client.CoreV1()
	apps := c.Client.AppsV1()
	return []source{
		from("namespaces", core.Namespaces().List),
		from("persistentvolumeclaims", core.PersistentVolumeClaims(metav1.NamespaceAll).List),
		from("replicationcontrollers", core.ReplicationControllers(metav1.NamespaceAll).List),
		from("replicasets", apps.ReplicaSets(metav1.NamespaceAll).List),
		from("statefulsets", apps.StatefulSets(metav1.NamespaceAll).List),
	}
}

func hasPodAffinity(pod *v1.Pod) bool {
	a := pod.Spec.Affinity
	if a == nil {
		return false
	}
	return a.PodAffinity != nil || a.PodAntiAffinity != nil
}

// volumeSources returns what the volume plugins consult. It lists every namespace's claims, because all count
// against a node's volume limit.
func (c *Cluster) volumeSources(pod *v1.Pod) []source {
	if !slices.ContainsFunc(pod.Spec.Volumes, mayAttach) {
		return nil
	}
	core := c.Client.CoreV1()
	claims := source{"persistentvolumeclaims", func(ctx context.Context) ([]runtime.Object, error) {
		found, err := list[runtime.Object](ctx, core.PersistentVolumeClaims(metav1.NamespaceAll).List, "")
		if apierrors.IsForbidden(err) {
			return list[runtime.Object](ctx, core.PersistentVolumeClaims(pod.Namespace).List, "")
		}
		return found, err
	}}
	return append([]source{claims}, c.storageSources()...)
}

func (c *Cluster) storageSources() []source {
	storage := c.Client.StorageV1()
	return []source{
		from("persistentvolumes", c.Client.CoreV1().PersistentVolumes().List),
		from("storageclasses", storage.StorageClasses().List),
		from("csinodes", storage.CSINodes().List),
		from("csidrivers", storage.CSIDrivers().List),
		from("csistoragecapacities", storage.CSIStorageCapacities(metav1.NamespaceAll).List),
		from("volumeattachments", storage.VolumeAttachments().List),
	}
}

func mayAttach(v v1.Volume) bool {
	return v.Projected == nil && v.ConfigMap == nil && v.Secret == nil && v.DownwardAPI == nil && v.EmptyDir == nil && v.HostPath == nil
}

// deviceSources returns what dynamic resource allocation consults. A pod with extended resources needs them too,
// since a DRA driver may provide those.
func (c *Cluster) deviceSources(pod *v1.Pod) []source {
	if len(pod.Spec.ResourceClaims) == 0 && len(telemetry.PodResource(pod).Resource.GetScalarResources()) == 0 {
		return nil
	}
	dra := c.Client.ResourceV1()
	return []source{
		from("resourceclaims", dra.ResourceClaims(metav1.NamespaceAll).List),
		from("resourceslices", dra.ResourceSlices().List),
		from("deviceclasses", dra.DeviceClasses().List),
		from("devicetaintrules", dra.DeviceTaintRules().List),
	}
}
