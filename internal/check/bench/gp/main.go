//go:build unix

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

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/madeup"
	"github.com/hybridnet-go/lab/internal/check/bench/spent"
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

func fit(r hybridnet.Run) (*hybridnet.Model, error) {
	return hybridnet.Fitter{Device: "cpu"}.Fit(context.Background(), r)
}

// A result is how a process did on rows that it had not seen. The seconds include predicting those.
type result struct {
	RMSE, LogLikelihood, Coverage, Noise, Seconds float64
}

// measure fits a process to every row of one table, and scores it on another.
func measure(head hybridnet.GP, train, test *mat.Dense) (r result, err error) {
	began := spent.Seconds()
	rows, unseen := madeup.Regression(train), madeup.Regression(test)
	m, err := fit(hybridnet.Run{
		Data: datasets.Split{Source: rows, Test: datasets.None, Validation: datasets.None}, Head: head,
	})
	if err != nil {
		return r, err
	}
	means, err := m.Predict(unseen.X)
	if err != nil {
		return r, err
	}
	deviations, err := m.Deviation(unseen.X)
	if err != nil {
		return r, err
	}
	noise, err := m.Tensor(hybridnet.Output, "noise")
	if err != nil {
		return r, err
	}
	r.Noise, r.Seconds = noise.At(0, 0), spent.Seconds()-began

	truth := mat.Col(nil, 0, unseen.Y)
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
