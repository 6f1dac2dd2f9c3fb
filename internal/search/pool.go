package search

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

	// A run on more than smallRows has at least largeRunThreads threads: it gains from them, and
	// one to a core would take too much memory.
	smallRows       = 20_000
	largeRunThreads = 8
)

// A pool trains jobs side by side, a stage at a time, and never one stage twice.
// Only its tasks' fits run on other goroutines.
type pool struct {
	Fitter
	gpus     []string
	probed   bool // for GPUs, which is slow, and so waits for a run to train
	cores    int
	mostJobs int // the most jobs that it is given at once
	running  []*task
	ended    chan *task
	pace     pace

	// Its reports cover the known jobs, and so many runs that are to follow them.
	known  []*Job
	toCome int
}

// A task is one stage of a job, being trained.
type task struct {
	job    *Job
	key    string
	keys   []string // that one, and those of an ensemble's members that the store lacked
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

// train takes jobs as far as their pauses. It returns an error only if ctx is cancelled.
func (p *pool) train(ctx context.Context, jobs []*Job) error {
	p.mostJobs = max(p.mostJobs, len(jobs))
	for _, j := range jobs {
		if ctx.Err() == nil {
			p.Look(j)
		}
	}
	tick := time.NewTicker(reportEvery)
	defer tick.Stop()
	p.fill(ctx, jobs)
	for len(p.running) > 0 {
		p.report()
		select {
		case t := <-p.ended:
			p.finish(ctx, t, jobs)
		case <-tick.C:
		}
		p.fill(ctx, jobs)
	}
	if !allReached(jobs) {
		all := describe.Plural(len(p.known)+p.toCome, "run")
		return fmt.Errorf("interrupted after %d of %s; fit the study again to go on: %w",
			countEnded(p.known), all, ctx.Err())
	}
	return nil
}

// fill starts the first jobs that wait for no other, while there is room.
func (p *pool) fill(ctx context.Context, jobs []*Job) {
	for _, j := range jobs {
		if ctx.Err() != nil {
			return
		}
		if j.Reached() || p.isTraining(j) {
			continue
		}
		f, room := p.place(j)
		if !room {
			return
		}
		p.start(ctx, j, f)
	}
}

// isTraining reports whether a task has the job, or a stage that it needs next.
func (p *pool) isTraining(j *Job) bool {
	return slices.ContainsFunc(p.running, func(t *task) bool { return t.job == j || t.serves(j) })
}

// serves reports whether t trains a stage that an unfinished job needs next.
func (t *task) serves(j *Job) bool {
	return slices.ContainsFunc(lacking(j.Model), func(key string) bool { return slices.Contains(t.keys, key) })
}

// lacking returns the keys of an unfinished stage and of its unfinished members.
func lacking(m *hybridnet.Model) (keys []string) {
	if m.Key == "" || m.Stop != "" && m.Stop != hybridnet.Interrupted {
		return nil
	}
	for _, member := range m.Members {
		keys = append(keys, lacking(member)...)
	}
	return append(keys, m.Key)
}

// place returns the device and threads for a job, and whether they are free. Like
// jobs get like shares, even the last to start, so that their times can be compared.
func (p *pool) place(j *Job) (f hybridnet.Fitter, room bool) {
	f = p.single()
	gpus := p.gpusFor(j)
	workers := cmp.Or(p.Workers, len(gpus))
	if workers == 0 {
		workers = p.cores
		if !small(j.Run) {
			workers = max(1, p.cores/largeRunThreads)
		}
	}
	f.Threads = max(1, p.cores/min(workers, p.mostJobs))
	busy := 0                // threads
	load := map[string]int{} // tasks, by device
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
func (p *pool) gpusFor(j *Job) []string {
	choice, _ := device.Parse(p.Device) // a fit will say what is wrong
	if choice.CPU && small(j.Run) {
		return nil
	}
	if !p.probed {
		p.gpus = device.GPUs(p.Device)
		p.probed = true
	}
	return p.gpus
}

// small reports whether a run is on a small table, by what is known without reading the rows.
func small(r hybridnet.Run) bool {
	spec, _ := sources.SpecOf(r.Data) // a run with no sound source has failed already
	if spec.Rows > 0 {
		return spec.Rows <= smallRows
	}
	return spec.Name == datasets.Spambase.String() || spec.Name == datasets.Titanic.String()
}

// start trains the next stage of a job on a goroutine of its own.
func (p *pool) start(ctx context.Context, j *Job, f hybridnet.Fitter) {
	t := &task{job: j, key: j.Model.Key, run: j.Model.Run, from: len(j.Model.History), began: time.Now()}
	t.keys = lacking(j.Model)
	t.last = j.InLastStage() || j.unstored || t.key == ""
	if t.last {
		t.run = j.Run
		f.Pause = j.Pause
	}
	t.progress = hybridnet.Progress{Run: j.Model.Run, Status: "starting"}
	f.Progress = func(progress hybridnet.Progress) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.progress = progress
	}
	t.fitter = f
	j.trained = true
	p.running = append(p.running, t)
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
func (p *pool) finish(ctx context.Context, t *task, jobs []*Job) {
	p.running = slices.DeleteFunc(p.running, func(other *task) bool { return other == t })
	if t.model != nil {
		p.pace.add(t.run, float64(len(t.model.History)-t.from), time.Since(t.began))
	}
	cancelled := ctx.Err() != nil && errors.Is(t.err, ctx.Err())
	for _, j := range jobs {
		// The store's model is taken even for the task's own job, since it holds no weights in memory.
		if j == t.job || !cancelled && !j.Reached() && t.serves(j) {
			p.Look(j)
		}
	}
	j := t.job
	switch {
	case cancelled:
	case j.Reached():
		if t.model != nil && j.Model != nil && j.Model.Key == t.model.Key {
			j.Model.Notes = t.model.Notes
		}
	case t.last || t.err != nil:
		j.Model, j.Err = cmp.Or(t.model, j.Model), t.err
		if !j.Reached() { // Fit refused to train it, and would again
			j.Err = errors.New(t.err.Error())
		}
	default:
		j.unstored = j.Model.Key == t.key
	}
}

func (p *pool) report() {
	if p.Progress == nil {
		return
	}
	progress := Progress{Done: countEnded(p.known), Total: len(p.known) + p.toCome, Left: p.left()}
	for _, t := range p.running {
		stage := t.latest()
		stage.Stage, stage.Stages = len(stage.Run.Stages()), len(t.job.Run.Stages())
		stage.Run.Name = cmp.Or(t.job.Label, stage.Run.Name)
		progress.Running = append(progress.Running, Running{Job: t.job, Stage: stage})
	}
	p.Progress(progress)
}
