package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/promtest"
)

// No pod accounts for the load, so requests alone would show the frugal node as empty.
func (l live) testBusyNode(t *testing.T) {
	l.wantPlaced(t, "busy-before", "busy-frugal")
	l.setLoad("busy-frugal", 0.3, 0.99)
	l.WaitForPoll(l.scheduler)
	l.wantPlaced(t, "busy-memory", "busy-hungry")
	l.setLoad("busy-frugal", 0.99, 0)
	l.WaitForPoll(l.scheduler)
	l.wantPlaced(t, "busy-cpu", "busy-hungry")
}

func (l live) wantRejected(t *testing.T, pod *v1.Pod) {
	t.Helper()
	const want = "CPU load is 99%, over 95%"
	if why := l.WhyPending(l.Create(pod)); !strings.Contains(why, want) {
		t.Fatalf("pod %s is pending because %q, want %q", pod.Name, why, want)
	}
}

func (l live) testRecovery(t *testing.T) {
	l.wantRejected(t, groupPod("recover-waiting", "100m"))
	// Repeated rejections must not build up a back-off that outlasts the two polls.
	for range 5 {
		l.WaitForPoll(l.scheduler)
	}
	failed := l.Metric(l.scheduler, cpuErrors)

	defer l.gate.open()
	l.gate.allow(0)
	l.Eventually("a poll to be held", l.gate.holding)
	l.setLoad("recover-only", 0.2, 0)
	if l.PodsPerNode()["recover-only"] > 0 {
		t.Fatal("the pod was bound before the scheduler could know of the recovery")
	}
	l.gate.allow(2)
	l.Eventually("the pod to be bound", func() bool { return l.PodsPerNode()["recover-only"] == 1 })
	if l.Metric(l.scheduler, cpuErrors) != failed {
		t.Error("the pod was bound only after a third poll had timed out")
	}
}

// Requests leave half of the node free, so only NodeHeadroom calls for a victim.
func (l live) testPreemption(t *testing.T) {
	ctx, pods := t.Context(), l.Client.CoreV1().Pods(metav1.NamespaceDefault)
	urgent := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 1000}
	_, err := l.Client.SchedulingV1().PriorityClasses().Create(ctx, urgent, metav1.CreateOptions{})
	l.Must(err)
	victim := l.Create(groupPod("preempt-victim", "16", cluster.Spec(func(spec *v1.PodSpec) {
		spec.TerminationGracePeriodSeconds = new(int64(0)) // There is no kubelet to end it.
		spec.NodeName = "preempt-only"
	})))
	victim.Status.Phase, victim.Status.StartTime = v1.PodRunning, &metav1.Time{Time: time.Now().Add(-time.Hour)}
	_, err = pods.UpdateStatus(ctx, victim, metav1.UpdateOptions{})
	l.Must(err)
	// The pod is seen on the same watch as the victim's status, and after it.
	l.Place(groupPod("reload-marker", "1m"))
	l.WaitForPoll(l.scheduler)

	l.wantRejected(t, groupPod("preempt-equal", "1"))
	l.Must(pods.Delete(ctx, "preempt-equal", metav1.DeleteOptions{}))
	if n := len(l.Events(victim.Name, "Preempted")); n > 0 {
		t.Fatal("a pod of equal priority preempted")
	}

	l.Create(groupPod("preempt-urgent", "1", cluster.Spec(func(spec *v1.PodSpec) { spec.PriorityClassName = urgent.Name })))
	l.WaitForEvent(victim.Name, "Preempted")
	l.exporters["preempt-only"].Set(promtest.Machine{CPU: 0.49})
	l.WaitForEvent("preempt-urgent", "Scheduled")
}

var burstLoads = map[string]float64{"burst-frugal": 0.6, "burst-middling": 0.8, "burst-hungry": 0.7}

// The samples never show the burst, as if it all fell between two scrapes. By requests, the
// frugal node could take the lot: 20 of its 32 cores.
func (l live) testBurst(t *testing.T) {
	const pods, podShare, threshold = 200, 0.1 / 32, 0.95
	for i := range pods {
		l.Create(groupPod(fmt.Sprint("burst-", i), "100m"))
	}
	var counts map[string]int
	l.Eventually("the burst to be bound", func() bool {
		counts = l.PodsPerNode()
		return counts["burst-frugal"]+counts["burst-middling"]+counts["burst-hungry"] == pods
	})
	for node, before := range burstLoads {
		after := before + float64(counts[node])*podShare
		t.Logf("%s: %d pods take it from %.1f%% to %.2f%%", node, counts[node], 100*before, 100*after)
		if after > threshold+podShare+1e-9 {
			t.Errorf("%s is past its threshold by more than one pod", node)
		}
	}
	// (95% − 60%) of 32 cores is 112 pods.
	if counts["burst-frugal"] < 112 {
		t.Error("the frugal node was left with room")
	}
}
