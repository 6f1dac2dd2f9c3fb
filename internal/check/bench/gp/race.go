package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/kernels"
)

//go:embed peer.py
var peerScript string

const (
	testRows = 1000
	// within is how near to our mean log-likelihood a peer must come.
	within = 0.01
)

// friedman returns rows of Friedman's first problem, with the target last. Five of the inputs matter, the noise is 1.
func friedman(rows, inputs int, name string) *mat.Dense {
	rng, table := random.New(0, name), mat.NewDense(rows, inputs+1, nil)
	for i := range rows {
		x := table.RawRowView(i)
		for j := range inputs {
			x[j] = rng.Float64()
		}
		x[inputs] = 10*math.Sin(math.Pi*x[0]*x[1]) + 20*(x[2]-0.5)*(x[2]-0.5) + 10*x[3] + 5*x[4] + rng.Normal()
	}
	return table
}

// race times an exact process with Matérn's 5⁄2 kernel and a length a column, from its rows to its predictions'
// means and deviations. It then times GPyTorch at each of several settings, until that is as likely on the test rows.
func race(flags *flag.FlagSet, arguments []string) error {
	python := flags.String("python", cmp.Or(os.Getenv("HYBRIDNET_PYTHON"), "python3"), "an interpreter with GPyTorch")
	limit := flags.Float64("limit", 10, "how many times our seconds a setting may take")
	_ = flags.Parse(arguments) // it exits on an error
	for _, argument := range flags.Args() {
		rows, err := strconv.Atoi(argument)
		if err != nil {
			return err
		}
		train, test := friedman(rows, 10, "train"), friedman(testRows, 10, "test")
		ours, err := measure(hybridnet.GP{Kernel: kernels.Matern{Nu: 2.5}}, train, test)
		if err != nil {
			return err
		}
		fmt.Printf("%d rows: log-likelihood %.3f in %.2f s\n", rows, ours.LogLikelihood, ours.Seconds)
		task, err := json.Marshal(map[string]any{
			"train": train.RawMatrix().Data, "test": test.RawMatrix().Data, "rows": rows,
			"goal": ours.LogLikelihood - within, "ours": ours.Seconds, "limit": *limit * ours.Seconds,
		})
		if err != nil {
			return err
		}
		peer := exec.Command(*python, "-c", peerScript)
		peer.Stdin, peer.Stdout, peer.Stderr = bytes.NewReader(task), os.Stdout, os.Stderr
		peer.Env = append(os.Environ(), "OMP_NUM_THREADS=1")
		if err := peer.Run(); err != nil {
			return err
		}
	}
	return nil
}

// manyRows fits GP{} to so many rows of 20 columns. The peak memory, known on Linux only, includes the table.
func manyRows(flags *flag.FlagSet, arguments []string) error {
	_ = flags.Parse(arguments) // it exits on an error
	rows, err := strconv.Atoi(flags.Arg(0))
	if err != nil {
		return err
	}
	r, err := measure(hybridnet.GP{}, friedman(rows, 20, "train"), friedman(testRows, 20, "test"))
	if err != nil {
		return err
	}
	status, _ := os.ReadFile("/proc/self/status") // not on every system
	fmt.Printf("%d rows: RMSE %.3f, coverage %.3f, %.1f s; %s\n",
		rows, r.RMSE, r.Coverage, r.Seconds, regexp.MustCompile(`VmHWM:.*`).Find(status))
	return nil
}
