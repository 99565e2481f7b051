package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// writable checks that output files can be written, so that a long run does not end in a failed save. It changes
// no file.
func writable(paths ...string) error {
	for _, path := range paths {
		switch old, err := os.Stat(path); {
		case path == "" || path == stdout:
		case err == nil && old.IsDir():
			return fmt.Errorf("cannot write %s: it is a directory; name a file in it", path)
		case err != nil || old.Mode().IsRegular(): // opening a pipe would end its reader
			target, _ := filepath.EvalSymlinks(path)
			dir, name := filepath.Split(cmp.Or(target, path))
			probe, err := os.CreateTemp(cmp.Or(dir, "."), name+".*.new")
			if err != nil {
				return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
			}
			if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// distinctFiles refuses a command line on which one file would overwrite another.
func distinctFiles(paths ...string) error {
	for i, path := range paths {
		for _, other := range paths[:i] {
			if path != "" && other != "" && sameFile(path, other) {
				return usagef("%s is named twice; give each input and output a file of its own", path)
			}
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}
