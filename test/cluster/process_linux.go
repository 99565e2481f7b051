package cluster

import "syscall"

// endWithParent leaves no orphan when a test binary panics or times out, which skips its cleanups.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
