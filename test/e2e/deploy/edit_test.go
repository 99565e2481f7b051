package deploy

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/cluster"
)

func (u *user) awaitSchedulerEvent(reason, text string) {
	u.t.Helper()
	pod := u.pods(cluster.Namespace, schedulers)[0].Name
	u.Eventually(reason+" with "+text, func() bool {
		return slices.ContainsFunc(u.Events(pod, reason), func(e v1.Event) bool { return strings.Contains(e.Message, text) })
	})
}

func (u *user) awaitInForce(content string) {
	u.t.Helper()
	u.awaitSchedulerEvent("ConfigurationLoaded", fmt.Sprintf("%.6x", sha256.Sum256([]byte(content))))
}

// inert keeps a bound pod from costing its node anything: no sandbox is made before its volumes.
func inert(spec *v1.PodSpec) {
	spec.AutomountServiceAccountToken, spec.TerminationGracePeriodSeconds = new(false), new(int64(0))
	spec.Volumes = []v1.Volume{{Name: "absent", VolumeSource: v1.VolumeSource{HostPath: &v1.HostPathVolumeSource{Path: "/absent", Type: new(v1.HostPathFile)}}}}
	spec.Containers[0].VolumeMounts = []v1.VolumeMount{{Name: "absent", MountPath: "/absent"}}
}

func (u *user) wantNextPodOn(name, want string) {
	u.t.Helper()
	if got := u.Place(cluster.Pod(name, "wattpack", "100m", "64Mi", cluster.Spec(inert))); got != want {
		u.t.Errorf("pod %s went to %s, want %s", name, got, want)
	}
	u.Kubectl("delete", "pod", name, "--force")
}

// containers changes when a scheduler's pod is replaced or its container restarts.
func (u *user) containers() string {
	return u.Kubectl("-n", cluster.Namespace, "get", "pods", "-l", schedulers, "-o", "jsonpath={.items[*].status.containerStatuses[*].containerID}")
}

// Node-2 adds the fewest watts, and node-3 is the tightest fit.
func (u *user) editWeight() {
	u.Kubectl("annotate", "--overwrite", "nodes", "--all", apis.PowerCurveKey+"=50,250")
	u.Kubectl("annotate", "--overwrite", "node", "node-2", apis.PowerCurveKey+"=50,60")
	node, err := u.Client.CoreV1().Nodes().Get(u.t.Context(), "node-3", metav1.GetOptions{})
	u.Must(err)
	most := fmt.Sprintf("%dm", node.Status.Allocatable.Cpu().MilliValue()*7/10)
	u.Create(cluster.Pod("ballast", v1.DefaultSchedulerName, most, "1400Mi", cluster.Spec(inert), cluster.Spec(func(s *v1.PodSpec) { s.NodeName = node.Name })))
	before := u.containers()
	u.wantNextPodOn("before-edit", "node-2")

	u.Edit(`/- name: VectorBinPacking$/{n;s/weight: 1$/weight: 100/}`)
	u.awaitInForce(u.Configuration()[apis.SchedulerFile])
	u.wantNextPodOn("after-edit", "node-3")
	if after := u.containers(); after != before {
		u.t.Errorf("the container changed from %s to %s", before, after)
	}
}

func (u *user) breakEdit() {
	before := u.containers()
	u.Edit(`s/- name: VectorBinPacking$/- name: VectorBinPicking/`)
	u.awaitSchedulerEvent("ConfigurationRejected", "VectorBinPicking")
	u.wantNextPodOn("after-bad-edit", "node-3")
	if after := u.containers(); after != before {
		u.t.Errorf("the container changed from %s to %s", before, after)
	}
	u.Edit(`s/- name: VectorBinPicking$/- name: VectorBinPacking/`)
	u.wantNoneForbidden()
}

func (u *user) upgrade() {
	old, edited := u.pods(cluster.Namespace, schedulers)[0].Name, fmt.Sprint(u.Configuration())
	u.Follow("docs/guides/upgrade.md", "1. Give every node the image")
	u.Follow("docs/guides/upgrade.md", "Replace the addon")
	u.Follow("docs/guides/upgrade.md", "3. Restart and check")
	u.wantComponentKept()
	u.Eventually("the old scheduler to end", func() bool {
		return !slices.ContainsFunc(u.pods(cluster.Namespace, schedulers), func(pod v1.Pod) bool { return pod.Name == old })
	})
	if now := fmt.Sprint(u.Configuration()); now != edited {
		u.t.Errorf("the configuration became:\n%s", now)
	}
	u.wantNextPodOn("after-upgrade", "node-3")
	u.Kubectl("delete", "pod", "ballast", "--force")
}
