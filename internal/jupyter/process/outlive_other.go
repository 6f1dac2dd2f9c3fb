//go:build !unix

package process

import "os/exec"

// Outlive does nothing where there are no sessions.
func Outlive(*exec.Cmd) {}
