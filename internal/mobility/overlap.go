package mobility

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
)

// WhyNoOverlap says why an only replica cannot move without a gap, or returns "".
func (f Facts) WhyNoOverlap() string {
	disk := slices.IndexFunc(f.Pod.Spec.Volumes, isInlineDisk)
	switch {
	case !f.Adopted:
		return "it is not adopted"
	case !f.Surges && strings.HasPrefix(f.Workload, "Deployment/"):
		return "its strategy allows no second pod"
	case !f.Surges:
		return "it is not a Deployment's"
	case !f.showsReadiness():
		return "it has no readiness probe"
	case f.mountsHostPath():
		return "it mounts a hostPath"
	case f.ExclusiveClaim != "":
		return "only one node can mount its claim " + f.ExclusiveClaim
	case disk >= 0:
		return "only one node can mount its volume " + f.Pod.Spec.Volumes[disk].Name
	case f.usesNodeAddress():
		return "it is reached at its node's address"
	}
	return ""
}

// showsReadiness reports whether Ready means that the pod's server answers. A sidecar's probe says
// nothing of that, so the first container needs one, and so does each that declares a port.
func (f Facts) showsReadiness() bool {
	for i, c := range f.Pod.Spec.Containers {
		serves := i == 0 || len(c.Ports) > 0
		if serves && c.ReadinessProbe == nil {
			return false
		}
	}
	return len(f.Pod.Spec.Containers) > 0
}

func (f Facts) mountsHostPath() bool {
	return slices.ContainsFunc(f.Pod.Spec.Volumes, func(v v1.Volume) bool { return v.HostPath != nil })
}

func (f Facts) usesNodeAddress() bool {
	return f.Pod.Spec.HostNetwork || slices.ContainsFunc(f.Pod.Spec.Containers, func(c v1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p v1.ContainerPort) bool { return p.HostPort != 0 })
	})
}

// isInlineDisk reports whether a volume may be a block device, such as an iSCSI target, that two
// nodes would corrupt by mounting it at once. Any kind that is not known to be safe counts.
func isInlineDisk(v v1.Volume) bool {
	fromTheAPI := v.ConfigMap != nil || v.Secret != nil || v.Projected != nil || v.DownwardAPI != nil
	thePodsOwn := v.EmptyDir != nil || v.Ephemeral != nil || v.Image != nil || v.CSI != nil
	shared := v.NFS != nil || v.CephFS != nil
	judgedApart := v.PersistentVolumeClaim != nil || v.HostPath != nil
	return !fromTheAPI && !thePodsOwn && !shared && !judgedApart
}
