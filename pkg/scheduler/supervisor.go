package scheduler

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// kube-scheduler reads its file once and ends in os.Exit, so a reload is a new process.
// The old one must end by SIGTERM, which releases its Lease: the next then leads within
// a second, where it would otherwise wait out the Lease.

// stateDirEnv marks a supervised process, and names its state directory.
const stateDirEnv = "WATTPACK_SUPERVISED_STATE_DIR"

// ExitError reports a scheduler process that failed, and has already said why.
type ExitError struct{ Code int }

func (e ExitError) Error() string { return fmt.Sprintf("the scheduler ended with status %d", e.Code) }

// supervise runs this program again as a child, and replaces the child on SIGHUP.
func supervise(stateDir string) (err error) {
	if stateDir == "" {
		stateDir, err = os.MkdirTemp("", "wattpack-scheduler-")
		if err != nil {
			return fmt.Errorf("%w (pass a writable --state-dir)", err)
		}
		defer func() { err = errors.Join(err, os.RemoveAll(stateDir)) }()
	} else if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR2)
	for {
		if again, err := runChild(stateDir, signals); !again {
			return err
		}
	}
}

// runChild runs one child to its end, and reports whether another is to follow.
func runChild(stateDir string, signals <-chan os.Signal) (again bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return false, err
	}
	child := exec.Command(self, os.Args[1:]...)
	child.Env = append(os.Environ(), stateDirEnv+"="+stateDir)
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr
	// Upstream quits at a second signal without releasing its Lease, so the child gets
	// exactly one, from us, and none from the terminal.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The pipe closes if we are killed, which tells the child to go too.
	if _, err := child.StdinPipe(); err != nil {
		return false, err
	}
	if err := child.Start(); err != nil {
		return false, err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()

	// signalled says that the child has had its SIGTERM, and stopping that no other is to follow it.
	var signalled, stopping bool
	for {
		select {
		case err := <-ended:
			if signalled || err == nil {
				return signalled && !stopping, nil
			}
			return false, ExitError{Code: max(child.ProcessState.ExitCode(), 1)}
		case s := <-signals:
			// A signal fails only to reach a child that has ended, which the other case sees.
			if s == syscall.SIGUSR2 { // upstream's request to dump its cache
				_ = child.Process.Signal(s)
				continue
			}
			if !signalled {
				_ = child.Process.Signal(syscall.SIGTERM)
			}
			signalled = true
			if s != syscall.SIGHUP {
				stopping = true
			}
		}
	}
}

// joinSupervisor reports whether this process is a supervisor's child and, if so, ties
// its life to the supervisor's.
func joinSupervisor() (stateDir string, supervised bool) {
	stateDir, supervised = os.LookupEnv(stateDirEnv)
	if supervised {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		}()
	}
	return stateDir, supervised
}

// supervisorPID is the process to ask for a restart. It is read at start, because an orphan's
// parent is some other process.
var supervisorPID = os.Getppid()

func requestRestart() error { return syscall.Kill(supervisorPID, syscall.SIGHUP) }
