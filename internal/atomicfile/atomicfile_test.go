package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileChangesOnlyOnCommit(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	wantOnly := func(want string) {
		t.Helper()
		data, err := os.ReadFile(path)
		must(err)
		entries, err := os.ReadDir(dir)
		must(err)
		if string(data) != want || len(entries) != 1 {
			t.Errorf("got %q among %d files, want %q alone", data, len(entries), want)
		}
	}

	must(Write(path, []byte("first"), 0o600))
	wantOnly("first")
	info, err := os.Stat(path)
	must(err)
	if info.Mode() != 0o600 {
		t.Errorf("the mode is %v, want 0600", info.Mode())
	}

	draft, err := Prepare(path, []byte("discarded"), 0o600)
	must(err)
	draft.Discard()
	wantOnly("first")

	draft, err = Prepare(path, []byte("second"), 0o600)
	must(err)
	must(draft.Commit())
	draft.Discard()
	wantOnly("second")
}
