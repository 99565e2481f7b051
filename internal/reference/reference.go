// Package reference finds the data that tests and benchmarks compare Wattpack with.
// Others published it, so it is kept outside the repository.
package reference

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Variable is the environment variable that names the data's folder.
const Variable = "WATTPACK_REFERENCE_DATA"

// ErrUnset says that no folder was named, as opposed to one that lacks a file.
var ErrUnset = errors.New("set " + Variable + " to the folder of reference data")

// Path returns the absolute path of a file or folder of the data, such as "bench/mixed".
// It fails if that does not exist.
func Path(name string) (string, error) {
	folder := os.Getenv(Variable)
	if folder == "" {
		return "", fmt.Errorf("%s is needed: %w", name, ErrUnset)
	}
	// Each package's tests run in its own folder, so a relative path would mean another to each.
	if !filepath.IsAbs(folder) {
		return "", fmt.Errorf("%s is %q, but must be an absolute path", Variable, folder)
	}
	path := filepath.Join(folder, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is needed in %s: %w", name, Variable, err)
	}
	return path, nil
}
