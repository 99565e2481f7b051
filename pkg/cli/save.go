package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wattpack/wattpack/internal/atomicfile"
)

// stdout is the file name that means standard output.
const stdout = "-"

// An outputFile is a command's product, ready to be saved.
type outputFile struct {
	path string
	data []byte
}

// save writes every file beside its target before it replaces any, so that a full disk or
// a mistyped path costs none of the old ones.
func (a *app) save(files ...outputFile) error {
	var commits []func() error
	for _, f := range files {
		target, _ := filepath.EvalSymlinks(f.path)
		target = cmp.Or(target, f.path)
		old, err := os.Stat(f.path)
		switch {
		case f.path == stdout:
			commits = append(commits, func() error { _, err := a.Out.Write(f.data); return err })
		case err == nil && old.IsDir():
			return fmt.Errorf("cannot write %s: it is a directory; name a file in it", f.path)
		case err == nil && !old.Mode().IsRegular(): // a pipe or a device must not be replaced
			commits = append(commits, func() error { return os.WriteFile(f.path, f.data, 0) })
		default:
			mode := fs.FileMode(0o666)
			if err == nil {
				mode = old.Mode()
			}
			draft, err := atomicfile.Prepare(target, f.data, mode)
			if err != nil {
				return fmt.Errorf("cannot write %s: %w", f.path, errors.Unwrap(err))
			}
			defer draft.Discard()
			commits = append(commits, draft.Commit)
		}
	}
	for _, commit := range commits {
		if err := commit(); err != nil {
			return err
		}
	}
	return nil
}
