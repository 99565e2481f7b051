package integration

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/test/cluster"
)

// placeAndSettle waits for the pod's Scheduled Event, which is sent after any raised while scoring it.
func placeAndSettle(f *cluster.Fixture, pod *v1.Pod) {
	f.Place(pod)
	f.WaitForEvent(pod.Name, "Scheduled")
}

func wantOneEvent(t *testing.T, f *cluster.Fixture, object, reason, mention string) {
	t.Helper()
	event := f.WaitForEvent(object, reason)
	wantMention(t, "the Event on "+object, event.Message, mention)
	if events := f.Events(object, reason); len(events) != 1 || event.Count > 1 || event.Series != nil {
		t.Errorf("want one %s Event on %s, never repeated; got %v", reason, object, events)
	}
}

func wantNoEvent(t *testing.T, f *cluster.Fixture, object, reason string) {
	t.Helper()
	if events := f.Events(object, reason); len(events) > 0 {
		t.Errorf("unwanted %s Event on %s: %s", reason, object, events[0].Message)
	}
}

func TestABadNodeAnnotationGivesOneEventAndPodsAreBound(t *testing.T) {
	bad := []struct{ node, key, value string }{
		{"not-a-number", "greenFactor", "NaN"},
		{"overflow", "clockSpeed", "1e999"},
		{"negative", "carbonPenalty", "-1"},
		{"text", "wattpack.io/power-curve", "abc"},
	}
	f := controlPlane.Use(t)
	f.AddNodes(cluster.Node("sound", "8", "16Gi", cluster.Annotation("greenFactor", "1.5")))
	for _, b := range bad {
		f.AddNodes(cluster.Node(b.node, "8", "16Gi", cluster.Annotation(b.key, b.value)))
	}
	f.RunScheduler(cluster.SchedulerOptions{})

	for i, profile := range []string{"wattpack", "wattpack-classic", "wattpack", "wattpack-classic"} {
		placeAndSettle(f, cluster.Pod(fmt.Sprint("pod-", i), profile, "1", "1Gi"))
	}
	for _, b := range bad {
		wantOneEvent(t, f, b.node, "InvalidAnnotation", b.key)
	}
	wantNoEvent(t, f, "sound", "InvalidAnnotation")
}

func TestABadPodAnnotationGivesOneEventAndThePodIsBound(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	f.RunScheduler(cluster.SchedulerOptions{})

	placeAndSettle(f, smallPod("sound", cluster.Annotation("carbonIntensity", "0.5")))
	for i, value := range []string{"NaN", "1e999", "-1", "abc"} {
		pod := smallPod(fmt.Sprint("bad-", i), cluster.Annotation("carbonIntensity", value))
		placeAndSettle(f, pod)
		wantOneEvent(t, f, pod.Name, "InvalidAnnotation", "carbonIntensity")
	}
	wantNoEvent(t, f, "sound", "InvalidAnnotation")
}

func TestAMixedFleetFlagsPodsThatNameNoArchitecture(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	f.AddNodes(cluster.Node("board", "4", "8Gi", cluster.Label(v1.LabelArchStable, "arm64")))
	f.RunScheduler(cluster.SchedulerOptions{})

	amd64 := cluster.Spec(func(spec *v1.PodSpec) { spec.NodeSelector = map[string]string{v1.LabelArchStable: "amd64"} })
	placeAndSettle(f, smallPod("constrained", amd64))
	placeAndSettle(f, smallPod("unconstrained"))
	wantOneEvent(t, f, "unconstrained", "UnconstrainedArchitecture", v1.LabelArchStable)
	wantNoEvent(t, f, "constrained", "UnconstrainedArchitecture")
}

func TestAUniformFleetFlagsNoPod(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	f.RunScheduler(cluster.SchedulerOptions{})

	placeAndSettle(f, smallPod("unconstrained"))
	wantNoEvent(t, f, "unconstrained", "UnconstrainedArchitecture")
}
