package nb

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/model/inventory"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
	"github.com/hybridnet-go/lab/internal/search/cluster"
)

// Look shows how far runs have got, and trains nothing: it is for those that a
// [Plan] has handed to other processes. Each thing is a hybridnet.Run, a slice of
// them, a study, or the path of a plan. A run under way is seen as of its last checkpoint.
// Like [Study], it shows no test scores.
func Look(things ...any) {
	s := newScreen()
	var loose cluster.Order
	for _, thing := range things {
		if path, ok := thing.(string); ok {
			p, err := cluster.Read(path)
			if err == nil {
				err = showJobs(s, p.Look(), "")
			}
			failOn(s, err)
		} else if !addWork(&loose, thing) {
			failOn(s, fmt.Errorf("a %T cannot be looked at; give a hybridnet.Run, a slice of them, "+
				"a study or a plan's path", thing))
		}
	}
	if len(loose.Runs) > 0 {
		jobs, err := cluster.Jobs(loose.Runs)
		failOn(s, err)
		search.Fitter{}.Look(jobs...)
		failOn(s, showJobs(s, jobs, ""))
	}
	for _, each := range loose.Studies {
		failOn(s, lookAtStudy(s, each))
	}
	s.flush()
}

func failOn(s screen, err error) {
	if err != nil {
		fail(s, statusFailed, fmt.Errorf("nb.Look: %w", err))
	}
}

// lookAtStudy shows the round that a study is in, if it is not finished, and its results so far.
func lookAtStudy(s screen, of study.Study) error {
	r, err := study.Fitter{}.Look(of)
	if errors.Is(err, hybridnet.ErrUnfinished) {
		round, failed := cluster.Due(store.Default(), of, func(string) error { return nil })
		if failed != nil {
			return failed
		}
		scope := ""
		if round.More {
			scope = " in this round, and more rounds follow"
		}
		err = showJobs(s, round.Jobs, scope)
	}
	if err != nil || !slices.ContainsFunc(r.Rows, func(row study.Row) bool { return row.State == study.Done }) {
		return err
	}
	return showStudy(s, r)
}

// nearestStored returns a function that explains why the store has nothing of a stage that Look returned.
func nearestStored() func(*hybridnet.Model) string {
	list := sync.OnceValues(func() ([]*inventory.Entry, error) { return inventory.List(store.Store(store.Default())) })
	return func(m *hybridnet.Model) string {
		if m == nil || m.Stop != "" {
			return ""
		}
		entries, _ := list() // this is only a hint
		if text := inventory.Nearest(entries, m.Run); text != "" {
			return "; " + text
		}
		return ""
	}
}

// showJobs draws the curves of the runs under way, and lists them all.
func showJobs(s screen, jobs []*search.Job, scope string) error {
	const mostCurves, mostRows = 8, 40
	shown := len(cluster.Header) - 1 // not the test score, since the runs may be for choosing from
	t := &viz.Table{Header: cluster.Header[:shown], Limit: mostRows}
	var underWay []*hybridnet.Model
	drawn := map[string]bool{}
	ended := 0
	for _, j := range jobs {
		t.Rows = append(t.Rows, cluster.Row(j)[:shown])
		m := j.Model
		if j.Reached() {
			ended++
		} else if len(m.History) > 0 && !drawn[m.Key] && len(underWay) < mostCurves {
			m.Run.Name = j.Label
			m.Stop = "" // a checkpoint does not mean an interrupt
			drawn[m.Key] = true
			underWay = append(underWay, m)
		}
	}
	t.Notes = cluster.Failures(jobs)
	t.Title = fmt.Sprintf("%d of %s done%s", ended, describe.Plural(len(jobs), "run"), scope)
	if showsPictures(s) && underWay != nil {
		if err := s.figure(viz.Curves(underWay...)); err != nil {
			return err
		}
	}
	s.table(t)
	return nil
}
