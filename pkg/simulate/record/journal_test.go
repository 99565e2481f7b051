package record

import (
	"reflect"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

func at(seconds time.Duration) time.Time { return time.Unix(1e9, 0).Add(seconds * time.Second) }

func newPod(name, uid, node string, created time.Duration, phase v1.PodPhase) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(uid), CreationTimestamp: metav1.NewTime(at(created))},
		Spec:       v1.PodSpec{NodeName: node}, Status: v1.PodStatus{Phase: phase},
	}
}

func TestTimesAndNames(t *testing.T) {
	j := newJournal(at(0))
	j.seePod(newPod("old", "1", "n", -500, v1.PodRunning), at(1), true)
	j.seePod(newPod("over", "2", "n", -500, v1.PodSucceeded), at(1), true)
	j.seePod(newPod("job", "3", "", 10, v1.PodPending), at(10), false)
	j.seePod(newPod("job", "3", "n", 10, v1.PodPending), at(12), false)
	j.seePod(newPod("job", "3", "n", 10, v1.PodRunning), at(17), false)
	j.seePod(newPod("job", "3", "n", 10, v1.PodSucceeded), at(47), false)
	j.remove("3", at(50))
	j.seePod(newPod("stuck", "4", "", 51, v1.PodPending), at(51), false)
	// This one came and went unseen, so only its timestamps tell.
	missed := newPod("job", "5", "n", 60, v1.PodFailed)
	missed.Status.ContainerStatuses = []v1.ContainerStatus{{State: v1.ContainerState{
		Terminated: &v1.ContainerStateTerminated{StartedAt: metav1.NewTime(at(62)), FinishedAt: metav1.NewTime(at(70))}}}}
	j.seePod(missed, at(90), false)

	got, s := j.recording(at(100)), time.Second
	want := []trace.Pod{
		{Name: "ns/old", Duration: 100 * s, Usage: 1},
		{Name: "ns/job", Arrival: 10 * s, Startup: 5 * s, Duration: 30 * s, Usage: 1},
		{Name: "ns/job~2", Arrival: 60 * s, Startup: 2 * s, Duration: 8 * s, Usage: 1},
	}
	if !reflect.DeepEqual(got.Pods, want) || got.NeverBound != 1 {
		t.Errorf("got %+v and %d never bound, want %+v and 1", got.Pods, got.NeverBound, want)
	}
}

func TestOnlyMovableReplicasAreServices(t *testing.T) {
	for name, c := range map[string]struct {
		kind string
		edit func(*v1.Pod)
		want bool
	}{
		"replicas":  {"ReplicaSet", func(*v1.Pod) {}, true},
		"job":       {"Job", func(*v1.Pod) {}, false},
		"replaced":  {"ReplicaSet", func(p *v1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(at(1))) }, false},
		"protected": {"ReplicaSet", func(p *v1.Pod) { p.Annotations = map[string]string{"wattpack.io/do-not-disrupt": "true"} }, false},
		"local data": {"StatefulSet", func(p *v1.Pod) {
			p.Spec.Volumes = []v1.Volume{{VolumeSource: v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}}}
		}, false},
	} {
		j := newJournal(at(0))
		first, second := newPod("a", "1", "n", 0, v1.PodRunning), newPod("b", "2", "n", 0, v1.PodRunning)
		c.edit(first)
		for _, pod := range []*v1.Pod{first, second} {
			pod.OwnerReferences = []metav1.OwnerReference{{Kind: c.kind, UID: "owner", Controller: new(true)}}
			j.seePod(pod, at(1), false)
		}
		if got := j.recording(at(2)).Pods[0].Service; got != c.want {
			t.Errorf("%s: service is %v", name, got)
		}
	}
}
