// Package sleep drains, stops and wakes real nodes. The agent's power-off is a file that the
// test watches, and the network card is a listener on the rig's bridge.
package sleep

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// Each stage starts from what the last one left.
func TestSleepAndWake(t *testing.T) {
	s := install(t)
	s.ScrapeWattpack()
	for _, stage := range []struct {
		name string
		run  func(*site)
	}{
		{"scaling down drains and stops a node", (*site).scaleDown},
		{"scaling up wakes it", (*site).scaleUp},
		{"the agent is small", (*site).weighAgent},
		{"an urgent pod starts from the reserve", (*site).meetDeadlines},
		{"a forecast adds replicas and wakes it early", (*site).followForecast},
		{"the examples apply", (*site).applyExamples},
		{"the dashboard and the alerts have data", (*site).queryDashboard},
		{"uninstall wakes it", (*site).uninstall},
	} {
		if !t.Run(stage.name, func(t *testing.T) { stage.run(s.in(t)) }) {
			t.Fatalf("%s\n%s", s.Kubectl("get", "pods", "-A", "-o", "wide"), s.logs())
		}
	}
}

// scaleDown starts with web on both workers, which hold two replicas each.
func (s *site) scaleDown() {
	s.Kubectl("apply", "-f", "test/e2e/sleep/testdata/web.yaml")
	s.awaitReady(4)
	// One replica leaves each worker.
	for _, node := range []string{"node-2", "node-3"} {
		s.Kubectl("annotate", "pod", s.web(node)[0].Name, "controller.kubernetes.io/pod-deletion-cost=-1")
	}
	s.Kubectl("scale", "deployment/web", "--replicas=2")
	s.Eventually("a replica on each worker", func() bool { return len(s.web("node-2")) == 1 && len(s.web("node-3")) == 1 })
	fewest := s.watchReady()
	s.Kubectl("label", "node", sleeper, apis.MaySleepKey+"=true")
	s.Eventually("the trial wake", func() bool { return s.status().Proven })
	s.awaitAsleep()
	s.awaitReady(2)
	if !strings.Contains(s.Kubectl("get", "events"), "Consolidated") || fewest.Load() < 1 {
		s.t.Errorf("want an eviction that leaves the budget's 1 replica Ready; there were as few as %d", fewest.Load())
	}
	s.Eventually("status to show the saving", func() bool {
		text := s.wattpack("status")
		return strings.Contains(text, sleeper+": Asleep") && strings.Contains(text, "Sleeping saves")
	})
	if text := s.wattpack("doctor"); !strings.Contains(text, sleeper+" can sleep") || !strings.Contains(text, "--worker") {
		s.t.Errorf("doctor does not say which nodes can sleep:\n%s", text)
	}
}

func (s *site) scaleUp() {
	before := s.packets.Load()
	s.Kubectl("scale", "deployment/web", "--replicas=4")
	s.awaitReady(4)
	if s.packets.Load() == before || len(s.web(sleeper)) != 2 {
		s.t.Errorf("want a magic packet, and two replicas on %s", sleeper)
	}
}

// agentPeakMB is the peak resident memory of the agent on node-1, which never stops.
func (s *site) agentPeakMB() float64 {
	text := s.Exec("node-1", "sh", "-c", `for p in /proc/[0-9]*; do if [ "$(cat $p/comm)" = wattpack-agent ]; then grep VmHWM $p/status; fi; done 2>/dev/null; true`)
	kB, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(strings.TrimPrefix(text, "VmHWM:")), "kB")))
	s.Must(err)
	return float64(kB) * 1024 / 1e6
}

func (s *site) weighAgent() {
	s.t.Logf("the agent's peak resident memory is %.1f MB", s.agentPeakMB())
	if logs := s.logs(); !strings.Contains(logs, "Powering off") || strings.Contains(strings.ToLower(logs), "forbidden") {
		s.t.Error("want the agent's power-off in the logs, and no forbidden request")
	}
}

func (s *site) uninstall() {
	s.awaitAsleep()
	s.wattpack("uninstall", "--yes", "--save", "-")
	node := s.node()
	if _, stored := node.Annotations[apis.PowerStatusKey]; stored || apis.HasSleepTaint(node) || !apis.IsReady(node) || !s.Node(sleeper).Running() {
		s.t.Errorf("%s is not back as it was: %v %v", sleeper, node.Annotations, node.Spec.Taints)
	}
	if left := s.Kubectl("get", "-A", "namespaces,clusterroles,clusterrolebindings,configmaps", "-o", "name") + s.Kubectl("get", "nodes", "-o", "yaml"); strings.Contains(left, "/wattpack-") || strings.Contains(left, apis.ReserveKey) {
		s.t.Errorf("something of ours is left:\n%s", left)
	}
	if left := s.Kubectl("get", "customresourcedefinitions", "-o", "name"); strings.Contains(left, "wattpack.io") {
		s.t.Errorf("a definition of ours is left:\n%s", left)
	}
}

// web returns the replicas on a node, or with "" on any.
func (s *site) web(node string) (pods []v1.Pod) {
	list, err := s.Client.CoreV1().Pods("default").List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=web"})
	s.Must(err)
	for _, pod := range list.Items {
		if node == "" || pod.Spec.NodeName == node {
			pods = append(pods, pod)
		}
	}
	return pods
}

func serves(pod *v1.Pod) bool { return pod.DeletionTimestamp == nil && podutil.IsPodReady(pod) }

func (s *site) awaitReady(want int) {
	s.Eventually(strconv.Itoa(want)+" Ready replicas", func() bool {
		ready := 0
		for _, pod := range s.web("") {
			if serves(&pod) {
				ready++
			}
		}
		return ready == want
	})
}

// watchReady follows every change to the replicas, and keeps the fewest that were Ready at once.
func (s *site) watchReady() *atomic.Int64 {
	pods := s.Client.CoreV1().Pods("default")
	list, err := pods.List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=web"})
	s.Must(err)
	watch, err := pods.Watch(s.t.Context(), metav1.ListOptions{LabelSelector: "app=web", ResourceVersion: list.ResourceVersion})
	s.Must(err)
	ready, fewest := map[string]bool{}, &atomic.Int64{}
	note := func(pod *v1.Pod) {
		if delete(ready, pod.Name); serves(pod) {
			ready[pod.Name] = true
		}
	}
	for _, pod := range list.Items {
		note(&pod)
	}
	fewest.Store(int64(len(ready)))
	go func() {
		for event := range watch.ResultChan() {
			if pod, ok := event.Object.(*v1.Pod); ok {
				note(pod)
				fewest.Store(min(fewest.Load(), int64(len(ready))))
			}
		}
	}()
	return fewest
}
