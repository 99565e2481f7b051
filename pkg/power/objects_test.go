package power_test

import (
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// Power curves, from the best to the worst.
const (
	frugal   = "20,100"
	middling = "60,160"
	wasteful = "200,400"
)

const (
	profile = "wattpack"
	gpu     = "example.com/gpu"
	zone    = v1.LabelTopologyZone
)

var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

type (
	nodeOption func(*v1.Node)
	podOption  func(*v1.Pod)
)

// server has 8 cores, may sleep, and has been Ready for an hour.
func server(name, curve string, options ...nodeOption) *v1.Node {
	n := &v1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Annotations: map[string]string{apis.PowerCurveKey: curve},
			Labels: map[string]string{apis.MaySleepKey: "true", v1.LabelHostname: name, v1.LabelArchStable: "amd64"},
		},
		Status: v1.NodeStatus{NodeInfo: v1.NodeSystemInfo{BootID: "first"}, Allocatable: v1.ResourceList{
			v1.ResourceCPU: resource.MustParse("8"), v1.ResourceMemory: resource.MustParse("64Gi"), v1.ResourcePods: resource.MustParse("110"),
		}},
	}
	readySince(epoch.Add(-time.Hour))(n)
	for _, option := range options {
		option(n)
	}
	return n
}

func label(key, value string) nodeOption { return func(n *v1.Node) { n.Labels[key] = value } }

func has(name v1.ResourceName, count int) nodeOption {
	return func(n *v1.Node) { n.Status.Allocatable[name] = *resource.NewQuantity(int64(count), resource.DecimalSI) }
}

func readySince(at time.Time) nodeOption {
	return func(n *v1.Node) {
		n.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue, LastTransitionTime: metav1.NewTime(at)}}
	}
}

func alwaysOn(n *v1.Node) { delete(n.Labels, apis.MaySleepKey) }
func cordoned(n *v1.Node) { n.Spec.Unschedulable = true }
func rebooted(n *v1.Node) { n.Status.NodeInfo.BootID += "+" }

func reserved(n *v1.Node) {
	n.Spec.Taints = append(n.Spec.Taints, v1.Taint{Key: "reserved", Effect: v1.TaintEffectNoSchedule})
}

// gone is what the control plane makes of a silent node.
func gone(n *v1.Node) {
	n.Status.Conditions = nil
	n.Spec.Taints = append(n.Spec.Taints, v1.Taint{Key: v1.TaintNodeUnreachable, Effect: v1.TaintEffectNoExecute})
}

func asleep(n *v1.Node) {
	gone(n)
	status := apis.PowerStatus{State: apis.Asleep, Since: epoch.Add(-time.Hour), BootID: n.Status.NodeInfo.BootID, StopExpires: epoch.Add(-time.Hour)}
	*n = *apis.WithPowerStatus(n, status)
}

// replica is an hour old, belongs to a ReplicaSet, and requests 1 GiB.
func replica(app string, cores float64, options ...podOption) *v1.Pod {
	p := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: app, CreationTimestamp: metav1.NewTime(epoch.Add(-time.Hour)),
			Labels: map[string]string{"app": app}, Annotations: map[string]string{},
		},
		Spec: v1.PodSpec{SchedulerName: profile, Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: v1.ResourceList{
			v1.ResourceCPU: resource.MustParse(fmt.Sprint(cores)), v1.ResourceMemory: resource.MustParse("1Gi"),
		}}}}},
	}
	ownedBy("ReplicaSet")(p)
	for _, option := range options {
		option(p)
	}
	return p
}

func ownedBy(kind string) podOption {
	return func(p *v1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: p.Name, Controller: new(true)}}
	}
}

func annotated(key string) podOption { return func(p *v1.Pod) { p.Annotations[key] = "true" } }

func selects(key, value string) podOption {
	return func(p *v1.Pod) { p.Spec.NodeSelector = map[string]string{key: value} }
}

func mounts(source v1.VolumeSource) podOption {
	return func(p *v1.Pod) { p.Spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: source}} }
}

func bare(p *v1.Pod)    { p.OwnerReferences = nil }
func foreign(p *v1.Pod) { p.Spec.SchedulerName = "another" }
func young(p *v1.Pod)   { p.CreationTimestamp = metav1.NewTime(epoch) }
func tolerates(p *v1.Pod) {
	p.Spec.Tolerations = []v1.Toleration{{Key: "reserved", Operator: "Exists"}}
}
func needsGPU(p *v1.Pod) { p.Spec.Containers[0].Resources.Requests[gpu] = resource.MustParse("1") }

func spreads(p *v1.Pod) {
	p.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: zone, WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: p.Labels},
	}}
}

// spreadsOverUntainted leaves the zones that sleep out of the count.
func spreadsOverUntainted(p *v1.Pod) {
	spreads(p)
	p.Spec.TopologySpreadConstraints[0].NodeTaintsPolicy = new(v1.NodeInclusionPolicyHonor)
}

var (
	hostPath = mounts(v1.VolumeSource{HostPath: &v1.HostPathVolumeSource{Path: "/data"}})
	emptyDir = mounts(v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}})
)
