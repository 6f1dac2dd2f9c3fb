//go:build unix

// Command tables compares Auto, or a run that names only its data, with boosted trees or an SVM at their defaults.
//
//	go run ./internal/check/bench/tables -python PYTHON [-plain] [-peers NAME,…] [-regressions NAME,…] FILE…
//	go run ./internal/check/bench/tables -rows 100000,1000000
//
// Each file is a CSV table with its target last and ".train." in its name. Its test rows are in the file that
// has ".test." there instead. All sides get one thread and take turns, and their times are the processor's.
//
// With -rows it times Auto on made-up tables of those sizes instead.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/spent"
)

// A result is how one side did on the test rows.
type result struct {
	Loss     float64 // the cross-entropy, or the RMSE; 0 if the side gives no probabilities
	Accuracy float64
	Seconds  float64
}

func (r result) String() string {
	return fmt.Sprintf("loss %.5g, accuracy %.4f, %.1f s", r.Loss, r.Accuracy, r.Seconds)
}

func main() {
	log.SetFlags(0)
	python := flag.String("python", "python3", "a Python with pandas, scikit-learn and the peers, or none")
	names := flag.String("peers", "catboost,lightgbm", "of catboost, lightgbm and svm, separated by commas")
	limit := flag.Duration("limit", 2*time.Minute, "of a peer's time on one table, after which it is stopped")
	plain := flag.Bool("plain", false, "fit a run that names only its data, and not Auto")
	regressions := flag.String("regressions", "", "tables whose few whole numbers are quantities and not classes, "+
		"separated by commas")
	rows := flag.String("rows", "", "sizes of made-up tables, in ascending order and separated by commas")
	flag.Parse()
	runtime.GOMAXPROCS(1)
	if *rows != "" {
		check(scale(strings.Split(*rows, ",")))
		return
	}

	var peers []*peer
	for name := range strings.SplitSeq(*names, ",") {
		if *python != "none" {
			peers = append(peers, &peer{name: name, python: *python, limit: *limit})
		}
	}
	for _, path := range flag.Args() {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		file, regression, err := fileAt(path, slices.Contains(strings.Split(*regressions, ","), name))
		check(err)
		r := hybridnet.Auto(file)
		if *plain {
			r = hybridnet.Run{Data: file}
		}
		ours, err := fit(r)
		check(err)
		fmt.Printf("%-20s %v\n", name, ours)
		for _, p := range peers {
			check(p.race(file, regression, ours))
		}
	}
	for _, p := range peers {
		p.summarise()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// fileAt returns the source of a table and its test rows, and whether it is a regression.
func fileAt(path string, quantity bool) (_ datasets.File, regression bool, err error) {
	file := datasets.File{Path: path, TestPath: strings.Replace(path, ".train.", ".test.", 1)}
	rows, err := datasets.Load(context.Background(), file)
	if err != nil {
		return file, false, err
	}
	if quantity && len(rows.Targets) == 0 {
		file.Numbers = []string{rows.Target}
	}
	return file, quantity || len(rows.Targets) > 0, nil
}

func fit(r hybridnet.Run) (result, error) {
	began := spent.Seconds()
	m, err := hybridnet.Fitter{Device: "cpu"}.Fit(context.Background(), r)
	if err != nil {
		return result{}, err
	}
	ended := spent.Seconds()
	if len(m.Targets) > 0 {
		return result{Loss: m.Test.RMSE, Seconds: ended - began}, nil
	}
	return result{m.Test.Loss, m.Test.Accuracy, ended - began}, nil
}
