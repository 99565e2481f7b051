// Package load keeps a machine partly busy, as background for recording a workload.
package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"
)

// Ready starts the line that Hold writes once the load is steady.
const Ready = "Holding"

// maxMemory is the most bytes that can be asked for.
const maxMemory = 4 << 40

const (
	// period is far under any query's window, and far over the cost of waking.
	period = 20 * time.Millisecond
	// maxDebt is how much lost CPU time is made up for. It rides out a competitor's time
	// slices, without a burst when a competitor that starved the load ends.
	maxDebt = 5 * period
)

// Hold uses a percentage of every CPU that the process may use, and keeps memory resident,
// until ctx ends.
func Hold(ctx context.Context, cpuPercent float64, memoryBytes int64, out io.Writer) error {
	validCPU := cpuPercent >= 0 && cpuPercent <= 100
	validMemory := memoryBytes >= 0 && memoryBytes <= maxMemory
	if !validCPU || !validMemory {
		return fmt.Errorf("want a CPU percentage from 0 to 100, and from 0 to %d bytes", int64(maxMemory))
	}
	if _, ok := threadTime(); !ok {
		return errors.New("the load generator runs only on Linux")
	}
	memory := make([]byte, memoryBytes)
	for i := 0; i < len(memory); i += os.Getpagesize() {
		memory[i] = 1
	}
	cpus := runtime.GOMAXPROCS(0)
	var workers sync.WaitGroup
	for range cpus {
		workers.Go(func() { burn(ctx, cpuPercent/100) })
	}
	fmt.Fprintf(out, "%s %.1f%% of each of %d CPUs, and %d bytes\n", Ready, cpuPercent, cpus, memoryBytes)
	workers.Wait()
	runtime.KeepAlive(memory)
	return nil
}

// burn keeps one thread busy for a share of the time. It counts the CPU time that the thread gets, not the time
// for which it spins, so that like a service with steady traffic it does the same work whoever else is running.
func burn(ctx context.Context, share float64) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	used, _ := threadTime()
	account := account{share: share, at: time.Now(), used: used}
	for ctx.Err() == nil {
		used, _ = threadTime()
		if account.owes(time.Now(), used) {
			spin()
		} else {
			time.Sleep(period)
		}
	}
}

// An account is the CPU time that a thread has yet to use.
type account struct {
	share      float64
	at         time.Time
	used, debt time.Duration
}

// owes brings the account up to date, and reports whether the thread is behind its share.
func (a *account) owes(now time.Time, used time.Duration) bool {
	due := time.Duration(a.share * float64(now.Sub(a.at)))
	spent := used - a.used
	a.debt = min(a.debt+due-spent, maxDebt)
	a.at = now
	a.used = used
	return a.debt > 0
}

// spin keeps the load in user time, between the system calls that measure it.
func spin() {
	state := uint64(1)
	for range 50_000 {
		state = state*6364136223846793005 + 1
	}
	runtime.KeepAlive(state)
}
