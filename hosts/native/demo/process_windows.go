package demo

import "syscall"

func processAttr(...string) (*syscall.SysProcAttr, error) { return nil, nil }
