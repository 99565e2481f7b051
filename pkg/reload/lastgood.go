package reload

import (
	"path/filepath"

	"github.com/wattpack/wattpack/internal/atomicfile"
)

// LastGood is the path of a file's last good copy, which lets a program that restarts on a
// bad edit carry on as before.
type LastGood string

// LastGoodIn returns the place in a state directory for the copy of the named file.
func LastGoodIn(stateDir, name string) LastGood {
	return LastGood(filepath.Join(stateDir, "last-good-"+name))
}

// Save writes the copy, whole or not at all.
func (l LastGood) Save(data []byte) error {
	return atomicfile.Write(string(l), data, 0o600)
}

// Open applies the file or, if that fails, its last good copy, and returns what it applied.
// From then on Apply also saves that copy. With no state directory, none is kept.
func (f *File) Open(stateDir string) ([]byte, error) {
	lastGood, apply := LastGoodIn(stateDir, f.Name), f.Apply
	if stateDir != "" {
		f.Apply = func(data []byte) error {
			if err := apply(data); err != nil {
				return err
			}
			_ = lastGood.Save(data) // the edit is in force, and must not be reported as rejected
			return nil
		}
	}
	data, err := f.Read()
	if err == nil {
		err = f.Apply(data)
	}
	if err != nil && stateDir != "" {
		if saved, missing := Read(string(lastGood)); missing == nil && len(saved) > 0 && apply(saved) == nil {
			return saved, nil
		}
	}
	return data, err
}
