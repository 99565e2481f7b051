package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// writable finds out before a long run what save would find out after it. It changes no file.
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
