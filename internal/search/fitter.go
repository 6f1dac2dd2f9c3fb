package search

import (
	"cmp"
	"context"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// A Fitter says where jobs are stored and how they share this machine. Its fields are as in study.Fitter.
type Fitter struct {
	Store    string
	Device   string
	Threads  int
	Workers  int
	Progress func(Progress)
}

// Progress is the state of jobs that are being trained.
type Progress struct {
	Done, Total int
	Left        time.Duration // 0 until there is an estimate
	Running     []Running
}

// Running is a job that is being trained, and how far its current stage has got.
type Running struct {
	Job   *Job
	Stage hybridnet.Progress
}

// single is the fitter of one run.
func (f Fitter) single() hybridnet.Fitter {
	return hybridnet.Fitter{Store: cmp.Or(f.Store, store.Default()), Device: f.Device, Threads: f.Threads}
}

// Look brings jobs up to date with the store.
func (f Fitter) Look(jobs ...*Job) {
	for _, j := range jobs {
		if j.Reached() {
			continue
		}
		j.Model, j.Err = f.single().Look(j.Run)
		if j.Model != nil && j.trained {
			j.Model.FromStore = false
		}
	}
}

// Train takes jobs as far as their pauses, and reports its progress once more when it ends.
// It returns an error only if ctx is cancelled: a job that fails keeps its own.
func (f Fitter) Train(ctx context.Context, jobs []*Job) error {
	p := newPool(f)
	p.known = jobs
	defer p.report()
	return p.train(ctx, jobs)
}
