// Command gp measures the Gaussian process.
//
//	go run ./internal/check/bench/gp uci [-splits N] [-validate] FILE…
//	go run ./internal/check/bench/gp coverage FILE…
//	go run ./internal/check/bench/gp race [-python PYTHON] [-limit TIMES] ROWS…
//	go run ./internal/check/bench/gp rows N
//
// Each is described beside its function. Everything gets one thread, and times are the processor's.
package main

import (
	"context"
	"flag"
	"log"
	"math"
	"os"
	"runtime"
	"syscall"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func main() {
	log.SetFlags(0)
	runtime.GOMAXPROCS(1)
	commands := map[string]func(flags *flag.FlagSet, arguments []string) error{
		"uci": uci, "coverage": coverage, "race": race, "rows": manyRows,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		log.Fatal("usage: gp uci|coverage|race|rows …")
	}
	if err := commands[os.Args[1]](flag.NewFlagSet(os.Args[1], flag.ExitOnError), os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

// usage returns the seconds that this process has run.
func usage() float64 {
	var r syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &r) // it fails only for bad arguments
	return float64(r.Utime.Nano()+r.Stime.Nano()) / 1e9
}

func fit(r hybridnet.Run) (*hybridnet.Model, error) {
	return hybridnet.Fitter{Device: "cpu"}.Fit(context.Background(), r)
}

// A result is how a process did on rows that it had not seen. The seconds include predicting those.
type result struct {
	RMSE, LogLikelihood, Coverage, Noise, Seconds float64
}

// inputs and target return the parts of a table whose last column is the target.
func inputs(table *mat.Dense) mat.Matrix {
	rows, cols := table.Dims()
	return table.Slice(0, rows, 0, cols-1)
}

func target(table *mat.Dense) mat.Matrix {
	rows, cols := table.Dims()
	return table.Slice(0, rows, cols-1, cols)
}

// measure fits a process to every row of one table, and scores it on another.
func measure(head hybridnet.GP, train, test *mat.Dense) (r result, err error) {
	began := usage()
	rows := datasets.Matrix{X: inputs(train), Y: target(train)}
	m, err := fit(hybridnet.Run{
		Data: datasets.Split{Source: rows, Test: datasets.None, Validation: datasets.None}, Head: head,
	})
	if err != nil {
		return r, err
	}
	means, err := m.Predict(inputs(test))
	if err != nil {
		return r, err
	}
	deviations, err := m.Deviation(inputs(test))
	if err != nil {
		return r, err
	}
	noise, err := m.Tensor(hybridnet.Output, "noise")
	if err != nil {
		return r, err
	}
	r.Noise, r.Seconds = noise.At(0, 0), usage()-began

	truth := mat.Col(nil, 0, target(test))
	n := float64(len(truth))
	for i, y := range truth {
		predicted := distuv.Normal{Mu: means.At(i, 0), Sigma: deviations.At(i, 0)}
		r.RMSE += (y - predicted.Mu) * (y - predicted.Mu) / n
		r.LogLikelihood += predicted.LogProb(y) / n
		if math.Abs(predicted.CDF(y)-0.5) <= 0.95/2 {
			r.Coverage += 1 / n
		}
	}
	r.RMSE = math.Sqrt(r.RMSE)
	return r, nil
}
