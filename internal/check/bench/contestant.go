package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A contestant is a process that does a lap to warm up and then one
// for each line it reads, and writes a line of JSON after each.
type contestant struct {
	command []string
	mode    string // what a verdict calls it
	threads int
	anew    bool // it is started again for each lap

	cmd  *exec.Cmd
	in   io.WriteCloser
	laps *json.Decoder

	last    lap
	seconds []float64
}

type lap struct {
	Name     string  `json:"name"`
	Seconds  float64 `json:"seconds"`
	Accuracy float64 `json:"accuracy"` // 0 if there is none
	Memory   float64 `json:"memory"`   // the most that the process has held, in bytes
}

// contestants lists them, this library first.
func (r race) contestants(dir string, pythons []string) (all []*contestant) {
	enter := func(mode string, threads int, command ...string) {
		all = append(all, &contestant{command: command, mode: mode, threads: threads, anew: r.task.anew})
	}
	ours := func(work string, threads int) {
		enter(work, threads, os.Args[0], "-serve", "-work", work, "-rounds", strconv.Itoa(r.rounds), "-threads",
			strconv.Itoa(threads),
			"-device", r.device, "-precision", r.precision, fmt.Sprint("-made-up=", madeUp))
	}
	switch ours(r.name, r.threads); r.against {
	case "":
	case oneThread:
		ours(r.name, 1)
		return all
	default:
		ours(r.against, r.threads)
		return all
	}
	for _, python := range pythons {
		if r.device == "cpu" {
			enter("PyTorch", r.threads, python, filepath.Join(dir, r.task.script), dir, r.precision)
			continue
		}
		for _, mode := range []string{"eager", "graphs"} {
			enter(mode, r.threads, python, filepath.Join(dir, "peer_cuda.py"), dir, mode, r.precision)
		}
	}
	return all
}

func (c *contestant) start(ctx context.Context) (err error) {
	c.cmd = exec.CommandContext(ctx, c.command[0], c.command[1:]...)
	c.cmd.Stderr = os.Stderr
	// These would hold OpenBLAS to another processor's code.
	c.cmd.Env = slices.DeleteFunc(os.Environ(), func(s string) bool {
		return strings.HasPrefix(s, "OPENBLAS_CORETYPE=") || strings.HasPrefix(s, "OPENBLAS_L2_SIZE=")
	})
	c.cmd.Env = append(c.cmd.Env, fmt.Sprint("GOMAXPROCS=", c.threads), fmt.Sprint("OMP_NUM_THREADS=", c.threads))
	// Or glibc may return a peer's large temporaries to the system, and fault them in again at every step.
	c.cmd.Env = append(c.cmd.Env, "MALLOC_MMAP_MAX_=0", fmt.Sprint("MALLOC_TRIM_THRESHOLD_=", int64(1)<<36))
	c.in, err = c.cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := c.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := c.cmd.Start(); err != nil {
		return err
	}
	c.laps = json.NewDecoder(out)
	if err := c.laps.Decode(&c.last); err != nil {
		c.stop()
		return fmt.Errorf("%s did not finish its first lap: %w", c.command[0], err)
	}
	return nil
}

func (c *contestant) lap(ctx context.Context) (err error) {
	if c.anew {
		c.stop()
	}
	time.Sleep(300 * time.Millisecond) // for the last one's threads to stop spinning
	if began := time.Now(); c.anew {
		err = c.start(ctx)
		c.last.Seconds = time.Since(began).Seconds()
	} else if _, err = fmt.Fprintln(c.in); err == nil {
		err = c.laps.Decode(&c.last)
	}
	if err != nil {
		return fmt.Errorf("%s stopped: %w", c.last.Name, err)
	}
	c.seconds = append(c.seconds, c.last.Seconds)
	return nil
}

func (c *contestant) stop() {
	_ = c.in.Close()
	_ = c.cmd.Wait() // its laps are in, and it has printed any complaint
}
