package demo

import "syscall"

// endWithParent asks for PostgreSQL's immediate shutdown if this process is killed.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT} }
