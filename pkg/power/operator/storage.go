package operator

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// storageSystems are words in the names of DaemonSets that serve their node's disks to others.
var storageSystems = []string{"longhorn", "ceph", "mayastor", "io-engine", "openebs", "gluster", "linstor", "piraeus", "portworx", "minio", "seaweedfs", "storageos"}

// storageNodes says, by name, what storage keeps a node on.
func (v *view) storageNodes(s *survey) (map[string]string, error) {
	const waiver = " (annotate it " + apis.SleepWithStorageKey + "=true if it may sleep all the same)"
	volumes, err := v.others.Core().V1().PersistentVolumes().Lister().List(labels.Everything())
	if err != nil {
		return nil, err
	}
	slices.SortFunc(volumes, func(a, b *v1.PersistentVolume) int { return strings.Compare(a.Name, b.Name) })
	why := map[string]string{}
	for _, volume := range volumes {
		if name := boundNode(volume, s.Nodes); name != "" && why[name] == "" {
			why[name] = "PersistentVolume " + volume.Name + " lives there" + waiver
		}
	}
	for _, n := range s.Nodes {
		name := n.Object.Name
		if i := slices.IndexFunc(n.Pods, servesStorage); i >= 0 {
			why[name] = "it runs the storage pod " + n.Pods[i].String() + waiver
		}
		// While it has other pods the volumes are theirs, and a drain waits for them to be detached.
		if len(n.Object.Status.VolumesAttached)+len(n.Object.Status.VolumesInUse) > 0 && n.State == apis.Awake &&
			!slices.ContainsFunc(n.Pods, func(p *power.Pod) bool { return !apis.BelongsToNode(p.Object) }) {
			why[name] = "it has volumes attached" + waiver
		}
	}
	return why, nil
}

// boundNode returns the one node that a volume can be reached from, or "".
func boundNode(volume *v1.PersistentVolume, nodes []*power.Node) (name string) {
	if volume.Spec.NodeAffinity == nil || volume.Spec.NodeAffinity.Required == nil {
		return ""
	}
	// The usual form needs no search through every node.
	if terms := volume.Spec.NodeAffinity.Required.NodeSelectorTerms; len(terms) == 1 && len(terms[0].MatchExpressions) == 1 {
		if e := terms[0].MatchExpressions[0]; e.Key == v1.LabelHostname && e.Operator == v1.NodeSelectorOpIn && len(e.Values) == 1 {
			if i := slices.IndexFunc(nodes, func(n *power.Node) bool { return n.Object.Labels[e.Key] == e.Values[0] }); i >= 0 {
				return nodes[i].Object.Name
			}
			return ""
		}
	}
	for _, n := range nodes {
		if matches, _ := corev1.MatchNodeSelectorTerms(n.Object, volume.Spec.NodeAffinity.Required); matches {
			if name != "" {
				return ""
			}
			name = n.Object.Name
		}
	}
	return name
}

func servesStorage(p *power.Pod) bool {
	name := p.String()
	return apis.BelongsToNode(p.Object) && slices.ContainsFunc(storageSystems, func(word string) bool { return strings.Contains(name, word) })
}
