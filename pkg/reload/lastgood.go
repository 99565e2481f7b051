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
	lastGood := LastGoodIn(stateDir, f.Name)
	apply := f.Apply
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
	if err == nil || stateDir == "" {
		return data, err
	}
	saved, readErr := Read(string(lastGood))
	if readErr != nil || len(saved) == 0 {
		return data, err
	}
	if savedErr := apply(saved); savedErr != nil {
		return data, err
	}
	return saved, nil
}
