package notebook

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hybridnet-go/lab/internal/jupyter/parameter"
	"github.com/hybridnet-go/lab/internal/jupyter/process"
	"github.com/hybridnet-go/lab/internal/jupyter/setup"
	"github.com/hybridnet-go/lab/internal/model/store"
)

//go:embed execute.py
var executeSettings []byte

// Execute runs the notebook's cells in its folder, naming each on progress, and
// replaces their outputs. It stops at the first cell that fails, with a
// *CellError, unless StoredOnly is set. The session must be one of [setup.NBConvert].
func (n *Notebook) Execute(ctx context.Context, s *setup.Session, progress io.Writer) error {
	n.reset()
	input, err := encode(n)
	if err != nil {
		return err
	}
	settings := filepath.Join(s.Dir, "execute.py")
	if err := os.WriteFile(settings, executeSettings, 0o600); err != nil {
		return err
	}
	trace := filepath.Join(s.Dir, "trace")
	if err := os.WriteFile(trace, nil, 0o600); err != nil {
		return err
	}
	cmd := s.Command(ctx, "--config", settings, "--stdin", "--execute", "--to", "notebook",
		"--ExecutePreprocessor.kernel_name="+setup.KernelName, "--output-dir", s.Dir, "--output", "executed.ipynb")
	cmd.Dir = filepath.Dir(n.Path)
	cmd.Env = append(cmd.Env, store.TraceVariable+"="+trace)
	cmd.Env = append(cmd.Env, n.Env...)
	if n.StoredOnly {
		cmd.Env = append(cmd.Env, store.OnlySetting)
	}
	for _, s := range n.settings {
		cmd.Env = append(cmd.Env, parameter.Variable(s.name)+"="+s.value)
	}
	cmd.Stdin = bytes.NewReader(input)
	var log process.Tail
	cmd.Stderr = &log
	events, w := io.Pipe()
	cmd.Stdout = w
	last := make(chan int)
	go func() { last <- n.follow(events, progress) }()
	err = cmd.Run()
	w.Close()
	running := <-last
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && running >= 0:
		return n.cellError(running, "the kernel or Jupyter stopped: "+lastLine(log.String()))
	case err != nil:
		return fmt.Errorf("nbconvert could not run %s (%w); `hybridnet doctor` checks the set-up%s",
			n.Path, err, process.Quote(log.String()))
	}
	executed, err := Read(filepath.Join(s.Dir, "executed.ipynb"))
	if err != nil {
		return fmt.Errorf("reading what nbconvert wrote: %w", err)
	}
	n.Used, err = store.Traced(trace)
	if err != nil {
		return err
	}
	n.Cells, n.Metadata = executed.Cells, executed.Metadata
	n.noteSettings()
	for i := range n.Cells {
		n.Cells[i].joinStreams()
	}
	return n.failure()
}

// follow announces the cells that execute.py says are starting, and returns the
// index of the last one, or -1.
func (n *Notebook) follow(events io.Reader, progress io.Writer) int {
	last := -1
	r := bufio.NewReader(events)
	for {
		line, err := r.ReadString('\n')
		if err != nil {
			return last
		}
		var i int
		_, err = fmt.Sscanf(line, "hybridnet-cell %d", &i)
		if err == nil && i >= 0 && i < len(n.Cells) {
			last = i
			fmt.Fprintf(progress, "cell %d of %d: %s\n", i+1, len(n.Cells), n.Cells[i].firstLine())
		}
	}
}

// joinStreams merges neighbouring pieces of one stream, which is cut wherever
// the kernel happened to read it.
func (c *Cell) joinStreams() {
	joined := c.Outputs[:0]
	for _, o := range c.Outputs {
		k := len(joined) - 1
		if k >= 0 && o.Text != nil && joined[k].Stream == o.Stream {
			*joined[k].Text += *o.Text
		} else {
			joined = append(joined, o)
		}
	}
	c.Outputs = joined
}
