// Command tables compares a run that names only its data with CatBoost or an SVM at their defaults.
//
//	go run ./internal/check/bench/tables -python PYTHON [-peer svm] [-regressions NAME,…] FILE…
//
// Each file is a CSV table with its target last and ".train." in its name. Its test rows are
// in the file that has ".test." there instead. Both sides get one thread, and take turns.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

//go:embed peer.py
var peerScript string

// A result is how one side did on the test rows.
type result struct {
	Loss     float64 // the cross-entropy, or the RMSE
	Accuracy float64
	Seconds  float64
}

func main() {
	log.SetFlags(0)
	python := flag.String("python", "python3", "a Python with pandas, scikit-learn and CatBoost, or none")
	peer := flag.String("peer", "catboost", "catboost or svm")
	regressions := flag.String("regressions", "", "tables whose few whole numbers are quantities and not classes, "+
		"separated by commas")
	flag.Parse()
	runtime.GOMAXPROCS(1)

	var losses, times []float64
	for _, path := range flag.Args() {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		file := datasets.File{Path: path, TestPath: strings.Replace(path, ".train.", ".test.", 1)}
		ours, task, err := fit(file, slices.Contains(strings.Split(*regressions, ","), name))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%-20s loss %.5g, accuracy %.4f, %.1f s", name, ours.Loss, ours.Accuracy, ours.Seconds)
		if *python == "none" {
			fmt.Println()
			continue
		}
		theirs, err := fitPeer(*python, *peer, task, file)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("; %s %.5g, %.4f, %.1f s\n", *peer, theirs.Loss, theirs.Accuracy, theirs.Seconds)
		losses, times = append(losses, ours.Loss/theirs.Loss), append(times, ours.Seconds/theirs.Seconds)
	}
	if n := len(times); n > 0 {
		slices.Sort(times)
		fmt.Printf("of the peer's time: %.2f (median)\n", (times[(n-1)/2]+times[n/2])/2)
		if *peer != "svm" { // which gives no probabilities
			fmt.Printf("of its loss: %.3f (geometric mean)\n", stat.GeometricMean(losses, nil))
		}
	}
}

func fit(file datasets.File, regression bool) (_ result, task string, err error) {
	ctx := context.Background()
	if regression {
		rows, err := datasets.Load(ctx, file)
		if err != nil {
			return result{}, "", err
		}
		if len(rows.Targets) == 0 {
			file.Numbers = []string{rows.Target}
		}
	}
	began := time.Now()
	m, err := hybridnet.Fitter{Device: "cpu"}.Fit(ctx, hybridnet.Run{Data: file})
	if err != nil {
		return result{}, "", err
	}
	seconds := time.Since(began).Seconds()
	if len(m.Targets) > 0 {
		return result{Loss: m.Test.RMSE, Seconds: seconds}, "regression", nil
	}
	return result{m.Test.Loss, m.Test.Accuracy, seconds}, "classification", nil
}

func fitPeer(python, peer, task string, file datasets.File) (r result, err error) {
	cmd := exec.Command(python, "-c", peerScript, peer, task, file.Path, file.TestPath)
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "OMP_NUM_THREADS=1")
	out, err := cmd.Output()
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(out, &r)
}
