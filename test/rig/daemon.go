package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/wattpack/wattpack/test/cluster"
)

// shownLog is how many bytes from the end of a log go into an error.
const shownLog = 12 << 10

// A daemon logs to a file, so that a rig can stay up for days, and is only ever stopped by a kill.
type daemon struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// startDaemon runs a command in dir, logging to name.log there.
func startDaemon(dir, name string, command ...string) (*daemon, error) {
	d := &daemon{log: filepath.Join(dir, name+".log"), done: make(chan struct{})}
	log, err := os.OpenFile(d.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	d.cmd = exec.CommandContext(context.Background(), command[0], command[1:]...)
	d.cmd.Dir, d.cmd.Stdout, d.cmd.Stderr = dir, log, log
	d.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := d.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	go func() {
		defer close(d.done)
		_ = d.cmd.Wait() // The log says why it ended.
	}()
	return d, nil
}

func (d *daemon) running() bool {
	if d == nil {
		return false
	}
	select {
	case <-d.done:
		return false
	default:
		return true
	}
}

func (d *daemon) kill() {
	if d != nil {
		_ = d.cmd.Process.Kill() // It may have ended already.
		<-d.done
	}
}

// await waits for a condition that the daemon brings about. A failure shows the end of its log.
func (d *daemon) await(ctx context.Context, what string, holds func(context.Context) bool) error {
	err := cluster.Wait(ctx, what, func(ctx context.Context) (bool, error) {
		if !d.running() {
			return false, fmt.Errorf("it ended: %s", d.cmd.ProcessState)
		}
		return holds(ctx), nil
	})
	if err != nil {
		log, _ := os.ReadFile(d.log)
		return fmt.Errorf("%w\n%s", err, log[max(0, len(log)-shownLog):])
	}
	return nil
}
