// Package process runs other programs so that they end when they are told to
// and their failures can be explained.
package process

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// patience is how long a program has to end by itself once its context is
// done. Jupyter takes up to five seconds to stop a kernel that does not answer.
const patience = 10 * time.Second

// Command is like [exec.CommandContext], but when ctx is done the program and
// its children are asked to end before anything is killed. The program does not
// share the terminal, so Ctrl-C reaches it once, through ctx.
func Command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.WaitDelay = patience
	detach(cmd)
	return cmd
}

// Output runs cmd and returns its standard output, trimmed. An error quotes the
// end of all that cmd printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout strings.Builder
	var stderr Tail
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	out := strings.TrimSpace(stdout.String())
	if err != nil {
		return out, fmt.Errorf("%w%s%s", err, Quote(out), Quote(stderr.String()))
	}
	return out, nil
}

// Tail is a writer that keeps the end of what it is given.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	const limit = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-limit):]
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

// Quote indents a program's output to follow a line of an error message. Of a
// long output it keeps both ends: Go gives the cause first, Python last.
func Quote(output string) string {
	const keep = 10
	output = strings.TrimSpace(output)
	if output == "" {
		return ""
	}
	lines := strings.Split(output, "\n")
	if n := len(lines); n > 2*keep+1 {
		lines = append(append(lines[:keep:keep], fmt.Sprintf("[%d lines left out]", n-2*keep)), lines[n-keep:]...)
	}
	return Indent(strings.Join(lines, "\n"))
}

// Indent is Quote with nothing left out.
func Indent(output string) string {
	return strings.ReplaceAll("\n"+strings.TrimSpace(output), "\n", "\n    ")
}
