package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// A task is what a lap consists of.
type task struct {
	unit   string // of a lap
	script string // the peer's, on the CPU
	anew   bool   // each lap is a process, timed from outside
	serve  func(ctx context.Context, f hybridnet.Fitter, r hybridnet.Run, done func(lap)) error
}

// serve is this library's contestant.
func (r race) serve(ctx context.Context) error {
	turns, run := bufio.NewScanner(os.Stdin), r.run()
	run.Precision = hybridnet.Precision(r.precision)
	if run.Epochs == 0 || run.From != nil {
		run.Epochs = r.epochs()
	}
	serve := r.task.serve
	if serve == nil {
		serve = r.train
	}
	return serve(ctx, hybridnet.Fitter{Device: r.device, Threads: r.threads}, run, func(l lap) {
		l.Name, l.Memory = "hybridnet, "+r.name+" on "+l.Name, mostMemory()
		if json.NewEncoder(os.Stdout).Encode(l) != nil || !turns.Scan() {
			os.Exit(0)
		}
	})
}

// epochs is served by train.
var epochs = task{unit: "an epoch", script: "peer.py"}

// train is an ordinary fit, held up between its last stage's laps.
func (r race) train(ctx context.Context, f hybridnet.Fitter, run hybridnet.Run, done func(lap)) error {
	untimed, timed := r.lapEpochs()
	seen, began := 0, time.Now()
	f.Progress = func(p hybridnet.Progress) {
		if p.Stage != p.Stages || len(p.History) == seen {
			return
		}
		seen++
		if seen%(untimed+timed) == 0 {
			done(lap{
				Name: p.Device, Seconds: time.Since(began).Seconds() / float64(timed),
				Accuracy: p.History[seen-1].Validation.Accuracy,
			})
		}
		if seen%(untimed+timed) == untimed {
			began = time.Now()
		}
	}
	_, err := f.Fit(ctx, run)
	return err
}

var fromStart = task{unit: "from start to test score", script: "peer_start.py", anew: true,
	serve: func(ctx context.Context, f hybridnet.Fitter, r hybridnet.Run, done func(lap)) error {
		m, err := f.Fit(ctx, r)
		if err == nil {
			done(lap{Name: m.Device, Accuracy: m.Test.Accuracy})
		}
		return err
	}}

// repeat makes each lap the mean of so many calls, until one fails.
func repeat(name string, calls int, done func(lap), call func() error) error {
	for {
		began := time.Now()
		for range calls {
			if err := call(); err != nil {
				return err
			}
		}
		done(lap{Name: name, Seconds: time.Since(began).Seconds() / float64(calls)})
	}
}

// predictions gives a trained model other test rows at each call.
func predictions(rows, calls int) task {
	return task{unit: "a call", script: "peer_predict.py",
		serve: func(ctx context.Context, f hybridnet.Fitter, r hybridnet.Run, done func(lap)) error {
			r.Epochs = 1
			m, err := f.Fit(ctx, r)
			if err != nil {
				return err
			}
			x, err := testRows(ctx, r.Data)
			if err != nil {
				return err
			}
			all, cols := x.Dims()
			at := 0
			return repeat(m.Device, calls, done, func() error {
				at = (at + rows) % all
				_, err := m.Predict(x.Slice(at, at+rows, 0, cols))
				return err
			})
		}}
}

// gamma is for pixels from 0 to 1.
const gamma = 0.01

var mapPeer = settings{"gamma": gamma}

// featureMap fits a map on the test rows and transforms them.
func featureMap(spec interface {
	Fit(mat.Matrix) (*kernels.Map, error)
},
) task {
	return task{unit: "a fit and transform", script: "peer_maps.py",
		serve: func(ctx context.Context, _ hybridnet.Fitter, r hybridnet.Run, done func(lap)) error {
			x, err := testRows(ctx, r.Data)
			if err != nil {
				return err
			}
			x.Scale(1.0/255, x)
			return repeat("cpu", 3, done, func() error {
				m, err := spec.Fit(x)
				if err == nil {
					_, err = m.Transform(x)
				}
				return err
			})
		}}
}

func testRows(ctx context.Context, source datasets.Source) (*mat.Dense, error) {
	d, err := datasets.Load(ctx, source)
	if err != nil {
		return nil, err
	}
	return mat.DenseCopyOf(d.Test.X), nil
}

// mostMemory returns the process's peak resident size, or 0 off Linux.
func mostMemory() (bytes float64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &bytes)
	return 1024 * bytes
}
