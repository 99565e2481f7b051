// Package referencetest gives a test its reference data, or ends the test if there is none.
package referencetest

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/wattpack/wattpack/internal/reference"
)

// Path returns where a file or folder of the reference data is. It skips the test if no folder is
// named. If the folder lacks the file it also skips, except in CI, where a skip would go unseen.
func Path(t testing.TB, name string) string {
	t.Helper()
	path, err := reference.Path(name)
	switch {
	case errors.Is(err, reference.ErrUnset):
		t.Skip(err)
	case errors.Is(err, fs.ErrNotExist) && os.Getenv("CI") != "true":
		t.Skip(err)
	case err != nil:
		t.Fatal(err)
	}
	return path
}

// Read returns the contents of the file that Path finds.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
