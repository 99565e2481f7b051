// Package pack writes tar archives whose bytes depend only on the files' names and contents.
package pack

import (
	"archive/tar"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// Epoch stands in for every timestamp.
var Epoch = time.Unix(0, 0).UTC()

// A Source is some of the files under a directory, and the mode to give them.
type Source struct {
	Dir  string
	Mode int64
	// Paths are files or directories within Dir, all of which must exist.
	Paths []string
	// Keep chooses among their files by path. Nil keeps all.
	Keep func(path string) bool
}

// All is every file under dir.
func All(dir string, mode int64) Source { return Source{Dir: dir, Mode: mode, Paths: []string{"."}} }

// Tar writes the sources under folder, which may be empty. Unlike tar.Writer.AddFS, it lets
// no owner, time or umask of this machine through.
func Tar(w io.Writer, folder string, sources ...Source) error {
	archive := tar.NewWriter(w)
	for _, source := range sources {
		for _, root := range source.Paths {
			if err := source.add(archive, folder, root); err != nil {
				return err
			}
		}
	}
	return archive.Close()
}

func (s Source) add(archive *tar.Writer, folder, root string) error {
	files := os.DirFS(s.Dir)
	return fs.WalkDir(files, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || s.Keep != nil && !s.Keep(name) {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		header := &tar.Header{Name: path.Join(folder, name), Mode: s.Mode, Size: int64(len(content)), ModTime: Epoch}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
}
