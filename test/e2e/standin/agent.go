package standin

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/test/rig"
)

// DisarmAgent gives a copy of manifests/ the sleep suite's agent, which asks [ActAsHardware] for its shutdown.
// The shipped one would signal process 1 and write to this machine's sysfs.
func DisarmAgent(f *rig.Fixture, manifestsCopy string) {
	var disarmed string
	overlay := f.Kubectl("kustomize", "--load-restrictor=LoadRestrictionsNone", "test/e2e/sleep/testdata")
	for document := range strings.SplitSeq(overlay, "\n---\n") {
		if strings.HasPrefix(document, daemonSetStart) {
			disarmed = document + "\n"
		}
	}
	path := filepath.Join(manifestsCopy, "components/power/agent.yaml")
	shipped, err := os.ReadFile(path)
	f.Must(err)
	others, _, _ := strings.Cut(string(shipped), daemonSetStart)
	f.Must(os.WriteFile(path, []byte(others+disarmed), 0o600))
}

const daemonSetStart = "apiVersion: apps/v1\nkind: DaemonSet\n"

// IsArmed reports whether rendered manifests have an agent that could power this machine off, or change its CPU's settings.
func IsArmed(rendered string) bool {
	return strings.Contains(rendered, "--power-off-by-systemd") || strings.Contains(rendered, "--cpufreq-dir")
}

// ImportImageWithBusybox gives every node Wattpack's image, with the busybox that a disarmed agent runs.
func ImportImageWithBusybox(f *rig.Fixture) {
	busybox, err := exec.LookPath("busybox")
	f.Must(err)
	f.ImportPrograms("localhost/wattpack:"+manifests.Version(),
		f.Program("wattpack-scheduler"), f.Program("wattpack-controller"), f.Program("wattpack-agent"), f.Program("wattpack"), busybox)
}
