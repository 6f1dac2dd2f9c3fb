//go:build unix

package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/madeup"
	"github.com/hybridnet-go/lab/internal/check/bench/spent"
	"github.com/hybridnet-go/lab/kernels"
)

//go:embed peer.py
var peerScript string

const (
	testRows = 1000
	// within is how near to our mean log-likelihood a peer must come.
	within = 0.01
)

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
		train, test := madeup.Friedman(rows, 10, "train"), madeup.Friedman(testRows, 10, "test")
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

// manyRows fits GP{} to so many rows of 20 columns. The peak memory includes the table.
func manyRows(flags *flag.FlagSet, arguments []string) error {
	_ = flags.Parse(arguments) // it exits on an error
	rows, err := strconv.Atoi(flags.Arg(0))
	if err != nil {
		return err
	}
	r, err := measure(hybridnet.GP{}, madeup.Friedman(rows, 20, "train"), madeup.Friedman(testRows, 20, "test"))
	if err != nil {
		return err
	}
	fmt.Printf("%d rows: RMSE %.3f, coverage %.3f, %.1f s, %.2f GB\n",
		rows, r.RMSE, r.Coverage, r.Seconds, spent.Gigabytes())
	return nil
}
