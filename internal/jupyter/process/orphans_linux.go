package process

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }

// grace is the time that GoNB gives an interrupted cell to save its work.
var grace = 5 * time.Second

// EndOrphans waits for the processes whose environment holds mark (NAME=value)
// to end, and kills those that do not. It takes those in a session led by the
// program at the path leader, or by a process that has gone: what was detached
// on purpose, with setsid, leads its own session and is spared.
func EndOrphans(mark, leader string) {
	deadline := time.Now().Add(grace)
	for pids := orphans(mark, leader); len(pids) > 0; pids = orphans(mark, leader) {
		if time.Now().After(deadline) {
			for _, pid := range pids {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just ended
			}
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func orphans(mark, leader string) []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil || !slices.Contains(procList(pid, "environ"), mark) {
			continue
		}
		session, err := unix.Getsid(pid)
		if err != nil {
			continue
		}
		if program := procList(session, "cmdline")[0]; program == "" || program == leader {
			pids = append(pids, pid)
		}
	}
	return pids
}

// procList reads one of a process's NUL-separated lists. For a process that has
// ended, or is another user's, it is one empty string.
func procList(pid int, name string) []string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return strings.Split(string(text), "\x00")
}
