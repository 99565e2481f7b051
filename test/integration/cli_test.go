package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/test/cluster"
)

// runCLI runs wattpack as the administrator. The installed Prometheus address names a
// Service, so it is looked up in this API server, which has none of that name.
func runCLI(t *testing.T, f *cluster.Fixture, args ...string) (output string, status int) {
	t.Helper()
	process, err := cluster.StartProcess(cluster.Command{Path: f.Program("wattpack"), Args: append([]string{"--kubeconfig", f.Kubeconfig}, args...)})
	f.Must(err)
	defer process.Stop()
	status, err = process.ExitCode(t.Context())
	f.Must(err)
	return process.Log(), status
}

// decodeCLI also shows that nothing is logged, since standard error would spoil the JSON.
func decodeCLI[T any](t *testing.T, f *cluster.Fixture, args ...string) (result T, status int) {
	t.Helper()
	output, status := runCLI(t, f, append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(output), &result); err != nil {
		t.Fatalf("wattpack %v: %v\n%s", args, err, output)
	}
	return result, status
}

func cliPodFile(t *testing.T, f *cluster.Fixture, pod *v1.Pod) string {
	t.Helper()
	pod.APIVersion, pod.Kind = "v1", "Pod"
	data, err := json.Marshal(pod)
	f.Must(err)
	return cliFile(t, f, data)
}

func cliFile(t *testing.T, f *cluster.Fixture, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	f.Must(os.WriteFile(path, data, 0o600))
	return path
}

func TestStatusShowsLoadAndWattsWithTheirSource(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(append(unequalFleet(), cluster.Node("plain", "4", "8Gi"))...)
	f.Create(cluster.Pod("half", "wattpack", "16", "32Gi", boundTo("hungry")))

	output, status := runCLI(t, f, "status")
	t.Log("\n" + output)
	if status != 0 {
		t.Errorf("the exit status is %d", status)
	}
	wantMention(t, "status", strings.Join(strings.Fields(output), " "),
		"hungry Ready 1 50% - 25% - - 210.0 W modelled: annotated curve", // halfway from 50 to 370
		"plain Ready 0 0% - 0% - - ~25.0 W modelled: generic curve",      // 4 cores at 6.25 W
		"Total: 4 nodes, 1 pod, ~335.0 W",                                // and two more idle at 50 W
		"Prometheus is out of reach")
}
