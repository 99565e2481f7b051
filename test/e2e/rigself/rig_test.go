// Package rigself checks that the rig does what the deployment tests rely on.
package rigself

import (
	"fmt"
	"os"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/rig"
)

const prometheusService = "kube-prom-stack-kube-prome-prometheus"

func TestMain(m *testing.M) {
	if os.Getenv(holdVariable) != "" {
		os.Exit(rig.Isolate(hold))
	}
	rig.Main(m)
}

// run returns a Ready pod that runs a command on a node until the test ends.
func run(t *testing.T, f *rig.Fixture, name, node, image string, command ...string) *v1.Pod {
	t.Helper()
	f.Create(cluster.Pod(name, v1.DefaultSchedulerName, "10m", "8Mi", cluster.Spec(func(spec *v1.PodSpec) {
		spec.NodeSelector = map[string]string{v1.LabelHostname: node}
		spec.Containers[0].Image, spec.Containers[0].Command = image, command
	})))
	t.Cleanup(func() { f.Kubectl("delete", "pod", name, "--now") })
	f.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/"+name)
	return get(t, f, name)
}

func get(t *testing.T, f *rig.Fixture, name string) *v1.Pod {
	t.Helper()
	pod, err := f.Client.CoreV1().Pods(metav1.NamespaceDefault).Get(t.Context(), name, metav1.GetOptions{})
	f.Must(err)
	return pod
}

func awaitSeries(t *testing.T, f *rig.Fixture, format string, args ...any) {
	t.Helper()
	query := fmt.Sprintf(format, args...)
	f.Eventually(query, func() bool {
		vector, err := f.Rig.Query(t.Context(), query)
		return err == nil && len(vector) > 0
	})
}

func TestNodesAreSmallAndLabelled(t *testing.T) {
	f := rig.Use(t)
	for role, want := range map[string]string{"controlplane": "node-1=2Gi ", "worker": "node-2=2Gi node-3=2Gi "} {
		got := f.Kubectl("get", "nodes", "--selector=node.kubernetes.io/microk8s-"+role,
			"--output=jsonpath={range .items[*]}{.metadata.name}={.status.capacity.memory} {end}")
		if got != want {
			t.Errorf("%s nodes = %q, want %q", role, got, want)
		}
	}
	awaitSeries(t, f, "count(node_memory_MemTotal_bytes == %d) == 3", rig.NodeMemory)
	awaitSeries(t, f, `count(node_filesystem_avail_bytes{mountpoint="/"} > 0) == 3`)
}

func TestPodsReachPrometheusAndEachOther(t *testing.T) {
	f := rig.Use(t)
	server := run(t, f, "server", "node-2", rig.Busybox, "sh", "-c", "echo hello >/tmp/index.html && httpd -f -h /tmp")
	run(t, f, "client", "node-3", rig.Busybox, "sleep", "inf")
	for url, want := range map[string]string{
		"http://" + server.Status.PodIP:                                   "hello",
		"http://" + prometheusService + ".observability.svc:9090/-/ready": "Ready",
	} {
		f.Eventually("a pod to fetch "+url, func() bool {
			page, _ := f.TryKubectl(rig.Input{}, "exec", "client", "--", "wget", "-qO-", url)
			return strings.Contains(page, want)
		})
	}
	f.Kubectl("get", "--raw", "/api/v1/namespaces/observability/services/"+prometheusService+":9090/proxy/-/ready")
}

func TestAnImportedProgramRestartsAfterAKill(t *testing.T) {
	f := rig.Use(t)
	f.ImportPrograms("localhost/shell:test", "/bin/busybox")
	f.KillContainer(run(t, f, "victim", "node-1", "localhost/shell:test", "/busybox", "sleep", "inf"))
	f.Eventually("a restart after SIGKILL", func() bool {
		status := get(t, f, "victim").Status.ContainerStatuses[0]
		last := status.LastTerminationState.Terminated
		return status.State.Running != nil && last != nil && last.ExitCode == 128+9
	})
}

func TestLoadShowsOnlyOnItsOwnNode(t *testing.T) {
	f := rig.Use(t)
	f.PinNode("node-2", 0)
	if cores := f.Kubectl("get", "node", "node-2", "--output=jsonpath={.status.capacity.cpu}"); cores != "1" {
		t.Errorf("a pinned node has %s cores, want 1", cores)
	}
	awaitSeries(t, f, `count(node_cpu_seconds_total{mode="idle",instance="%s:9100"}) == 1`, f.Node("node-2").Address)

	run(t, f, "spin", "node-2", rig.Busybox, "sh", "-c", "while :; do :; done")
	const busy = `sum(increase(node_cpu_seconds_total{mode="user",instance="%s:9100"}[5s]))`
	awaitSeries(t, f, busy+" > 5 * "+busy, f.Node("node-2").Address, f.Node("node-3").Address)
}

func TestARebootKeepsTheDiskAndPods(t *testing.T) {
	f := rig.Use(t)
	bootID := func() string {
		return f.Kubectl("get", "node", "node-3", "--output=jsonpath={.status.nodeInfo.bootID}")
	}
	run(t, f, "survivor", "node-3", rig.Busybox, "sleep", "inf")
	f.Exec("node-3", "touch", "/var/lib/kept", "/run/lost")
	before, node := bootID(), f.Node("node-3")
	if _, err := node.Exec(t.Context(), "test", "-w", "/etc"); err == nil {
		t.Error("a node can write to the machine's /etc")
	}

	f.StopNode("node-3")
	awaitSeries(t, f, `up{instance="%s:9100"} == 0`, node.Address)
	f.StartNode("node-3")

	if bootID() == before {
		t.Errorf("the boot ID is still %s", before)
	}
	_, err := os.Stat(node.Path("/var/lib/kept"))
	f.Must(err)
	f.Exec("node-3", "test", "!", "-e", "/run/lost")
	f.Eventually("the pod to run again", func() bool {
		status := get(t, f, "survivor").Status.ContainerStatuses[0]
		return status.Ready && status.RestartCount > 0
	})
}

func TestServersRestart(t *testing.T) {
	f := rig.Use(t)
	f.StopPrometheus()
	if _, err := f.Rig.Query(t.Context(), "up"); err == nil {
		t.Error("a stopped Prometheus answered")
	}
	f.StartPrometheus()
	f.RestartAPIServer()
	run(t, f, "afterwards", "node-1", rig.Busybox, "sleep", "inf")
	awaitSeries(t, f, "sum(up) == 3")
}
