//go:build unix && !linux

package demo

import "syscall"

// endWithParent asks for nothing: the parent-death signal is Linux's.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
