package sleep

import (
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/rig"
)

// meetDeadlines leaves room for one job on node-2 alone, and tells the planner that a boot takes a minute.
func (s *site) meetDeadlines() {
	s.Kubectl("delete", "deployment/web")
	s.Kubectl("cordon", "node-1")
	defer s.Kubectl("uncordon", "node-1")
	s.Kubectl("annotate", "--overwrite", "node", sleeper, apis.BootTimeKey+"=60s")
	s.awaitAsleep()
	s.Create(jobPod("forerunner", "1100Mi", "5", "50s"))
	s.WaitForEvent("forerunner", "DeadlineMet")
	s.Eventually("a reserve on node-2", func() bool {
		node, err := s.Client.CoreV1().Nodes().Get(s.t.Context(), "node-2", metav1.GetOptions{})
		return err == nil && apis.ReserveOf(node).Memory >= 1100<<20
	})

	if why := s.WhyPending(s.Create(jobPod("patient", "1100Mi", "1", "5m"))); !strings.Contains(why, "urgent pods") {
		s.t.Errorf("the patient pod waits because %s", why)
	}
	s.Create(jobPod("urgent", "1100Mi", "20", "70s"))
	for name, want := range map[string]string{"urgent": "node-2", "patient": sleeper} {
		s.WaitForEvent(name, "DeadlineMet")
		pod, err := s.Client.CoreV1().Pods("default").Get(s.t.Context(), name, metav1.GetOptions{})
		s.Must(err)
		if s.t.Logf("%s waited %s", name, apis.BindTime(pod).Sub(pod.CreationTimestamp.Time).Round(time.Second)); pod.Spec.NodeName != want {
			s.t.Errorf("%s ran on %s, want %s", name, pod.Spec.NodeName, want)
		}
	}
	if failures := s.Events("urgent", "FailedScheduling"); len(failures) > 0 {
		s.t.Errorf("the urgent pod had to wait: %s", failures[0].Message)
	}
}

func jobPod(name, memory, seconds, deadline string) *v1.Pod {
	return cluster.Pod(name, "wattpack", "10m", memory, cluster.Label("app", "job"),
		cluster.Annotation(apis.DeadlineKey, deadline), cluster.Annotation(apis.ExpectedRuntimeKey, seconds+"s"),
		cluster.Spec(func(spec *v1.PodSpec) {
			spec.RestartPolicy, spec.Containers[0].Image, spec.Containers[0].Command = v1.RestartPolicyOnFailure, rig.Busybox, []string{"sleep", seconds}
		}))
}
