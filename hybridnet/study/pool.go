package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute/device"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

const (
	reportEvery = 250 * time.Millisecond

	// A run on more than smallRows has at least wideRun threads: it gains from them, and
	// one to a core would take too much memory.
	smallRows = 20_000
	wideRun   = 8
)

// A pool trains jobs side by side, a stage at a time, and never one stage twice.
// Only its tasks' fits run on other goroutines.
type pool struct {
	Fitter
	gpus    []string
	probed  bool // for GPUs, which is slow, and so waits for a run to train
	cores   int
	abreast int // the most jobs that it is given at once
	running []*task
	ended   chan *task
	pace    pace

	// What its reports cover.
	known   []*job
	unasked int // the runs that are to follow them
	results func() *Results
}

// A task is one stage of a job, being trained.
type task struct {
	job    *job
	key    string
	run    hybridnet.Run
	last   bool // it is the job's whole run
	fitter hybridnet.Fitter
	from   int // the epochs that the store had
	began  time.Time

	mu       sync.Mutex
	progress hybridnet.Progress

	model *hybridnet.Model
	err   error
}

func newPool(f Fitter) *pool {
	return &pool{Fitter: f, cores: cmp.Or(f.Threads, runtime.GOMAXPROCS(0)), ended: make(chan *task), pace: pace{}}
}

func (p *pool) train(ctx context.Context, jobs []*job) error {
	p.abreast = max(p.abreast, len(jobs))
	for _, j := range jobs {
		if ctx.Err() == nil {
			j.look(p.single())
		}
	}
	tick := time.NewTicker(reportEvery)
	defer tick.Stop()
	for p.fill(ctx, jobs); len(p.running) > 0; p.fill(ctx, jobs) {
		p.report()
		select {
		case t := <-p.ended:
			p.finish(ctx, t, jobs)
		case <-tick.C:
		}
	}
	if slices.ContainsFunc(jobs, func(j *job) bool { return !j.reached() }) {
		return fmt.Errorf("interrupted after %d of %s; fit the study again to go on: %w", p.done(),
			describe.Plural(len(p.known)+p.unasked, "run"), ctx.Err())
	}
	return nil
}

// fill starts the first jobs that wait for no other, while there is room.
func (p *pool) fill(ctx context.Context, jobs []*job) {
	for _, j := range jobs {
		if ctx.Err() != nil {
			return
		}
		if j.reached() || slices.ContainsFunc(p.running,
			func(t *task) bool { return t.job == j || t.key != "" && t.key == j.model.Key }) {
			continue
		}
		f, room := p.place(j)
		if !room {
			return
		}
		p.start(ctx, j, f)
	}
}

// place returns the device and threads for a job, and whether they are free. Like
// jobs get like shares, even the last to start, so that their times can be compared.
func (p *pool) place(j *job) (f hybridnet.Fitter, room bool) {
	f = p.single()
	gpus := p.gpusFor(j)
	workers := cmp.Or(p.Workers, len(gpus))
	if workers == 0 {
		workers = p.cores
		if !small(j.run) {
			workers = max(1, p.cores/wideRun)
		}
	}
	f.Threads = max(1, p.cores/min(workers, p.abreast))
	busy, load := 0, map[string]int{}
	for _, t := range p.running {
		busy += t.fitter.Threads
		load[t.fitter.Device]++
	}
	if len(gpus) > 0 {
		f.Device = slices.MinFunc(gpus, func(a, b string) int { return cmp.Compare(load[a], load[b]) })
	}
	switch {
	case p.Workers > 0:
		return f, len(p.running) < workers
	case len(gpus) > 0:
		return f, load[f.Device] == 0
	}
	return f, busy+f.Threads <= p.cores
}

// gpusFor returns the GPUs to spread jobs like j over. Under auto a job on a small
// table has a core instead, and goes to a GPU only if its own fit finds it worth one.
func (p *pool) gpusFor(j *job) []string {
	choice, _ := device.Parse(p.Device) // a fit will say what is wrong
	if choice.CPU && small(j.run) {
		return nil
	}
	if !p.probed {
		p.gpus, p.probed = device.GPUs(p.Device), true
	}
	return p.gpus
}

// small goes by what is known without reading the rows.
func small(r hybridnet.Run) bool {
	spec, _ := sources.SpecOf(r.Data) // a run with no sound source has failed already
	if spec.Rows > 0 {
		return spec.Rows <= smallRows
	}
	return spec.Name == datasets.Spambase.String() || spec.Name == datasets.Titanic.String()
}

func (p *pool) start(ctx context.Context, j *job, f hybridnet.Fitter) {
	t := &task{job: j, key: j.model.Key, run: j.model.Run, from: len(j.model.History), began: time.Now()}
	t.last = j.inLastStage() || j.unstored || t.key == ""
	if t.last {
		t.run, f.Pause = j.run, j.pause
	}
	t.progress = hybridnet.Progress{Run: j.model.Run, Status: "starting"}
	f.Progress = func(progress hybridnet.Progress) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.progress = progress
	}
	t.fitter, j.trained, p.running = f, true, append(p.running, t)
	go func() {
		t.model, t.err = f.Fit(ctx, t.run)
		p.ended <- t
	}()
}

func (t *task) latest() hybridnet.Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.progress
}

// finish takes in what a task has left, for its job and for those that waited for its stage.
func (p *pool) finish(ctx context.Context, t *task, jobs []*job) {
	p.running = slices.DeleteFunc(p.running, func(other *task) bool { return other == t })
	if t.model != nil {
		p.pace.add(t.run, float64(len(t.model.History)-t.from), time.Since(t.began))
	}
	cancelled := ctx.Err() != nil && errors.Is(t.err, ctx.Err())
	for _, j := range jobs {
		// The store's model is taken even for the task's own job, since it holds no weights in memory.
		if j == t.job || !cancelled && t.key != "" && !j.reached() && j.model.Key == t.key {
			j.look(p.single())
		}
	}
	switch j := t.job; {
	case cancelled:
	case j.reached():
		if t.model != nil && j.model != nil && j.model.Key == t.model.Key {
			j.model.Notes = t.model.Notes
		}
	case t.last || t.err != nil:
		j.model, j.err = cmp.Or(t.model, j.model), t.err
		if !j.reached() { // Fit refused to train it, and would again
			j.err = errors.New(t.err.Error())
		}
	default:
		j.unstored = j.model.Key == t.key
	}
}

func (p *pool) done() (n int) {
	for _, j := range p.known {
		if j.state() != Unfinished {
			n++
		}
	}
	return n
}

func (p *pool) report() {
	if p.Progress == nil {
		return
	}
	progress := Progress{Done: p.done(), Total: len(p.known) + p.unasked, Left: p.left()}
	if p.results != nil {
		progress.Results = p.results()
	}
	for _, t := range p.running {
		stage := t.latest()
		stage.Stage, stage.Stages = len(stage.Run.Stages()), len(t.job.run.Stages())
		stage.Run.Name = cmp.Or(t.job.label, stage.Run.Name)
		progress.Running = append(progress.Running, stage)
	}
	p.Progress(progress)
}
