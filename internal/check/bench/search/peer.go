package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
)

//go:embed peer.py
var script string

// python is the process that runs the peers' searches.
type python struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *json.Decoder
}

func startPython(ctx context.Context, path string) (*python, error) {
	cmd := exec.CommandContext(ctx, path, "-W", "ignore", "-c", script)
	cmd.Stderr = os.Stderr
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	return &python{cmd, in, json.NewDecoder(out)}, cmd.Start()
}

func (py *python) close() error { return errors.Join(py.in.Close(), py.cmd.Wait()) }

// search returns the least regret that a peer finds.
func (py *python) search(peer string, p problem, seed int) (float64, error) {
	send, best := json.NewEncoder(py.in), math.Inf(1)
	err := send.Encode(map[string]any{"Peer": peer, "Dims": p.Dims, "Trials": trials, "Seed": seed})
	for i := 0; i < trials && err == nil; i++ {
		var x []float64
		err = py.out.Decode(&x)
		if err == nil {
			regret := p.regret(x)
			best, err = min(best, regret), send.Encode(regret)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("%s on %s: %w", peer, p.Name, err)
	}
	return best, nil
}
