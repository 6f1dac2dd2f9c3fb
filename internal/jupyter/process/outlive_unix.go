//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// Outlive lets cmd go on after this program, its terminal or its notebook has ended.
func Outlive(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
