//go:build !linux

package cluster

import "syscall"

// Only Linux can signal a child when its parent dies.
func endWithParent() *syscall.SysProcAttr { return nil }
