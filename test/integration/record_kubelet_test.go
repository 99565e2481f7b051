package integration

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps/load"
	"github.com/wattpack/wattpack/pkg/qps/record"
	"github.com/wattpack/wattpack/test/cluster"
)

// A hastyClock ends every wait at once, by moving on.
type hastyClock struct{ *clocktesting.FakeClock }

func (c hastyClock) After(d time.Duration) <-chan time.Time {
	defer c.Step(d)
	return c.FakeClock.After(d)
}

// A standIn plays the Job controller, the kubelets and Prometheus for nodes of 8 GiB that
// idle at 5% of CPU and 10% of memory. It acts just before each request for pods.
type standIn struct {
	t     *testing.T
	f     *cluster.Fixture
	clock hastyClock
	// fault may change a pod's first status, or its log. run counts the Jobs of its role.
	fault func(run int, p *standInPod)

	mu   sync.Mutex
	pods map[string]*standInPod
	runs map[string]int
}

type standInPod struct {
	*v1.Pod
	job         batchv1.Job
	role, log   string
	cpu, memory float64
	since       time.Time
	// A workload ends once it has been measured, and then seen running.
	measured, seen bool
}

func (p *standInPod) state() *v1.ContainerState { return &p.Status.ContainerStatuses[0].State }

func (p *standInPod) end(status int32, ran time.Duration) {
	*p.state() = v1.ContainerState{Terminated: &v1.ContainerStateTerminated{
		ExitCode: status, StartedAt: metav1.NewTime(p.since), FinishedAt: metav1.NewTime(p.since.Add(ran))}}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (k *standIn) before(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/pods") {
			k.sync(r.URL.Query().Get("labelSelector"))
		}
		return next.RoundTrip(r)
	})
}

func (k *standIn) check(err error) bool {
	if err != nil {
		k.t.Error(err)
	}
	return err == nil
}

func (k *standIn) sync(selector string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, pods := context.Background(), k.f.Client.CoreV1().Pods("default")
	list, err := pods.List(ctx, metav1.ListOptions{})
	k.check(err)
	for _, pod := range list.Items {
		switch p := k.pods[pod.Name]; {
		case pod.DeletionTimestamp != nil:
			// The API server removes a failed pod by itself.
			if err := pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); !apierrors.IsNotFound(err) {
				k.check(err)
			}
			delete(k.pods, pod.Name)
		case p == nil || !strings.HasSuffix(selector, pod.Name):
		case p.seen && p.state().Running != nil:
			p.end(0, time.Hour)
			_, err := pods.UpdateStatus(ctx, p.Pod, metav1.UpdateOptions{})
			k.check(err)
		default:
			p.seen = p.measured
		}
	}
	jobs, err := k.f.Client.BatchV1().Jobs("default").List(ctx, metav1.ListOptions{LabelSelector: record.RoleKey})
	k.check(err)
	for _, job := range jobs.Items {
		if k.pods[job.Name] == nil {
			k.launch(ctx, job)
		}
	}
}

func (k *standIn) launch(ctx context.Context, job batchv1.Job) {
	pods, spec := k.f.Client.CoreV1().Pods("default"), job.Spec.Template.Spec
	p := &standInPod{job: job, role: job.Labels[record.RoleKey], since: k.clock.Now()}
	p.Pod = &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: job.Name, Labels: job.Spec.Template.Labels}, Spec: spec}
	if _, err := pods.Create(ctx, p.Pod, metav1.CreateOptions{}); !k.check(err) {
		return
	}
	p.Status = v1.PodStatus{Phase: v1.PodRunning, ContainerStatuses: []v1.ContainerStatus{{
		Name: spec.Containers[0].Name, State: v1.ContainerState{Running: &v1.ContainerStateRunning{}}}}}
	if p.role == record.RoleLoad {
		_, err := fmt.Sscanf(strings.Join(spec.Containers[0].Args, " "), "qps load --cpu-percent=%g --memory-bytes=%g", &p.cpu, &p.memory)
		k.check(err)
		p.log, p.memory = load.Ready, 100*p.memory/(8*apis.GB)
	} else {
		busy, _ := k.use(spec.NodeName)
		p.log, p.cpu, p.memory = fmt.Sprintf("Samples per second: %g\n", 1000-10*busy), 20, 12.5
	}
	if k.runs[p.role]++; k.fault != nil {
		k.fault(k.runs[p.role], p)
	}
	_, err := pods.UpdateStatus(ctx, p.Pod, metav1.UpdateOptions{})
	k.check(err)
	k.pods[job.Name] = p
}

// use leaves out pods younger than the window, so that a reading taken too soon is wrong.
func (k *standIn) use(node string) (cpu, memory float64) {
	cpu, memory = 5, 10
	for _, p := range k.pods {
		if p.Spec.NodeName == node && k.clock.Since(p.since) >= recordWindow {
			cpu, memory = cpu+p.cpu, memory+p.memory
		}
	}
	return cpu, memory
}

func (k *standIn) prometheus(w http.ResponseWriter, r *http.Request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var nodes []cannedNode
	for _, name := range []string{"nano-1", "nano-2", "xavier-1"} {
		percent, memory := k.use(name)
		if asksFor(r, "node_memory") {
			percent = memory
		}
		nodes = append(nodes, cannedNode{name, fmt.Sprint(percent / 100), "100", "0"})
	}
	cannedSamples(nodes...)(w, r)
}

func (k *standIn) measured(node string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, p := range k.pods {
		p.measured = p.measured || p.Spec.NodeName == node && p.role == record.RoleWorkload
	}
}

func (k *standIn) logs(_ context.Context, pod *v1.Pod, _ string) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.pods[pod.Name].log, nil
}
