package promtest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/wattpack/wattpack/test/cluster"
)

// Program returns the first candidate that exists. With none it skips the test, except in
// CI, where a skip would pass unnoticed. source says what to install.
func Program(t testing.TB, source string, candidates ...string) string {
	t.Helper()
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	giveUp := t.Skipf
	if os.Getenv("CI") == "true" {
		giveUp = t.Fatalf
	}
	giveUp("found none of %q: install %s", candidates, source)
	return ""
}

// StartNodeExporter runs the real node-exporter until the test ends. host is 127.0.0.1 or ::1.
func StartNodeExporter(t testing.TB, host string) Target {
	t.Helper()
	path := Program(t, "Debian's prometheus-node-exporter", "prometheus-node-exporter", "node_exporter")
	address := freeAddress(t, host)
	// A scrape of every collector can outlast ScrapeInterval.
	run(t, cluster.Command{Path: path, Args: []string{
		"--web.listen-address=" + address, "--web.disable-exporter-metrics", "--collector.disable-defaults",
		"--collector.cpu", "--collector.meminfo", "--collector.filesystem", "--collector.hwmon", "--collector.thermal_zone",
		// The root of a container is an overlay, which is left out by default.
		"--collector.filesystem.fs-types-exclude=^(proc|sysfs|cgroup2?)$",
	}}, "http://"+address)
	return Target{Address: address, Labels: map[string]string{"job": "node-exporter"}}
}

// run starts a server that ends with the test, and waits until readyURL answers.
func run(t testing.TB, command cluster.Command, readyURL string) *cluster.Process {
	t.Helper()
	process, err := cluster.StartProcess(command)
	must(t, err)
	t.Cleanup(process.Stop)
	must(t, cluster.Wait(t.Context(), command.Path, func(ctx context.Context) (bool, error) {
		if process.Exited() {
			return false, fmt.Errorf("it exited:\n%s", process.Log())
		}
		return answers(ctx, readyURL), nil
	}))
	return process
}

func answers(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func freeAddress(t testing.TB, host string) string {
	t.Helper()
	ports, err := cluster.FreePorts(1)
	must(t, err)
	return net.JoinHostPort(host, strconv.Itoa(ports[0]))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
