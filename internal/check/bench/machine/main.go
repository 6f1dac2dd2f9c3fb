//go:build unix

// Command machine measures KernelRidge{}.
//
//	go run ./internal/check/bench/machine [-python PYTHON] mnist|fashion
//	go run ./internal/check/bench/machine ROWS…
//
// The first fits a set of images, and then times EigenPro in PyTorch until that reaches the set's goal.
// The second fits made-up tables of 20 columns. Everything gets one thread, and times are the processor's.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/madeup"
	"github.com/hybridnet-go/lab/internal/check/bench/spent"
)

//go:embed eigenpro.py
var peerScript string

var python = flag.String("python", os.Getenv("HYBRIDNET_PYTHON"), "an interpreter with PyTorch; with none, no peer runs")

// A race is a set of images, and the test accuracy that EigenPro is to reach.
type race struct {
	data datasets.Source
	goal float64
}

var races = map[string]race{"mnist": {datasets.MNIST, 0.985}, "fashion": {datasets.FashionMNIST, 0.90}}

func main() {
	log.SetFlags(0)
	flag.Parse()
	runtime.GOMAXPROCS(1)
	for _, argument := range flag.Args() {
		if err := measure(argument); err != nil {
			log.Fatal(err)
		}
	}
}

func measure(what string) error {
	if r, ok := races[what]; ok {
		return r.run()
	}
	rows, err := strconv.Atoi(what)
	if err != nil || rows < 10 {
		return fmt.Errorf("%q is neither mnist, fashion nor a number of rows from 10 up", what)
	}
	m, seconds, err := fit(madeup.Regression(madeup.Friedman(rows, 20, "rows")))
	if err != nil {
		return err
	}
	fmt.Printf("%d rows: RMSE %.4f in %.1f s, %.2f GB\n  %s\n", rows, m.Test.RMSE, seconds, spent.Gigabytes(), m.Chosen)
	return nil
}

// fit also returns its seconds, which include reading the data, choosing the settings and predicting the test rows.
func fit(data datasets.Source) (*hybridnet.Model, float64, error) {
	began := spent.Seconds()
	m, err := hybridnet.Fitter{Device: "cpu"}.Fit(context.Background(), hybridnet.Run{
		Data: data, Head: hybridnet.KernelRidge{},
	})
	return m, spent.Seconds() - began, err
}

func (r race) run() error {
	m, seconds, err := fit(r.data)
	if err != nil {
		return err
	}
	fmt.Printf("%v: accuracy %.4f (validation %.4f), cross-entropy %.4f, in %.1f s\n  %s\n",
		r.data, m.Test.Accuracy, m.History[0].Validation.Accuracy, m.Test.Loss, seconds, m.Chosen)
	if *python == "" {
		return nil
	}
	parts, err := datasets.Load(context.Background(), datasets.Split{Source: r.data, Validation: datasets.None})
	if err != nil {
		return err
	}
	peer := exec.Command(*python, "-c", peerScript, fmt.Sprint(r.goal), fmt.Sprint(seconds))
	peer.Stdin, peer.Stdout, peer.Stderr = bytes.NewReader(pack(pack(nil, parts.Train), parts.Test)), os.Stdout, os.Stderr
	peer.Env = append(os.Environ(), "OMP_NUM_THREADS=1")
	return peer.Run()
}

// pack appends the number of a part's images, and then each one's label and pixels as bytes.
func pack(to []byte, part datasets.Part) []byte {
	rows, cols := part.X.Dims()
	to = binary.LittleEndian.AppendUint32(to, uint32(rows))
	for i, label := range part.Labels {
		to = append(to, byte(label))
		for j := range cols {
			to = append(to, byte(part.X.At(i, j)))
		}
	}
	return to
}
