//go:build linux

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// program is the hybridnet command, built from this checkout.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "hybridnet e2e ")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "hybridnet")
	if out, err := exec.Command("go", "build", "-C", "../../..", "-o", program, "./cmd/hybridnet").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the command: %v\n%s", err, out))
	}
	m.Run()
}

const imports = `import (
	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/nb"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)`

// book is the name of every test's notebook.
const book = "my book.ipynb"

// newNotebook writes a title and these code cells to a new folder, which it returns.
func newNotebook(t testing.TB, kernel string, sources ...string) (dir string) {
	t.Helper()
	type object = map[string]any
	cells := []object{{"cell_type": "markdown", "metadata": object{}, "source": "# Résumé"}}
	for _, source := range sources {
		cells = append(cells,
			object{"cell_type": "code", "metadata": object{}, "source": source, "outputs": []any{}, "execution_count": nil})
	}
	text, err := json.Marshal(object{
		"cells": cells, "nbformat": 4, "nbformat_minor": 4,
		"metadata": object{"kernelspec": object{"name": kernel, "display_name": "Go", "language": "go"}},
	})
	dir = filepath.Join(t.TempDir(), "my folder")
	if err := errors.Join(err, os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, book), text, 0o600)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(t testing.TB, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, w := range words {
		if !strings.Contains(text, w) {
			t.Errorf("%q is not in:\n%.3000s", w, text)
		}
	}
}

// patience covers a first set-up on a slow machine.
const patience = 10 * time.Minute

// A command is a running hybridnet, whose store is beside its notebook.
type command struct {
	t     testing.TB
	cmd   *exec.Cmd
	mark  string // in the environment of all that it starts
	ended chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func start(t testing.TB, dir string, argv ...string) *command {
	t.Helper()
	c := &command{t: t, cmd: exec.Command(argv[0], argv[1:]...), mark: "E2E=" + rand.Text(), ended: make(chan struct{})}
	c.cmd.Dir = dir
	c.cmd.Env = append(c.cmd.Environ(), c.mark, "HYBRIDNET_STORE=")
	c.cmd.Stdout, c.cmd.Stderr = c, c
	if err := c.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = c.cmd.Wait() // wait reads the status
		close(c.ended)
	}()
	t.Cleanup(func() {
		c.signal(syscall.SIGTERM)
		<-c.ended
		if t.Failed() {
			t.Logf("%q said:\n%s", argv, c.said())
		}
	})
	return c
}

func (c *command) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.Write(p)
}

func (c *command) said() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.String()
}

func (c *command) signal(s os.Signal) { _ = c.cmd.Process.Signal(s) } // it may have ended

// until waits for something that must happen while the command runs.
func (c *command) until(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.After(patience); !done(); {
		select {
		case <-c.ended:
			if !done() {
				c.t.Fatalf("hybridnet ended before %s", what)
			}
		case <-deadline:
			c.t.Fatalf("gave up waiting until %s", what)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// wait checks the exit status, and that no process is left.
func (c *command) wait(status int) {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(patience):
		c.t.Fatal("hybridnet did not end")
	}
	if got := c.cmd.ProcessState.ExitCode(); got != status {
		c.t.Fatalf("exit status %d, want %d", got, status)
	}
	// What has been killed takes a moment to go.
	for deadline := time.Now().Add(2 * time.Second); len(c.processes()) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("left running: %q", c.processes())
		}
	}
}

// processes lists the command lines of the command and its descendants, by their folders in /proc.
func (c *command) processes() map[string]string {
	found := map[string]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if env, _ := os.ReadFile(path); bytes.Contains(env, []byte(c.mark)) {
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			found[filepath.Dir(path)] = strings.ReplaceAll(string(line), "\x00", " ")
		}
	}
	return found
}
