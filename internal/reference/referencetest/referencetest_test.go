package referencetest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/wattpack/wattpack/internal/reference"
)

// A spy notes how a test would have ended.
type spy struct {
	testing.TB
	outcome string
}

func (s *spy) Skip(args ...any)  { s.end("skipped: " + fmt.Sprint(args...)) }
func (s *spy) Fatal(args ...any) { s.end("failed: " + fmt.Sprint(args...)) }

func (s *spy) end(outcome string) {
	s.outcome = outcome
	runtime.Goexit()
}

func TestMissingDataSkipsOrFails(t *testing.T) {
	full := t.TempDir()
	if err := os.CopyFS(filepath.Join(full, "data"), fstest.MapFS{"watts.csv": {Data: []byte("47,272")}}); err != nil {
		t.Fatal(err)
	}
	const file = "data/watts.csv"
	const unset = "skipped: " + file + " is needed: set WATTPACK_REFERENCE_DATA"
	const missing = file + " is needed in WATTPACK_REFERENCE_DATA"
	empty := t.TempDir()
	for name, c := range map[string]struct{ folder, ci, want string }{
		"present":         {full, "", "read: 47,272"},
		"present in CI":   {full, "true", "read: 47,272"},
		"unset":           {"", "", unset},
		"unset in CI":     {"", "true", unset},
		"missing":         {empty, "", "skipped: " + missing},
		"missing in CI":   {empty, "true", "failed: " + missing},
		"no folder in CI": {filepath.Join(empty, "mistyped"), "true", "failed: " + missing},
		"relative":        {"data", "", `failed: WATTPACK_REFERENCE_DATA is "data", but must be an absolute path`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(reference.Variable, c.folder)
			t.Setenv("CI", c.ci)
			test := &spy{TB: t}
			var running sync.WaitGroup
			running.Go(func() { test.end("read: " + string(Read(test, file))) })
			running.Wait()
			if !strings.HasPrefix(test.outcome, c.want) {
				t.Errorf("got %.200q, want it to begin %q", test.outcome, c.want)
			}
		})
	}
}
