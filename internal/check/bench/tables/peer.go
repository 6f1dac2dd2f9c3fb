//go:build unix

package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/check/bench/summary"
)

//go:embed peer.py
var peerScript string

// A peer is another library, and how we have done against it so far.
type peer struct {
	name, python string
	limit        time.Duration

	losses, times []float64 // ours over its
}

// race fits the peer to a table. If it is stopped, its time counts as the limit, and its loss is left out.
func (p *peer) race(file datasets.File, regression bool, ours result) error {
	task := "classification"
	if regression {
		task = "regression"
	}
	cmd := exec.Command(p.python, "-c", peerScript, p.name, task, file.Path, file.TestPath, fmt.Sprint(p.limit.Seconds()))
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "OMP_NUM_THREADS=1")
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState != nil && cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime() >= p.limit {
		fmt.Printf("  %-18s stopped after %v\n", p.name, p.limit)
		p.times = append(p.times, ours.Seconds/p.limit.Seconds())
		return nil
	}
	var theirs result
	if err == nil {
		err = json.Unmarshal(out, &theirs)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	fmt.Printf("  %-18s %v\n", p.name, theirs)
	p.times = append(p.times, ours.Seconds/theirs.Seconds)
	if theirs.Loss > 0 {
		p.losses = append(p.losses, ours.Loss/theirs.Loss)
	}
	return nil
}

func (p *peer) summarise() {
	if len(p.times) > 0 {
		fmt.Printf("of %s's time: %.2f (median)\n", p.name, summary.Median(p.times))
	}
	if len(p.losses) > 0 {
		won := slices.DeleteFunc(slices.Clone(p.losses), func(ratio float64) bool { return ratio >= 1 })
		fmt.Printf("of its loss: %.3f (geometric mean), and %.3f at worst; %d of %d tables won\n",
			stat.GeometricMean(p.losses, nil), slices.Max(p.losses), len(won), len(p.losses))
	}
}
