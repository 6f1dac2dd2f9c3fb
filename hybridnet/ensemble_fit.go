package hybridnet

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/hybridnet-go/lab/internal/compute/device"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model"
)

// fitEnsemble returns the model of a resolved ensemble. Unless the store has it, that takes its members first.
func (f Fitter) fitEnsemble(ctx context.Context, fitter *model.Fitter, r Run) (*Model, error) {
	t := &team{
		Fitter: f, fitter: fitter, run: r,
		models: make([]*Model, len(r.Members)), errs: make([]error, len(r.Members)), busy: make([]bool, len(r.Members)),
	}
	outcome, err := fitter.Fit(ctx, model.Request{
		Run: r.lower(), Progress: f.reporter(r, 1), FitMembers: func() ([]*model.Model, error) { return t.fit(ctx) },
	})
	var m *Model
	switch {
	case outcome.Model != nil:
		m = newModel(outcome.Model, nil)
		for i, member := range m.Members {
			member.FromStore = t.models[i] == nil || t.models[i].FromStore
		}
	case slices.ContainsFunc(t.models, func(member *Model) bool { return member != nil }):
		m = t.unfinished(outcome.Key, err)
	default:
		return nil, err
	}
	m.FromStore = outcome.FromStore
	m.Notes = append(m.Notes, fitter.Notes...)
	return m, err
}

// A team is the members of an ensemble, being fitted.
type team struct {
	Fitter
	fitter *model.Fitter // the ensemble's
	run    Run

	mu     sync.Mutex
	models []*Model
	errs   []error
	busy   []bool
}

// fit returns the members' models. A member that fails stops the others, but one whose last stage diverges does not.
func (t *team) fit(ctx context.Context) (cores []*model.Model, err error) {
	working, stop := context.WithCancel(ctx)
	defer stop()
	families := t.families()
	workers, threads := t.share(len(families))
	queue := make(chan []int, len(families))
	for _, family := range families {
		queue <- family
	}
	close(queue)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for family := range queue {
				t.fitFamily(working, stop, family, threads)
			}
		})
	}
	group.Wait()

	var interrupted error
	for i, err := range t.errs {
		switch {
		case err == nil:
			cores = append(cores, t.models[i].core)
		case errors.Is(err, working.Err()) || errors.Is(err, ErrUnfinished):
			interrupted = cmp.Or(interrupted, inMember(i, t.run.Members[i], err))
		default:
			return nil, inMember(i, t.run.Members[i], err)
		}
	}
	return cores, interrupted
}

// families groups the members' indices by their first stages. Those that share one take turns, so that it is trained once.
func (t *team) families() (families [][]int) {
	var firsts []string
	for i, member := range t.run.Members {
		id, _ := member.lower().Stages()[0].Plan(model.NewRefs(nil)) // the ensemble's key has taken the same
		at := slices.Index(firsts, id.Hash())
		if at < 0 {
			at, firsts, families = len(firsts), append(firsts, id.Hash()), append(families, nil)
		}
		families[at] = append(families[at], i)
	}
	return families
}

// share returns how many members train at once, and the threads of each. Only those of a small
// table train side by side, and on the CPU: others gain from threads, and would take too much memory.
func (t *team) share(families int) (workers, threads int) {
	const smallRows = 20_000
	spec, _ := sources.SpecOf(t.run.Data) // it has been resolved
	devices, _ := device.Parse(t.Device)  // a member's fit will say what is wrong
	threads = cmp.Or(t.Threads, runtime.GOMAXPROCS(0))
	if t.fitter.Looking || spec.Images || spec.Rows > smallRows || !devices.CPU {
		return 1, threads
	}
	workers = min(families, threads)
	return workers, threads / workers
}

// fitFamily fits some members in turn, and calls stop if one fails.
func (t *team) fitFamily(ctx context.Context, stop func(), family []int, threads int) {
	own := t.Fitter
	own.Threads, own.Pause = threads, 0
	fitter, _ := own.open(t.fitter.Looking) // it has been opened for the ensemble
	for _, i := range family {
		member := t.run.Members[i]
		if t.Progress != nil {
			own.Progress = func(p Progress) { t.report(i, p) }
		}
		m, err := own.fitStage(ctx, fitter, member, len(member.Stages()))
		if m != nil && m.core != nil && m.Stop == Diverged && len(m.Run.Stages()) == len(member.Stages()) {
			err = nil // it gets no weight
		}
		if err != nil && !t.fitter.Looking {
			stop()
		}
		t.mu.Lock()
		t.models[i], t.errs[i], t.busy[i] = m, err, false
		for _, note := range fitter.Notes {
			t.fitter.Note(note)
		}
		t.mu.Unlock()
	}
}

// report passes on a member's progress, if no earlier one is under way.
func (t *team) report(i int, p Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busy[i] = true
	if slices.Index(t.busy, true) == i {
		p.Member, p.Members = i+1, len(t.busy)
		t.Progress(p)
	}
}

// unfinished returns the model of an ensemble that could not be blended, for the given reason.
func (t *team) unfinished(key string, reason error) *Model {
	m := untrained(t.run, key, nil)
	for i, member := range t.models {
		m.Members = append(m.Members, cmp.Or(member, untrained(t.run.Members[i], "", nil)))
		if m.Members[i].Stop != "" {
			m.Stop = Interrupted
		}
	}
	if errors.Is(reason, ErrDiverged) {
		m.Stop = Diverged
	}
	return m
}
