package sleep

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	churnInterval = 3 * time.Second
	// A fault lasts for a spell of churn, and another spell follows it.
	spell = 20 * time.Second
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
	length, err := time.ParseDuration(os.Getenv("WATTPACK_SOAK"))
	if err != nil {
		t.Skip("make soak runs it")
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
	if logs := s.logs(); strings.Contains(logs, "panic:") {
		t.Error("a program panicked")
	}
	t.Logf("all %d jobs succeeded; the node was woken %d times", s.jobs, s.packets.Load())
}

func (s *soak) begin() {
	// The standbys stay off the node that is to sleep.
	s.Kubectl("cordon", sleeper)
	s.Kubectl("-n", apis.Namespace, "scale", "deployment", "--all", "--replicas=2")
	s.Kubectl("-n", apis.Namespace, "rollout", "status", "deployment", "--timeout=3m")
	s.Kubectl("uncordon", sleeper)
	s.Kubectl("label", "node", sleeper, apis.MaySleepKey+"=true")
	s.Kubectl("apply", "-f", "test/e2e/sleep/testdata/churn.yaml", "-f", "test/e2e/sleep/testdata/shop.yaml")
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
	}
}

func (s *soak) churn() {
	ctx, cancel := context.WithTimeout(s.t.Context(), spell)
	defer cancel()
	wait.UntilWithContext(ctx, func(context.Context) {
		s.jobs++
		name := fmt.Sprint("job-", s.jobs)
		s.unfinished[name] = true
		s.job(name, "8Mi", "2", []string{"15s", "5m"}[s.random.IntN(2)])
		s.reap()
		s.scrapeShop()
	}, churnInterval)
	s.ScrapeWattpack()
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
	s.Kubectl("rollout", "status", "deployment", "--timeout=4m")
	s.Eventually("every job to succeed", func() bool { s.reap(); return len(s.unfinished) == 0 })
	s.Kubectl("-n", apis.Namespace, "rollout", "status", "deployment", "--timeout=3m")
	s.Kubectl("scale", "deployment/crowd", "--replicas=0")
	s.Eventually(sleeper+" to be at rest", func() bool {
		node := s.node()
		state, running := apis.PowerStatusOf(node).State, s.Node(sleeper).Running()
		return state == apis.Asleep && !running || state == apis.Awake && running && !apis.HasSleepTaint(node)
	})
	s.ScrapeWattpack()
}

// levels returns, by metric and pod, the least of the last minute, which leaves out passing work.
func (s *soak) levels() map[string]float64 {
	// A scheduler's process is replaced when a weight is edited, and the window must hold only the new one.
	s.Eventually("every program to have run for over a minute", func() bool {
		young, err := s.Rig.Query(s.t.Context(), `time() - process_start_time_seconds{job=~"wattpack-.*"} < 75`)
		return err == nil && len(young) == 0
	})
	levels := map[string]float64{}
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
	if len(before) != 3*4 {
		s.t.Errorf("want three metrics of four pods, and have %v", before)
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
