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

// team shares a job's tasks among the caller and some helpers. Tasks are
// claimed one at a time, so a helper that starts late or loses its core delays
// nothing but the task that it holds.
type team struct {
	helpers []helper

	job        job // these two are read only by one that holds a task
	tasks      int
	unclaimed  atomic.Int64
	unfinished atomic.Int64
}

type helper struct {
	running atomic.Bool
	start   func() // made once, so that starting the helper allocates nothing
}

func newTeam(workers int) *team {
	t := &team{helpers: make([]helper, workers-1)}
	for i := range t.helpers {
		t.helpers[i].start = func() { t.help(i + 1) }
	}
	return t
}

func (t *team) size() int { return len(t.helpers) + 1 }

// run returns when all the tasks are done.
func (t *team) run(j job, tasks int) {
	if tasks <= 1 || len(t.helpers) == 0 {
		for i := range tasks {
			j.task(0, i)
		}
		return
	}
	t.job, t.tasks = j, tasks
	t.unfinished.Store(int64(tasks))
	t.unclaimed.Store(int64(tasks))
	for i := range min(len(t.helpers), tasks-1) {
		if h := &t.helpers[i]; !h.running.Load() && !h.running.Swap(true) {
			go h.start()
		}
	}
	t.work(0)
	for spins := 1; t.unfinished.Load() > 0; spins++ {
		if spins%4096 == 0 {
			runtime.Gosched()
		}
	}
}

// work does tasks until none is unclaimed, and reports whether it did any.
func (t *team) work(worker int) (worked bool) {
	for {
		left := t.unclaimed.Load()
		if left == 0 {
			return worked
		}
		if t.unclaimed.CompareAndSwap(left, left-1) {
			t.job.task(worker, t.tasks-int(left))
			t.unfinished.Add(-1)
			worked = true
		}
	}
}

func (t *team) help(worker int) {
	for last := time.Now(); time.Since(last) < linger; runtime.Gosched() {
		worked := false
		for range 4096 {
			worked = t.work(worker) || worked
		}
		if worked {
			last = time.Now()
		}
	}
	t.helpers[worker-1].running.Store(false)
}
