//go:build !linux

package process

import "syscall"

func endWithParent(*syscall.SysProcAttr) {}

// EndOrphans needs Linux's /proc, and does nothing elsewhere.
func EndOrphans(mark, leader string) {}
