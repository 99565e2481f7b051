package sleep

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps/qpstest"
)

const (
	churnInterval = 3 * time.Second
	// A fault lasts for a spell of churn, and another spell follows it.
	spell = 20 * time.Second
	// workload is the class of the jobs that go through the inference profile.
	workload = "resnet"
)

// A soak keeps pods coming and going while things break.
type soak struct {
	*site
	random *rand.Rand
	// jobs counts those created, and unfinished names the ones that have yet to succeed.
	jobs       int
	unfinished map[string]bool
	edits      int
}

// A fault breaks something, and calls meanwhile before it mends that.
type fault struct {
	name string
	// fatal says that it may end our programs.
	fatal bool
	run   func(s *soak, meanwhile func())
}

// TestSoak keeps fatal faults to its first half, so that a leak has the second to show in.
func TestSoak(t *testing.T) {
	asked, ok := os.LookupEnv("WATTPACK_SOAK")
	if !ok {
		t.Skip("make soak runs it")
	}
	length, err := time.ParseDuration(asked)
	if err != nil || length <= 0 {
		t.Fatalf("SOAK is %q, and not a time such as 20m", asked)
	}
	seed := uint64(time.Now().Unix())
	t.Logf("seed %d", seed)
	s := &soak{site: install(t), random: rand.New(rand.NewPCG(seed, 0)), unfinished: map[string]bool{}}
	defer func() {
		if t.Failed() {
			t.Logf("%s\n%s", s.Kubectl("get", "pods", "-A", "-o", "wide"), s.logs())
		}
	}()
	s.begin()
	s.endure(length/2, faults)
	s.settle()
	before := s.levels()
	s.endure(length/2, slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.fatal }))
	s.settle()
	s.compare(before, s.levels())
	s.wantNoCrash()
	t.Logf("all %d jobs succeeded; the node was woken %d times", s.jobs, s.packets.Load())
}

func (s *soak) begin() {
	// The standbys stay off the node that is to sleep.
	s.Kubectl("cordon", sleeper)
	s.Kubectl("-n", apis.Namespace, "scale", "deployment", "--all", "--replicas=2")
	s.Kubectl("-n", apis.Namespace, "rollout", "status", "deployment", "--timeout=3m")
	s.Kubectl("uncordon", sleeper)
	model := qpstest.JSON(s.t, qpstest.Model(s.t, qpstest.Samples(workload, 1, "node-1", 100), qpstest.Samples(workload, 1, "node-2", 110)))
	s.Kubectl("-n", apis.Namespace, "create", "configmap", apis.ModelConfigMapName, "--from-literal="+apis.ModelFile+"="+string(model))
	s.Kubectl("label", "node", sleeper, apis.MaySleepKey+"=true")
	s.Kubectl("apply", "-f", "test/e2e/sleep/testdata/churn.yaml", "-f", "test/e2e/sleep/testdata/shop.yaml")
	// A lone replica would otherwise keep the node awake.
	s.Kubectl("patch", "deployment/shop", "-p", `{"spec":{"template":{"metadata":{"annotations":{"`+apis.MayDisruptKey+`":"true"}}}}}`)
	// Between them, crowd and shop must fit the four slots.
	s.Kubectl("patch", "forecastscaler/shop", "--type=merge", "-p", `{"spec":{"maxReplicas":2}}`)
	stop := s.offer("http://"+s.Kubectl("get", "service/shop", "-o", "jsonpath={.spec.clusterIP}")+"/work", 0.05, 0)
	s.t.Cleanup(func() { stop() })
}

// endure takes the faults in a random order, again and again.
func (s *soak) endure(length time.Duration, faults []fault) {
	var next []int
	for end := time.Now().Add(length); time.Now().Before(end); next = next[1:] {
		if len(next) == 0 {
			next = s.random.Perm(len(faults))
		}
		s.Kubectl("scale", "deployment/crowd", fmt.Sprint("--replicas=", s.random.IntN(3)))
		s.t.Logf("%s: %s, with %s %s", time.Now().Format(time.TimeOnly), faults[next[0]].name, sleeper, s.status().State)
		faults[next[0]].run(s, s.churn)
		s.churn()
		s.wantNoCrash()
	}
}

var crash = regexp.MustCompile(`panic:|fatal error:|Observed a panic`)

// wantNoCrash is called often, as the kubelet keeps only a container's last two logs.
func (s *soak) wantNoCrash() {
	if found := crash.FindString(s.logs()); found != "" {
		s.t.Fatalf("a log has %q", found)
	}
}

