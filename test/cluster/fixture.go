package cluster

import (
	"context"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

// Fixture is one test's use of a cluster. Its methods fail the test instead of returning errors.
type Fixture struct {
	*Cluster
	t testing.TB
}

// Use lends the cluster to a test and resets it afterwards. Tests that share one cannot be parallel.
func (c *Cluster) Use(t testing.TB) *Fixture {
	t.Cleanup(func() {
		if err := c.Reset(context.Background()); err != nil {
			t.Errorf("resetting the cluster: %v", err)
		}
	})
	return &Fixture{Cluster: c, t: t}
}

// Must ends the test if err is not nil.
func (f *Fixture) Must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// Eventually waits until the condition holds. what completes the phrase "waiting for".
func (f *Fixture) Eventually(what string, condition func() bool) {
	f.t.Helper()
	f.Must(Wait(f.t.Context(), what, func(context.Context) (bool, error) { return condition(), nil }))
}

// Program is [Program] for a test.
func (f *Fixture) Program(name string) string {
	f.t.Helper()
	path, err := Program(name)
	f.Must(err)
	return path
}

// Run starts a program that is stopped when the test ends. The test fails if the API server
// denied the program a request, and a failed test shows the program's log.
func (f *Fixture) Run(command Command) *Process {
	f.t.Helper()
	process, err := StartProcess(command)
	f.Must(err)
	f.adopt(process)
	return process
}

func (f *Fixture) adopt(process *Process) {
	f.t.Cleanup(func() {
		process.Stop()
		if denied := process.LogLines("is forbidden"); len(denied) > 0 {
			f.t.Errorf("the roles of %s lack a right it uses:\n%s", process.name, strings.Join(denied, "\n"))
		}
		if len(process.LogLines("WARNING: DATA RACE")) > 0 {
			f.t.Errorf("%s has a data race", process.name)
		}
		if f.t.Failed() {
			f.t.Logf("log of %s:\n%s", process.name, process.Log())
		}
	})
}

// StartScheduler starts the scheduler on the terms of Run, without waiting for it.
func (f *Fixture) StartScheduler(options SchedulerOptions) *Scheduler {
	f.t.Helper()
	scheduler, err := f.Cluster.StartScheduler(f.t.Context(), f.Program(SchedulerName), options)
	f.Must(err)
	f.adopt(scheduler.Process)
	return scheduler
}

// RunScheduler starts the scheduler and waits until it is ready.
func (f *Fixture) RunScheduler(options SchedulerOptions) *Scheduler {
	f.t.Helper()
	scheduler := f.StartScheduler(options)
	f.Must(scheduler.WaitReady(f.t.Context()))
	return scheduler
}

// AddNodes is [Cluster.AddNodes] for a test.
func (f *Fixture) AddNodes(nodes ...*v1.Node) {
	f.t.Helper()
	f.Must(f.Cluster.AddNodes(f.t.Context(), nodes...))
}

// Place is [Cluster.Place] for a test.
func (f *Fixture) Place(pod *v1.Pod) string {
	f.t.Helper()
	node, err := f.Cluster.Place(f.t.Context(), pod)
	f.Must(err)
	return node
}

// Create creates a pod without waiting, and returns it as stored.
func (f *Fixture) Create(pod *v1.Pod) *v1.Pod {
	f.t.Helper()
	created, err := f.Client.CoreV1().Pods(pod.Namespace).Create(f.t.Context(), pod, metav1.CreateOptions{})
	f.Must(err)
	return created
}

// WhyPending waits for the scheduler to turn a pod down, and returns its message.
func (f *Fixture) WhyPending(pod *v1.Pod) (message string) {
	f.t.Helper()
	decided, err := f.waitForPod(f.t.Context(), pod, "to be turned down", func(pod *v1.Pod) bool {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == v1.PodScheduled {
				message = condition.Message
				return true
			}
		}
		return false
	})
	f.Must(err)
	if isBound(decided) {
		f.t.Fatalf("pod %s was bound to %s, want it Pending", pod.Name, decided.Spec.NodeName)
	}
	return message
}

// PodsPerNode counts the pods on each node. Those not yet bound count under "".
func (f *Fixture) PodsPerNode() map[string]int {
	f.t.Helper()
	pods, err := f.Client.CoreV1().Pods(metav1.NamespaceAll).List(f.t.Context(), metav1.ListOptions{})
	f.Must(err)
	counts := map[string]int{}
	for i := range pods.Items {
		counts[pods.Items[i].Spec.NodeName]++
	}
	return counts
}

// Events returns the Events so far that have the reason and regard the named object.
func (f *Fixture) Events(object, reason string) []v1.Event {
	f.t.Helper()
	selector := fields.Set{"involvedObject.name": object, "reason": reason}.String()
	events, err := f.Client.CoreV1().Events(metav1.NamespaceAll).List(f.t.Context(), metav1.ListOptions{FieldSelector: selector})
	f.Must(err)
	return events.Items
}

// WaitForEvent returns an Event that has the reason and regards the named object.
func (f *Fixture) WaitForEvent(object, reason string) v1.Event {
	f.t.Helper()
	var events []v1.Event
	f.Eventually("Event "+reason+" on "+object, func() bool {
		events = f.Events(object, reason)
		return len(events) > 0
	})
	return events[0]
}
