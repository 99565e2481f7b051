package telemetry

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	// mounts leaves out what lives in memory, the volumes of pods, and snaps.
	mounts    = `{fstype!~"tmpfs|ramfs|rootfs|nsfs|autofs",mountpoint!~".*/kubelet/(pods|plugins)/.*|(/var/lib/snapd)?/snap/.*"}`
	freeBytes = `node_filesystem_avail_bytes` + mounts

	// minDataDisk is the size in bytes under which a filesystem is taken for a system image or a boot partition.
	minDataDisk = 4e9
)

// Labels that the query sets on a filesystem's series.
const (
	readOnlyLabel = "wattpack_readonly"
	smallLabel    = "wattpack_small"
	// chosenLabel holds the mount point of the one filesystem that stands for its node.
	chosenLabel = "wattpack_mountpoint"
)

// disksQuery gives the free bytes of every filesystem, or -1 for one that node-exporter could not read.
func disksQuery() string {
	const same = " on (instance, mountpoint) "
	flag := func(query, label, condition string) string {
		return "(" + withLabel(query+" and"+same+condition, label, "true") + " or" + same + query + ")"
	}
	query := flag(freeBytes, readOnlyLabel, `node_filesystem_readonly == 1`)
	query = flag(query, smallLabel, fmt.Sprintf(`node_filesystem_size_bytes < %.0f`, minDataDisk))
	unreadable := `-1 * (node_filesystem_device_error` + mounts + ` == 1)`
	return fmt.Sprintf(`min by ($node, mountpoint, fstype, %s, %s) (%s or%s%s)`, readOnlyLabel, smallLabel, query, same, unreadable)
}

// A filesystem is one series of disksQuery.
type filesystem struct{ *model.Sample }

func (f filesystem) mountpoint() string { return string(f.Metric["mountpoint"]) }
func (f filesystem) small() bool        { return f.Metric[smallLabel] != "" }
func (f filesystem) readOnly() bool     { return f.Metric[readOnlyLabel] != "" || f.sealed() }
func (f filesystem) writable() bool     { return !f.readOnly() && f.Value >= 0 }

// sealed reports whether the filesystem is of a type that can never be written.
func (f filesystem) sealed() bool {
	return slices.Contains([]model.LabelValue{"erofs", "squashfs", "composefs", "cramfs", "iso9660"}, f.Metric["fstype"])
}

// mayHoldImages reports whether it is a local disk of some size, and so no boot partition or network share.
func (f filesystem) mayHoldImages() bool {
	return !f.small() && slices.Contains([]model.LabelValue{"ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs"}, f.Metric["fstype"])
}

// keepImageDisks leaves, of each node's filesystems in an answer to disksQuery, the one that holds its images.
func keepImageDisks(answer model.Vector, nodes *index) model.Vector {
	var kept model.Vector
	byNode := map[*v1.Node][]filesystem{}
	for _, series := range answer {
		if node := nodes.node(series.Metric); node != nil && series.Metric["mountpoint"] != "" {
			byNode[node] = append(byNode[node], filesystem{series})
			continue
		}
		// An age, or a series that is to be shown as belonging to no node.
		delete(series.Metric, readOnlyLabel)
		delete(series.Metric, smallLabel)
		kept = append(kept, series)
	}
	for node, filesystems := range byNode {
		if disk, found := imageDisk(node, filesystems); found {
			// Only the answer to a user's query is still to be matched by its mountpoint label.
			disk.Metric[chosenLabel] = disk.Metric["mountpoint"]
			delete(disk.Metric, "mountpoint")
			kept = append(kept, disk.Sample)
		}
	}
	return kept
}

// imageDisk returns the filesystem that the node's annotation names, or else the one under its
// container runtime's directory. If that is read-only, the directory must be a link to another
// disk, and the roomiest is taken: the node is then refused only if every candidate is full.
func imageDisk(node *v1.Node, filesystems []filesystem) (filesystem, bool) {
	if named := apis.StorageMountpoint(node); named == node.Annotations[apis.StorageMountpointKey] {
		return deepest(filesystems, func(mountpoint string) bool { return mountpoint == named })
	}
	directory := imageDirectory(node)
	holder, found := deepest(filesystems, func(mountpoint string) bool { return holdsImages(mountpoint, directory) })
	if !found || !holder.readOnly() {
		return holder, found
	}
	// In a container, node-exporter may call the root or every filesystem read-only when none is
	// (prometheus/node_exporter#2506 and #3755), so a holder that is large enough stays a candidate.
	flagsDiffer := slices.ContainsFunc(filesystems, filesystem.writable)
	if !flagsDiffer && holder.mayHoldImages() {
		return holder, true
	}
	var candidates []filesystem
	for _, f := range filesystems {
		mayBeWritable := f == holder || !f.readOnly() || !flagsDiffer
		if f.mayHoldImages() && mayBeWritable {
			candidates = append(candidates, f)
		}
	}
	if len(candidates) == 0 {
		return filesystem{}, false
	}
	// Bind mounts of one disk tie, and the shortest path names it best.
	return slices.MinFunc(candidates, func(a, b filesystem) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(len(a.mountpoint()), len(b.mountpoint())), strings.Compare(a.mountpoint(), b.mountpoint()))
	}), true
}

// deepest returns the wanted filesystem with the longest mount point. Of two that are mounted
// at one place, a sealed one is taken to lie beneath.
func deepest(filesystems []filesystem, wanted func(mountpoint string) bool) (best filesystem, found bool) {
	for _, f := range filesystems {
		if !wanted(f.mountpoint()) {
			continue
		}
		if !found || f.liesOver(best) {
			best = f
			found = true
		}
	}
	return best, found
}

// liesOver reports whether f is mounted deeper than another, or on top of a sealed one.
func (f filesystem) liesOver(other filesystem) bool {
	if f.mountpoint() == other.mountpoint() {
		return other.sealed()
	}
	return len(f.mountpoint()) > len(other.mountpoint())
}

// holdsImages reports whether a mount point is above a runtime's directory, is that directory, or
// is containerd's store of layers within it, which on ZFS is a mount of its own.
func holdsImages(mountpoint, directory string) bool {
	parent, name := path.Split(mountpoint)
	if parent == directory+"/" {
		return strings.HasPrefix(name, "io.containerd.snapshotter.")
	}
	return mountpoint == "/" || strings.HasPrefix(directory+"/", mountpoint+"/")
}

// imageDirectory returns where a node's distribution and container runtime keep images by default.
func imageDirectory(node *v1.Node) string {
	info := &node.Status.NodeInfo
	switch {
	case node.Labels["microk8s.io/cluster"] != "":
		return "/var/snap/microk8s/common/var/lib/containerd"
	case strings.HasPrefix(info.ContainerRuntimeVersion, "cri-o:"):
		return "/var/lib/containers/storage"
	case strings.HasPrefix(info.ContainerRuntimeVersion, "docker:"):
		return "/var/lib/docker"
	case strings.Contains(info.KubeletVersion, "+k3s"):
		return "/var/lib/rancher/k3s/agent/containerd"
	case strings.Contains(info.KubeletVersion, "+rke2"):
		return "/var/lib/rancher/rke2/agent/containerd"
	case strings.Contains(info.KubeletVersion, "+k0s"):
		return "/var/lib/k0s/containerd"
	}
	return "/var/lib/containerd"
}
