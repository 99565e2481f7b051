//go:build linux

package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/record"
)

// The device is one core, with its memory counted as a share of 1 GiB.
const (
	deviceBytes    = 1 << 30
	maxCPUPercent  = 75
	maxMemoryBytes = deviceBytes / 4
	window         = time.Second
)

// claimCore pins this thread to one core and raises its priority. Its children inherit both.
func claimCore() error {
	runtime.LockOSThread()
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	if err := unix.Setpriority(unix.PRIO_PROCESS, 0, -20); err != nil {
		log.Printf("cannot raise the priority (%v), so other programs will add noise", err)
	}
	return unix.SchedSetaffinity(0, &one)
}

func command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// start also raises the priority of the process's own session. Where the kernel shares
// CPU among sessions first, a process's priority counts only within its session.
func start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	// It fails if the kernel does not, or for want of the right that claimCore reported.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", cmd.Process.Pid), []byte("-20"), 0)
	return nil
}

func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // It may have ended.
	_ = cmd.Wait()
}

func run(inference string, cpuPercent float64, memoryBytes int64) (s qps.Sample, err error) {
	s = qps.Sample{Workload: "dense", Device: "one-core", MemoryGB: 0.01}
	background := command("/proc/self/exe", fmt.Sprint("-hold-cpu=", cpuPercent), fmt.Sprint("-hold-memory=", memoryBytes))
	ready, err := background.StdoutPipe()
	if err == nil {
		err = start(background)
	}
	if err != nil {
		return s, err
	}
	defer stop(background)
	if _, err := bufio.NewReader(ready).ReadString('\n'); err != nil {
		return s, fmt.Errorf("the load generator ended: %w", err)
	}
	if s.Before, err = read(background); err != nil {
		return s, err
	}
	var output strings.Builder
	workload := command(inference, fmt.Sprint("-duration=", window*5/4))
	workload.Stdout = &output
	if err := start(workload); err != nil {
		return s, err
	}
	defer stop(workload)
	if s.During, err = read(background, workload); err == nil {
		err = workload.Wait()
	}
	if err == nil {
		s.QPS, err = record.QPS(output.String(), nil)
	}
	return s, err
}

// read returns what the processes use of the device over one window.
func read(processes ...*exec.Cmd) (qps.Readings, error) {
	began := time.Now()
	before, _, err := usage(processes)
	if err != nil {
		return qps.Readings{}, err
	}
	time.Sleep(window)
	after, resident, err := usage(processes)
	share := float64(after-before) / float64(time.Since(began))
	return qps.Readings{CPU: 100 * min(share, 1), Memory: 100 * float64(resident) / deviceBytes}, err
}

func usage(processes []*exec.Cmd) (cpu time.Duration, resident int, err error) {
	for _, p := range processes {
		var t unix.Timespec
		// The clock ID is the one that clock_getcpuclockid(3) makes.
		if err := unix.ClockGettime(int32(^p.Process.Pid<<3|2), &t); err != nil {
			return 0, 0, err
		}
		statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.Process.Pid))
		var size, pages int
		if err == nil {
			_, err = fmt.Sscan(string(statm), &size, &pages)
		}
		if err != nil {
			return 0, 0, err
		}
		cpu, resident = cpu+time.Duration(t.Nano()), resident+pages*os.Getpagesize()
	}
	return cpu, resident, nil
}
