package main

import (
	"bufio"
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

	"github.com/hybridnet-go/lab/hybridnet"
)

// A contestant trains an epoch to warm up and then one for each line it reads,
// and writes a lap in JSON after each.
type contestant struct {
	cmd  *exec.Cmd
	in   io.WriteCloser
	laps *json.Decoder

	name    string
	last    lap
	seconds []float64
}

type lap struct {
	Name     string  `json:"name"`
	Seconds  float64 `json:"seconds"`
	Accuracy float64 `json:"accuracy"`
	Memory   float64 `json:"memory"` // the most that the process has held, in bytes
}

// commands lists the contestants, this library first.
func (r race) commands(dir string, pythons []string) [][]string {
	ours := func(work string) []string {
		return []string{os.Args[0], "-serve", "-work", work, "-rounds", strconv.Itoa(r.rounds), "-threads", strconv.Itoa(r.threads), "-device", r.device, "-precision", r.precision}
	}
	all := [][]string{ours(r.name)}
	if r.against != "" {
		return append(all, ours(r.against))
	}
	for _, python := range pythons {
		if r.device == "cpu" {
			all = append(all, []string{python, filepath.Join(dir, "peer.py"), dir})
			continue
		}
		for _, mode := range []string{"eager", "graphs"} {
			all = append(all, []string{python, filepath.Join(dir, "peer_cuda.py"), dir, mode, r.precision})
		}
	}
	return all
}

func start(ctx context.Context, command []string) (*contestant, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	// These would hold OpenBLAS to another processor's code.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(s string) bool {
		return strings.HasPrefix(s, "OPENBLAS_CORETYPE=") || strings.HasPrefix(s, "OPENBLAS_L2_SIZE=")
	})
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &contestant{cmd: cmd, in: in, laps: json.NewDecoder(out)}
	if err := c.laps.Decode(&c.last); err != nil {
		c.stop()
		return nil, fmt.Errorf("%s did not finish its first epoch: %w", command[0], err)
	}
	c.name = c.last.Name
	return c, nil
}

func (c *contestant) epoch() error {
	time.Sleep(300 * time.Millisecond) // for the last one's threads to stop spinning
	_, err := fmt.Fprintln(c.in)
	if err == nil {
		err = c.laps.Decode(&c.last)
	}
	if err != nil {
		return fmt.Errorf("%s stopped: %w", c.name, err)
	}
	c.seconds = append(c.seconds, c.last.Seconds)
	return nil
}

func (c *contestant) stop() {
	_ = c.in.Close()
	_ = c.cmd.Wait() // its laps are in, and it has printed any complaint
}

// serve is this library's contestant: an ordinary fit, held up between epochs.
func (r race) serve(ctx context.Context) error {
	turns, done, began := bufio.NewScanner(os.Stdin), 0, time.Now()
	_, err := hybridnet.Fitter{Device: r.device, Threads: r.threads, Progress: func(p hybridnet.Progress) {
		if len(p.History) == done {
			return
		}
		l := lap{"hybridnet, " + r.name + " on " + p.Device, time.Since(began).Seconds(), p.History[done].Validation.Accuracy, mostMemory()}
		if done++; json.NewEncoder(os.Stdout).Encode(l) != nil || !turns.Scan() {
			os.Exit(0)
		}
		began = time.Now()
	}}.Fit(ctx, hybridnet.Run{Data: r.source, Net: r.net, Epochs: r.rounds + 1, Batch: batch, Precision: hybridnet.Precision(r.precision)})
	return err
}

// mostMemory returns the process's peak resident size, or 0 off Linux.
func mostMemory() (bytes float64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &bytes)
	return 1024 * bytes
}
