package plugins_test

import (
	"math/rand/v2"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/queuesort"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
)

// queued is a pod created, and last tried, some seconds in. One that is due runs for 10 s.
func queued(priority int32, created, tried int, due string) *framework.QueuedPodInfo {
	at := func(s int) time.Time { return plugintest.Now.Add(time.Duration(s) * time.Second) }
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(at(created))}, Spec: v1.PodSpec{Priority: &priority}}
	if due != "" {
		pod.Annotations = map[string]string{apis.DeadlineKey: due, apis.ExpectedRuntimeKey: "10s"}
	}
	return &framework.QueuedPodInfo{PodInfo: &framework.PodInfo{Pod: pod}, QueueingParams: framework.QueueingParams{Timestamp: at(tried)}}
}

func TestDeadlineOrder(t *testing.T) {
	for name, c := range map[string][2]*framework.QueuedPodInfo{
		"an earlier latest start":              {queued(0, 5, 5, "30s"), queued(0, 0, 0, "60s")},
		"a tight deadline, before a young pod": {queued(0, 60, 60, "30s"), queued(0, 0, 0, "")},
		"an old pod, however often retried":    {queued(0, 0, 900, ""), queued(0, 301, 301, "1s")},
		"a higher priority":                    {queued(1, 99, 99, ""), queued(0, 0, 0, "12s")},
		"creation, among the hopeless":         {queued(0, 0, 9, "11s"), queued(0, 1, 1, "1s")},
	} {
		order := plugintest.New[fwk.QueueSortPlugin](t, plugintest.Fleet(), "Deadline", "")
		if !order.Less(c[0], c[1]) || order.Less(c[1], c[0]) {
			t.Errorf("%s does not come first", name)
		}
	}
}

func TestWithoutDeadlinesTheOrderIsUpstreams(t *testing.T) {
	order, random := plugintest.New[fwk.QueueSortPlugin](t, plugintest.Fleet(), "Deadline", ""), rand.New(rand.NewPCG(1, 1))
	next := func() *framework.QueuedPodInfo { return queued(random.Int32N(2), random.IntN(9), random.IntN(9), "") }
	for range 1000 {
		if a, b := next(), next(); order.Less(a, b) != new(queuesort.PrioritySort).Less(a, b) {
			t.Fatalf("the order differs for %v and %v", a.Timestamp, b.Timestamp)
		}
	}
}
