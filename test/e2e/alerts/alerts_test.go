// Package alerts has promtool test the shipped alert rules.
package alerts

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/test/promtest"
)

func TestAlertRules(t *testing.T) {
	promtool, dir := promtest.Program(t, "Debian's prometheus", "promtool"), t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	manifest, err := os.ReadFile("../../../manifests/components/dashboard/alerts.yaml")
	must(err)
	var rule struct{ Spec json.RawMessage }
	must(yaml.Unmarshal(manifest, &rule))
	must(os.WriteFile(filepath.Join(dir, "rules.yaml"), rule.Spec, 0o600))
	must(os.CopyFS(dir, os.DirFS("testdata")))
	if output, err := exec.CommandContext(t.Context(), promtool, "test", "rules", filepath.Join(dir, "cases.yaml")).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
