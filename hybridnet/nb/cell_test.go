//go:build unix

package nb

import (
	"bytes"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// The tests run each cell as GoNB does: in a process of its own, which sends
// its displays down a named pipe, may be sent a signal, and may exit.

const cellEnv = "NB_TEST_CELL"

func TestMain(m *testing.M) {
	if name := os.Getenv(cellEnv); name != "" {
		cells[name]()
		return
	}
	os.Exit(m.Run())
}

// outcome is what a cell left.
type outcome struct {
	outputs        []protocol.DisplayData // as they would be saved
	updates        int
	stdout, stderr string
	status         int
}

// kinds names each output by the form that JupyterLab would show.
func (o outcome) kinds() string {
	var kinds []string
	for _, out := range o.outputs {
		var types []string
		for mime := range out.Data {
			types = append(types, string(mime))
		}
		slices.Sort(types)
		kind, ok := map[string]string{
			"image/png text/plain": "figure", "text/html text/latex text/markdown text/plain": "table", "text/plain": "text",
		}[strings.Join(types, " ")]
		if !ok {
			kind = "live"
		}
		kinds = append(kinds, kind)
	}
	return strings.Join(kinds, " ")
}

func (o outcome) text() (text string) {
	for _, out := range o.outputs {
		text += out.Data[protocol.MIMETextPlain].(string) + "\n"
	}
	return text
}

func (o outcome) check(t *testing.T, status int, kinds string) {
	t.Helper()
	if o.status != status || o.kinds() != kinds || strings.Contains(o.stderr, "goroutine") {
		t.Fatalf("got status %d and %q, want %d and %q\n%s%s", o.status, o.kinds(), status, kinds, o.text(), o.stderr)
	}
}

// runCell runs one of cells in dir.
func runCell(t *testing.T, dir, name string, env ...string) outcome {
	t.Helper()
	return watchCell(t, dir, name, func(protocol.DisplayData, *os.Process) {}, env...)
}

// watchCell also passes each display to onDisplay as it comes.
func watchCell(t *testing.T, dir, name string, onDisplay func(protocol.DisplayData, *os.Process), env ...string) (o outcome) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	displays, replies := namedPipe(t), namedPipe(t)
	cmd := exec.CommandContext(t.Context(), self)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(os.Environ(), cellEnv+"="+name, "HYBRIDNET_STORE=",
		protocol.GONB_PIPE_ENV+"="+displays.Name(), protocol.GONB_PIPE_BACK_ENV+"="+replies.Name())
	cmd.Env = append(cmd.Env, env...)

	// The kernel's end sees the pipe close when both this writer and the cell's have gone.
	reader, err := os.Open(displays.Name())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- errors.Join(cmd.Wait(), displays.Close()) }()

	decoder, encoder := gob.NewDecoder(reader), gob.NewEncoder(replies)
	for {
		var d protocol.DisplayData
		if decoder.Decode(&d) != nil {
			break
		}
		if sync, ok := d.Data[protocol.MIMECommValue].(protocol.CommValue); ok {
			if err := encoder.Encode(&protocol.CommValue{Address: protocol.GonbuiSyncAckAddress, Value: sync.Value}); err != nil {
				t.Error(err)
			}
			continue
		}
		onDisplay(d, cmd.Process)
		if i := slices.IndexFunc(o.outputs, func(old protocol.DisplayData) bool { return old.DisplayID == d.DisplayID }); i >= 0 &&
			d.DisplayID != "" {
			o.outputs[i] = d
			o.updates++
		} else {
			o.outputs = append(o.outputs, d)
		}
	}
	var exit *exec.ExitError
	if err := <-ended; err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	o.stdout, o.stderr, o.status = stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
	return o
}

// namedPipe is open both ways, so that opening either end elsewhere does not block.
func namedPipe(t *testing.T) *os.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}
