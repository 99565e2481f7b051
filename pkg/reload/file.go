// Package reload follows configuration files, such as those of a mounted ConfigMap, and
// reports each edit as accepted or rejected.
// Layer: basics.
package reload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

// maxSize is the most that a ConfigMap holds.
const maxSize = 1 << 20

// pollInterval is the time between reads of a file. Polling, unlike inotify, sees through the kubelet's swaps of
// symbolic links.
const pollInterval = time.Second

// Read returns a configuration file's contents, and refuses one over 1 MiB.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err == nil && len(data) > maxSize {
		return nil, fmt.Errorf("%s is over the limit of 1 MiB for a configuration file", path)
	}
	return data, err
}

// A File is a configuration file to follow.
type File struct {
	// Name stands for the file in metrics, Events and the log.
	Name, Path string
	// Optional makes a missing file read as an empty one.
	Optional bool
	// Apply puts new contents in force, or says why not and changes nothing.
	Apply func(data []byte) error
}

// Read returns the file's contents.
func (f File) Read() ([]byte, error) {
	data, err := Read(f.Path)
	if f.Optional && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Follow applies each edit of a file until ctx ends. running is the contents in force.
func (r *Reporter) Follow(ctx context.Context, clock clock.WithTicker, file File, running []byte) {
	ticker := clock.NewTicker(pollInterval)
	defer ticker.Stop()
	if _, err := os.Stat(file.Path); err != nil && file.Optional {
		klog.FromContext(ctx).Info("No such file yet; the defaults apply", "file", file.Path)
	}
	r.loaded(ctx, file.Name, running)
	seen := digest(running)
	// awaitsFile: the edit names a file, such as a Secret's, that the kubelet has yet to deliver.
	var awaitsFile bool
	for {
		data, err := file.Read()
		version := digest(data)
		if err != nil {
			version = digest([]byte(err.Error()))
		}
		if edited := version != seen; edited || awaitsFile {
			seen = version
			if err == nil && !bytes.Equal(data, running) {
				err = file.Apply(data)
			}
			awaitsFile = errors.Is(err, fs.ErrNotExist)
			switch {
			case err == nil:
				running = data
				r.loaded(ctx, file.Name, data)
			case errors.Is(err, ErrRestarting):
				return
			case edited:
				r.rejected(ctx, file.Name, version, err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C():
		}
	}
}

// ErrRestarting is Apply's answer when the next process will put the edit in force.
var ErrRestarting = errors.New("restarting")
