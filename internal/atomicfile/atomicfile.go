// Package atomicfile replaces files in one step, so that no reader, and no program that restarts,
// finds half of one. It writes the new contents beside the file and renames them over it.
//
// It does not sync, and replaces whatever is at the path. A caller that must keep a symbolic link
// or write to a device resolves that first.
package atomicfile

import (
	"fmt"
	"io/fs"
	"os"
)

// Write replaces a file that only one process writes. Its draft has a fixed name, so that crashes
// cannot pile drafts up. As with os.WriteFile, the umask applies to mode.
func Write(path string, data []byte, mode fs.FileMode) error {
	draft := Draft{path: path + ".new", target: path}
	if err := draft.write(data, mode); err != nil {
		return err
	}
	return draft.Commit()
}

// A Draft is a file's new contents, written and not yet in place. It lets a caller write several
// files before it replaces any.
type Draft struct{ path, target string }

// Prepare writes a draft of the file at path, under a name that no other process uses.
func Prepare(path string, data []byte, mode fs.FileMode) (Draft, error) {
	draft := Draft{path: fmt.Sprintf("%s.%d.new", path, os.Getpid()), target: path}
	return draft, draft.write(data, mode)
}

func (d Draft) write(data []byte, mode fs.FileMode) error {
	err := os.WriteFile(d.path, data, mode)
	if err != nil {
		d.Discard()
	}
	return err
}

// Commit puts the draft in the file's place.
func (d Draft) Commit() error { return os.Rename(d.path, d.target) }

// Discard removes the draft. After Commit it does nothing.
func (d Draft) Discard() { _ = os.Remove(d.path) }
