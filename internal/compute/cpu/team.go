package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
)

// linger is how long a helper waits for more work before it ends. The
// operations of a step follow each other far faster than a sleeping thread
// wakes, and an idle device should hold no goroutines.
const linger = 500 * time.Microsecond

// job is work in independent tasks. Worker 0 is the caller.
type job interface{ task(worker, index int) }

// team shares a job's tasks among the caller and some helpers. Each worker is dealt
// a run of them, the first worker the first, so that from one operation to the next it meets
// the same part of a matrix, which its cache holds. One that has finished takes tasks from the
// ends of the others' runs, so a helper that starts late or loses its core delays only the task that it holds.
type team struct {
	workers []worker
	job     job // read only by one that holds a task

	_          [2 * 4 * line]byte
	unfinished atomic.Int64
}

type worker struct {
	run     atomic.Uint64 // the first unclaimed task in the high half, and the end in the low
	running atomic.Bool
	start   func() // made once, so that starting a helper allocates nothing

	_ [2*4*line - 24]byte // a waiting helper watches a cache line of its own
}

func newTeam(workers int) *team {
	t := &team{workers: make([]worker, workers)}
	for i := range t.workers {
		t.workers[i].start = func() { t.help(i) }
	}
	return t
}

func (t *team) size() int { return len(t.workers) }

// run returns when all the tasks are done. It leaves alone the helpers that it has no task for.
func (t *team) run(j job, tasks int) {
	busy := min(tasks, t.size())
	if busy <= 1 {
		for i := range tasks {
			j.task(0, i)
		}
		return
	}
	t.job = j
	t.unfinished.Store(int64(tasks))
	for i := range busy {
		w := &t.workers[i]
		w.run.Store(uint64(ceilDiv(i*tasks, busy))<<32 | uint64(ceilDiv((i+1)*tasks, busy)))
		if i > 0 && !w.running.Load() && !w.running.Swap(true) {
			go w.start()
		}
	}
	t.work(0)
	for spins := 1; t.unfinished.Load() > 0; spins++ {
		if spins%4096 == 0 {
			runtime.Gosched()
		}
	}
}

// claim takes the first or the last task of w's run.
func (w *worker) claim(own bool) (task int, ok bool) {
	for {
		run := w.run.Load()
		switch first, end := int(run>>32), int(uint32(run)); {
		case first == end:
			return 0, false
		case own && w.run.CompareAndSwap(run, run+1<<32):
			return first, true
		case !own && w.run.CompareAndSwap(run, run-1):
			return end - 1, true
		}
	}
}

// work does the worker's own tasks, and then any that are unclaimed.
func (t *team) work(worker int) {
	for i := range t.workers {
		w, done := &t.workers[(worker+i)%t.size()], int64(0)
		for task, ok := w.claim(i == 0); ok; task, ok = w.claim(i == 0) {
			t.job.task(worker, task)
			done++
		}
		if done > 0 && t.unfinished.Add(-done) == 0 {
			return
		}
	}
}

func (t *team) help(worker int) {
	w := &t.workers[worker]
	for last := time.Now(); time.Since(last) < linger; runtime.Gosched() {
		for range 1 << 14 {
			if run := w.run.Load(); uint32(run>>32) != uint32(run) {
				t.work(worker)
				last = time.Now()
			}
		}
	}
	w.running.Store(false)
}
