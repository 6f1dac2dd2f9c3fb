//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// detach gives cmd a session of its own. A mere process group would be stopped
// for good as soon as one of its members tried to read from the terminal.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
