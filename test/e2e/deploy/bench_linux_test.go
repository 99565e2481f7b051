package deploy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	workerLabel = "node.kubernetes.io/microk8s-worker"
	rounds      = 6
	// neighbourPercent is under NodeHeadroom's limit, so that the model decides, not the filter.
	neighbourPercent = 60
	wantGain         = 0.25
)

// BenchmarkInference runs the same Jobs, one at a time, under each scheduler, on two one-core nodes
// that take turns at having a busy neighbour.
func BenchmarkInference(b *testing.B) {
	u := newUser(b)
	u.raisePriority()
	workers := []string{"node-2", "node-3"}
	for core, node := range workers {
		u.PinNode(node, core)
	}
	u.Follow("README.md", "1. Estimate")
	u.Follow("README.md", "2. Install")
	u.Follow("README.md", "Place a single workload")
	u.Kubectl("delete", "-f", "examples/web.yaml")
	u.Kubectl("annotate", "node", "node-2", apis.PowerCurveKey+"-")
	job := u.exampleJob()
	job.Spec.Template.Spec.NodeSelector = map[string]string{workerLabel: "microk8s-worker"}
	// The kernel would shield a Job that requests CPU from a neighbour that does not.
	delete(job.Spec.Template.Spec.Containers[0].Resources.Requests, v1.ResourceCPU)
	u.train(job, workerLabel, 8)

	// The stock scheduler counts pods, so each node gets a neighbour, busy or idle. It would then toss a
	// coin; one more idle pod fixes its choice, and it meets the busy one in exactly half of the rounds.
	u.neighbour("tie-break", workers[0], 0)
	total := map[string]float64{}
	for round := range rounds {
		busy, quiet := workers[round%2], workers[1-round%2]
		u.neighbour(fmt.Sprint("busy-", round), busy, neighbourPercent)
		u.neighbour(fmt.Sprint("idle-", round), quiet, 0)
		for _, scheduler := range []string{apis.InferenceProfile, v1.DefaultSchedulerName} {
			u.awaitLoad(busy, quiet)
			node, qps := u.serve(job, fmt.Sprint(scheduler, "-", round), scheduler)
			b.Logf("%s is busy: %-18s chose %s, and got %.0f QPS", busy, scheduler, node, qps)
			total[scheduler] += qps
		}
		u.Kubectl("delete", "pods", fmt.Sprint("busy-", round), fmt.Sprint("idle-", round), "--now")
	}

	gain := total[apis.InferenceProfile]/total[v1.DefaultSchedulerName] - 1
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total[v1.DefaultSchedulerName]/rounds, "stock-QPS")
	b.ReportMetric(total[apis.InferenceProfile]/rounds, "wattpack-QPS")
	b.ReportMetric(100*gain, "%gain")
	if gain < wantGain {
		b.Errorf("wattpack-inference gave %.1f%% more QPS, want at least %.0f%%", 100*gain, 100*wantGain)
	}
}

// neighbour starts a pod that requests nothing.
func (u *user) neighbour(name, node string, cpuPercent int) {
	u.Kubectl("run", name, "--image=localhost/wattpack:"+manifests.Version(), fmt.Sprintf(`--overrides={"spec":{"nodeName":%q}}`, node),
		"--command", "--", "/wattpack", "qps", "load", fmt.Sprint("--cpu-percent=", cpuPercent))
}

// awaitLoad waits until the readings show this round's neighbours, and nothing earlier.
func (u *user) awaitLoad(busy, quiet string) {
	u.Kubectl("wait", "pods", "-l", "run", "--for=condition=Ready", "--timeout=2m")
	percent := func(node string) float64 {
		vector, err := u.Rig.Query(u.t.Context(), fmt.Sprintf(`100 * sum(rate(node_cpu_seconds_total{mode="user",instance="%s:9100"}[%s]))`, u.Node(node).Address, window))
		if u.Must(err); len(vector) == 0 {
			return 100
		}
		return float64(vector[0].Value)
	}
	// Faster polling would itself take CPU from the nodes.
	var high, low float64
	if wait.PollUntilContextTimeout(u.t.Context(), time.Second, time.Minute, true, func(context.Context) (bool, error) {
		high, low = percent(busy), percent(quiet)
		return high > neighbourPercent-10 && high < neighbourPercent+15 && low < 20, nil
	}) != nil {
		u.t.Fatalf("%s stays at %.0f%% and %s at %.0f%%, want about %d%% and idle", busy, high, quiet, low, neighbourPercent)
	}
}

// raisePriority keeps the machine's other work out of the figures. /proc shows only the rig's processes.
func (u *user) raisePriority() {
	threads, err := filepath.Glob("/proc/[0-9]*/task/*")
	u.Must(err)
	for _, path := range threads {
		id, _ := strconv.Atoi(filepath.Base(path))
		_ = unix.Setpriority(unix.PRIO_PROCESS, id, -10) // It may have ended.
		if session, _ := unix.Getsid(id); session == id {
			_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", id), []byte("-10"), 0) // Not every kernel has it.
		}
	}
	// The nodes are in a cgroup of the rig's, where a weight takes the place of priority. They outrank
	// the control plane, which shares their cores.
	own, err := os.ReadFile("/proc/self/cgroup")
	u.Must(err)
	for line := range strings.Lines(string(own)) {
		if f := strings.SplitN(strings.TrimSpace(line), ":", 3); f[1] == "cpu" || f[1] == "cpu,cpuacct" {
			const weightOfHighestPriority = "88761"
			u.Must(os.WriteFile(filepath.Join("/sys/fs/cgroup", f[1], f[2], filepath.Base(u.Rig.Dir), "cpu.shares"), []byte(weightOfHighestPriority), 0))
		}
	}
}
