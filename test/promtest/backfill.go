package promtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Backfill returns a Prometheus database that holds the samples, which are lines of OpenMetrics text.
func Backfill(t testing.TB, samples string) string {
	t.Helper()
	input, data := filepath.Join(t.TempDir(), "history.txt"), t.TempDir()
	must(t, os.WriteFile(input, []byte(samples+"# EOF\n"), 0o600))
	promtool := Program(t, "Debian's prometheus", "promtool")
	if output, err := exec.CommandContext(t.Context(), promtool, "tsdb", "create-blocks-from", "openmetrics", input, data).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return data
}
