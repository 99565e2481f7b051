package rig

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// cgroups maps each version 1 hierarchy, such as "memory" or "cpu,cpuacct", to a group's directory.
type cgroups map[string]string

// ownCgroups returns this process's groups. The rig's lie beneath them, so their limits still hold.
func ownCgroups() (cgroups, error) {
	content, err := os.ReadFile("/proc/self/cgroup")
	groups := cgroups{}
	for line := range strings.Lines(string(content)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] != "" {
			groups[fields[1]] = filepath.Join("/sys/fs/cgroup", strings.TrimPrefix(fields[1], "name="), fields[2])
		}
	}
	if groups.file("memory.stat") == "" {
		return nil, errors.Join(errors.New("the rig needs Linux with cgroup v1"), err)
	}
	return groups, nil
}

func (c cgroups) child(name string) cgroups {
	child := cgroups{}
	for hierarchy, dir := range c {
		child[hierarchy] = filepath.Join(dir, name)
	}
	return child
}

func (c cgroups) dirs() []string { return slices.Collect(maps.Values(c)) }

// file returns the path of a controller's file, such as cpuset.cpus, or "" without that controller.
func (c cgroups) file(name string) string {
	controller, _, _ := strings.Cut(name, ".")
	for hierarchy, dir := range c {
		if slices.Contains(strings.Split(hierarchy, ","), controller) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func (c cgroups) read(name string) (string, error) {
	content, err := os.ReadFile(c.file(name))
	return strings.TrimSpace(string(content)), err
}

// create makes a child. It has the given cores, or if that is empty, all of its parent's.
func (c cgroups) create(name, cores string) (cgroups, error) {
	child := c.child(name)
	for _, dir := range child {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	for _, file := range []string{"cpuset.mems", "cpuset.cpus"} {
		value, err := c.read(file)
		if file == "cpuset.cpus" && cores != "" {
			value = cores
		}
		if err := errors.Join(err, write(child.file(file), value)); err != nil {
			return nil, err
		}
	}
	return child, nil
}

// remove fails while a process is left in any of the groups or their descendants.
func (c cgroups) remove() error {
	var dirs []string
	for _, root := range c {
		// A group that has gone already needs no removing.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	var errs []error
	for _, dir := range slices.Backward(dirs) {
		if strings.HasPrefix(dir, filepath.Dir(c.file("freezer.state"))) {
			// A container that runc had frozen at the moment of the kill cannot die until it thaws.
			_ = write(filepath.Join(dir, "freezer.state"), "THAWED")
		}
		errs = append(errs, os.Remove(dir))
	}
	return errors.Join(errs...)
}
