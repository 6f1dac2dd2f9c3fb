package process

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func alive(pid int) bool { return procList(pid, "cmdline")[0] != "" }

// start runs a script that prints the id of a process, and returns that id once
// the process is running sleep.
func start(ctx context.Context, t *testing.T, mark, script string) (pid int, wait func() error) {
	t.Helper()
	cmd := Command(ctx, "sh", "-c", script)
	cmd.Env = append(os.Environ(), mark)
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := fmt.Fscan(bufio.NewReader(out), &pid); err != nil {
		t.Fatal(err)
	}
	eventually(t, "sleep to start", func() bool { return procList(pid, "cmdline")[0] == "sleep" })
	return pid, cmd.Wait
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestCancelEndsGrandchildren(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	pid, wait := start(ctx, t, "MARK=none", "sleep 60 & echo $!; wait")
	cancel()
	if wait() == nil {
		t.Error("a cancelled command succeeded")
	}
	eventually(t, "the grandchild to end", func() bool { return !alive(pid) })
}

func TestEndOrphans(t *testing.T) {
	defer func(d time.Duration) { grace = d }(grace)
	grace = 100 * time.Millisecond
	mark := "MARK=" + rand.Text()
	orphan, wait := start(t.Context(), t, mark, "sleep 60 & echo $!")
	if err := wait(); err != nil {
		t.Fatal(err)
	}
	detached, _ := start(t.Context(), t, mark, "echo $$; exec sleep 60")
	stranger, _ := start(t.Context(), t, "MARK=other", "echo $$; exec sleep 60")

	EndOrphans(mark, "kernel")
	eventually(t, "the orphan to end", func() bool { return !alive(orphan) })
	if !alive(detached) {
		t.Error("a process that leads its own session was ended")
	}
	EndOrphans(mark, "sleep")
	eventually(t, "the named leader to end", func() bool { return !alive(detached) })
	if !alive(stranger) {
		t.Error("a process without the mark was ended")
	}
}

func TestOutputQuotesBothEndsOfAFailure(t *testing.T) {
	_, err := Output(Command(t.Context(), "sh", "-c", "seq 100 >&2; exit 3"))
	for _, want := range []string{"exit status 3\n    1\n", "[80 lines left out]", "\n    100"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in the error: %v", want, err)
		}
	}
}
