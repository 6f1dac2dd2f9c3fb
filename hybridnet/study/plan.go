package study

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/search/work"
)

func init() { work.Round, work.Look, work.Fit = planRound, lookAtWork, fitWork }

func jobOf(w work.Job) *job { return &job{run: w.Run, pause: w.Pause, err: w.Refusal} }

// update returns w with what there is of j.
func (j *job) update(w work.Job) work.Job {
	w.Model, w.Err, w.Reached, w.Running = j.model, j.err, j.reached(), nil
	return w
}

// planRound returns the finished jobs of the round too, so that its plan stays the same while it is trained.
func planRound(store string, s any, failed func(key string) error) (round []work.Job, more bool, err error) {
	f := Fitter{Store: store}
	c, err := f.begin(s.(Study))
	if err != nil {
		return nil, false, err
	}
	var due []*job
	err = c.play(func(jobs []*job) error {
		due = jobs
		for _, j := range jobs {
			j.look(f.single())
		}
		// The store does not keep failures, and one would hold up all later rounds. But
		// if nothing has trained at all, the fault is the machine's and not a trial's.
		more = c.pruner != nil || len(c.asked) < c.trials
		passOver := more && slices.ContainsFunc(jobsOf(c.asked),
			func(j *job) bool { return j.model != nil && len(j.model.History) > 0 })
		for _, j := range jobs {
			if passOver && !j.reached() {
				j.err = cmp.Or(failed(j.model.Key), j.err)
			}
		}
		if slices.ContainsFunc(jobs, func(j *job) bool { return !j.reached() }) {
			return errLacking
		}
		return nil
	})
	if err != nil && !errors.Is(err, errLacking) {
		return nil, false, err
	}
	for _, j := range due {
		round = append(round, j.update(work.Job{Run: j.run, Pause: j.pause, Label: j.label}))
	}
	return round, more && err != nil, nil
}

func lookAtWork(store string, all []work.Job) {
	for i, w := range all {
		j := jobOf(w)
		j.look(Fitter{Store: store}.single())
		all[i] = j.update(w)
	}
}

func fitWork(ctx context.Context, fitter any, all []work.Job, watch func(left time.Duration)) error {
	p := newPool(fitter.(Fitter))
	for _, w := range all {
		p.known = append(p.known, jobOf(w))
	}
	p.Progress = func(progress Progress) {
		for i, j := range p.known {
			all[i] = j.update(all[i])
		}
		for i, t := range p.running {
			all[slices.Index(p.known, t.job)].Running = &progress.Running[i]
		}
		watch(progress.Left)
	}
	defer p.report()
	return p.train(ctx, p.known)
}
