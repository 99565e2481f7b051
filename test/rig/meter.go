package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/cpuset"

	"github.com/wattpack/wattpack/internal/atomicfile"
)

const (
	meterInterval = 200 * time.Millisecond
	// jiffy is the unit of /proc/stat.
	jiffy = 10 * time.Millisecond
)

// A meter keeps the stat and meminfo files that a node's node-exporter reads in step with the node's
// cgroups. The machine's own would show every node the same load, compilers and all.
type meter struct {
	dir    string
	groups cgroups
	booted time.Time
	// idle has an entry for each of the node's cores.
	idle map[int]time.Duration
}

func startMeter(dir string, groups cgroups, cores string) (stop func(), err error) {
	set, err := cpuset.Parse(cores)
	if err != nil {
		return nil, err
	}
	m := &meter{dir: dir, groups: groups, booted: time.Now(), idle: map[int]time.Duration{}}
	for _, core := range set.List() {
		m.idle[core] = 0
	}
	if err := m.update(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait.Until(func() {
			if err := m.update(); err != nil {
				fmt.Fprintln(os.Stderr, "rig: measuring a node:", err)
			}
		}, meterInterval, ctx.Done())
	}()
	return func() { cancel(); <-done }, nil
}

func (m *meter) update() error {
	usage, usageErr := m.groups.read("cpuacct.usage_percpu")
	memory, memoryErr := m.groups.read("memory.stat")
	if err := errors.Join(usageErr, memoryErr); err != nil {
		return err
	}
	return errors.Join(m.replace("stat", m.stat(usage, time.Since(m.booted))), m.replace("meminfo", meminfo(unreclaimable(memory))))
}

// stat counts the node's nanoseconds on each core as user time, and the rest of its uptime as idle.
func (m *meter) stat(usage string, uptime time.Duration) string {
	var lines strings.Builder
	for core, field := range strings.Fields(usage) {
		if idle, ours := m.idle[core]; ours {
			nanoseconds, _ := strconv.ParseInt(field, 10, 64)
			busy := time.Duration(nanoseconds)
			// The kernel's count lags by up to a tick, and a counter must never fall.
			m.idle[core] = max(idle, uptime-busy)
			fmt.Fprintf(&lines, "cpu%d %d 0 0 %d 0 0 0 0 0 0\n", core, busy/jiffy, m.idle[core]/jiffy)
		}
	}
	return lines.String()
}

// unreclaimable returns the bytes in a memory.stat that the kernel could not free by dropping its cache.
func unreclaimable(stat string) (used int64) {
	for line := range strings.Lines(stat) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), " "); key == "total_rss" || key == "total_shmem" {
			size, _ := strconv.ParseInt(value, 10, 64)
			used += size
		}
	}
	return used
}

func meminfo(used int64) string {
	return fmt.Sprintf("MemTotal: %d kB\nMemFree: %d kB\nMemAvailable: %[2]d kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n",
		NodeMemory>>10, max(0, NodeMemory-used)>>10)
}

// replace writes a file in one step, so that no scrape reads half a file.
func (m *meter) replace(name, content string) error {
	return atomicfile.Write(filepath.Join(m.dir, name), []byte(content), 0o600)
}
