package integration

import (
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/cluster"
)

func due(deadline, runtime string) cluster.Option {
	return func(o metav1.Object) {
		if cluster.Annotation(apis.DeadlineKey, deadline)(o); runtime != "" {
			cluster.Annotation(apis.ExpectedRuntimeKey, runtime)(o)
		}
	}
}

func TestAnUnusableDeadlineGetsOneEventAndThePodRuns(t *testing.T) {
	f := controlPlane.Use(t)
	f.RunScheduler(cluster.SchedulerOptions{})
	f.RunController(cluster.ControllerOptions{})
	cases := map[string][3]string{
		"malformed":   {"tomorrow", "1m", "such as 10m"},
		"past":        {"2001-01-01T00:00:00Z", "1m", "had not passed"},
		"negative":    {"-5m", "1m", "had not passed"},
		"no-runtime":  {"10m", "", apis.ExpectedRuntimeKey},
		"bad-runtime": {"10m", "NaN", apis.ExpectedRuntimeKey},
	}
	// With no node yet, each is tried more than once.
	f.AddNodes(cluster.Node("tiny", "1m", "1Mi"))
	for name, c := range cases {
		f.WhyPending(f.Create(smallPod(name, due(c[0], c[1]))))
	}
	f.AddNodes(unequalFleet()...)
	for name, c := range cases {
		f.WaitForEvent(name, "Scheduled")
		event := f.WaitForEvent(name, "InvalidAnnotation")
		wantMention(t, name+"'s Event", event.Message, c[2])
		if n := len(f.Events(name, "InvalidAnnotation")) + len(f.Events(name, "DeadlineAtRisk")) + len(f.Events(name, "DeadlineMissed")); n != 1 || event.Series != nil {
			t.Errorf("%s has %d Events about its deadline, and the series %v", name, n, event.Series)
		}
	}
}

func TestAReserveWithoutItsControllerExpires(t *testing.T) {
	f := controlPlane.Use(t)
	f.RunScheduler(cluster.SchedulerOptions{})
	reserve := apis.Reserve{MilliCPU: 4000, WakeSeconds: 600, Expires: time.Now().Add(time.Hour)}
	f.AddNodes(cluster.Node("only", "4", "8Gi", cluster.Annotation(apis.ReserveKey, reserve.String())))
	wantPlaced(t, f, smallPod("urgent", due("1m", "10s")), "only")
	wantMention(t, "the reason", f.WhyPending(f.Create(smallPod("patient", due("1h", "10s")))), "keep their room for urgent pods")
	explained, _ := runCLI(t, f, "explain", "patient")
	wantMention(t, "explain", explained, "its latest start is", "reserved for urgent pods")

	node, err := f.Client.CoreV1().Nodes().Get(t.Context(), "only", metav1.GetOptions{})
	f.Must(err)
	reserve.Expires = time.Now().Add(5 * time.Second)
	_, err = f.Client.CoreV1().Nodes().Update(t.Context(), apis.WithAnnotation(node, apis.ReserveKey, reserve.String()), metav1.UpdateOptions{})
	f.Must(err)
	f.Eventually("the patient pod to be bound", func() bool { return f.PodsPerNode()["only"] == 2 })
}

func TestDeadlinesAtRiskMetAndMissedAreReported(t *testing.T) {
	f := controlPlane.Use(t)
	controller := f.RunController(cluster.ControllerOptions{})
	timely, tardy := f.Create(smallPod("timely", due("1h", "2h"))), f.Create(smallPod("tardy", due("1h", "2h")))
	for pod, ends := range map[*v1.Pod]time.Duration{timely: 0, tardy: 2 * time.Hour} {
		f.WaitForEvent(pod.Name, "DeadlineAtRisk")
		pod.Status.Phase, pod.Status.ContainerStatuses = v1.PodSucceeded, []v1.ContainerStatus{{
			Name: pod.Spec.Containers[0].Name, State: v1.ContainerState{Terminated: &v1.ContainerStateTerminated{FinishedAt: metav1.NewTime(time.Now().Add(ends))}},
		}}
		_, err := f.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
		f.Must(err)
	}
	f.WaitForEvent("timely", "DeadlineMet")
	f.WaitForEvent("tardy", "DeadlineMissed")
	metrics, err := controller.Metrics(t.Context())
	f.Must(err)
	wantMention(t, "the metrics", strings.ReplaceAll(metrics, "wattpack_deadlines_total", ""), `{outcome="at_risk"} 2`, `{outcome="met"} 1`, `{outcome="missed"} 1`)
}