func (s *soak) churn() {
	ctx, cancel := context.WithTimeout(s.t.Context(), spell)
	defer cancel()
	wait.UntilWithContext(ctx, func(context.Context) {
		s.jobs++
		name := fmt.Sprint("job-", s.jobs)
		s.unfinished[name] = true
		job := jobPod(name, "8Mi", "2", []string{"15s", "5m"}[s.random.IntN(2)])
		if s.jobs%3 == 0 {
			job.Spec.SchedulerName, job.Labels[apis.WorkloadKey] = apis.InferenceProfile, workload
		}
		s.Create(job)
		s.tend()
	}, churnInterval)
	s.ScrapeWattpack()
}

// tend does the chores that keep things moving.
func (s *soak) tend() {
	s.reap()
	s.scrapeShop()
	// Churn calls off some drains, and the back-off after one would keep the node up for half the soak.
	node := s.node()
	if status := apis.PowerStatusOf(node); status.State == apis.Awake && status.Failures > 0 {
		status.Failures, status.RetryAfter = 0, time.Time{}
		if _, err := s.Client.CoreV1().Nodes().Update(s.t.Context(), apis.WithPowerStatus(node, status), metav1.UpdateOptions{}); err == nil {
			s.t.Logf("ended the back-off for: %s", status.Reason)
		}
	}
}

// await outlasts the five minutes for which the planner skips a node whose pods did not fit elsewhere.
func (s *soak) await(what string, condition func() bool) {
	s.t.Helper()
	start := time.Now()
	err := wait.PollUntilContextTimeout(s.t.Context(), time.Second, 7*time.Minute, true, func(context.Context) (bool, error) {
		s.tend()
		return condition(), nil
	})
	if err != nil {
		s.t.Fatalf("waiting for %s: %v\n%s", what, err, s.wattpack("status"))
	}
	s.t.Logf("waited %.0f s for %s", time.Since(start).Seconds(), what)
}

// reap deletes the jobs that have succeeded. No other may go.
func (s *soak) reap() {
	pods := s.Client.CoreV1().Pods("default")
	list, err := pods.List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=job"})
	s.Must(err)
	for name := range s.unfinished {
		switch i := slices.IndexFunc(list.Items, func(p v1.Pod) bool { return p.Name == name }); {
		case i < 0:
			s.t.Fatalf("%s is lost", name)
		case list.Items[i].Status.Phase == v1.PodSucceeded:
			delete(s.unfinished, name)
			s.Must(pods.Delete(s.t.Context(), name, metav1.DeleteOptions{}))
		}
	}
}

// settle wants every pod to run, and the node to wake when needed and then to sleep.
func (s *soak) settle() {
	s.Kubectl("scale", "deployment/crowd", "--replicas=2")
	s.await("every replica to be ready", func() bool {
		list, err := s.Client.AppsV1().Deployments("default").List(s.t.Context(), metav1.ListOptions{})
		s.Must(err)
		return !slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool { return d.Status.ReadyReplicas != *d.Spec.Replicas })
	})
	s.await("every job to succeed", func() bool { return len(s.unfinished) == 0 })
	s.Kubectl("-n", apis.Namespace, "rollout", "status", "deployment", "--timeout=3m")
	s.Kubectl("scale", "deployment/crowd", "--replicas=0")
	s.await(sleeper+" to sleep", s.asleep)
	s.ScrapeWattpack()
}

// levels returns, by metric and pod, the least of the last minute, which leaves out passing work.
func (s *soak) levels() map[string]float64 {
	// A scheduler's process is replaced when a weight is edited, and the window must hold only the new one.
	s.Eventually("every program to have run for over a minute", func() bool {
		young, err := s.Rig.Query(s.t.Context(), `time() - process_start_time_seconds{job=~"wattpack-.*"} < 75`)
		return err == nil && len(young) == 0
	})
	levels := map[string]float64{"peak MB of an agent": s.agentPeakMB()}
	for _, metric := range []string{"go_goroutines", "process_resident_memory_bytes", "process_start_time_seconds"} {
		vector, err := s.Rig.Query(s.t.Context(), fmt.Sprintf(`min_over_time(%s{job=~"wattpack-.*"}[1m]) and up == 1`, metric))
		s.Must(err)
		for _, sample := range vector {
			levels[metric+" of "+string(sample.Metric["pod"])] = float64(sample.Value)
		}
	}
	return levels
}

func (s *soak) compare(before, after map[string]float64) {
	if len(before) != 3*4+1 {
		s.t.Errorf("want three metrics of four pods and one of an agent, and have %v", before)
	}
	for name, was := range before {
		if strings.HasPrefix(name, "process_start") {
			if after[name] != was {
				s.t.Errorf("%s changed: it ended without a fatal fault", name)
			}
			continue
		}
		if s.t.Logf("%s: %.0f, then %.0f", name, was, after[name]); after[name] > 1.25*was {
			s.t.Errorf("%s grew by over a quarter", name)
		}
	}
}
