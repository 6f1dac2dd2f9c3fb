package nb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Fit returns r's model from the store, or trains it while showing live curves
// and the time left. It leaves the final curves and the model's summary. A run that
// is solved in one pass has no curves, and leaves a figure of its fit.
//
// A call that is only part of a larger expression, or of a global's
// declaration, leaves one line instead:
//
//	nb.Show(viz.Confusion(nb.Fit(deep)))
//
// If the run diverges, Fit shows its curves and fails the cell with advice.
func Fit(r hybridnet.Run) *hybridnet.Model { return fitOne(r, usedInPassing("Fit")) }

func fitOne(r hybridnet.Run, brief bool) *hybridnet.Model {
	s := newScreen()
	b := fitInTurn(s, []hybridnet.Run{r})
	b.alone = true
	b.show(s, brief && b.err == nil && b.diverged[0] == nil)
	if b.err == nil {
		b.err = b.diverged[0]
	}
	b.end(s)
	return b.models[0]
}

// FitAll fits the runs one after another under one live figure, and leaves their
// curves and a table of results; within a larger expression it leaves one line.
// It returns a model for each run, in order.
//
// All the runs are checked before any is trained. One that diverges does not
// stop the others or fail the cell: the advice is shown, and its model's Stop
// is [hybridnet.Diverged].
func FitAll(runs ...hybridnet.Run) []*hybridnet.Model {
	s := newScreen()
	b := fitInTurn(s, runs)
	b.show(s, b.err == nil && usedInPassing("FitAll"))
	b.end(s)
	return b.models
}

// A batch is the runs of one call, and what became of them.
type batch struct {
	labels   []string
	models   []*hybridnet.Model // as far as it got
	diverged []error            // by run
	err      error              // what stopped it
	watch    *interrupts

	alone bool // it is the one run of Fit
}

// fitInTurn checks the runs, and then fits one after another until one fails.
func fitInTurn(s screen, runs []hybridnet.Run) *batch {
	b := &batch{diverged: make([]error, len(runs)), watch: watchInterrupts()}
	for i, r := range runs {
		if _, err := r.Resolve(); err != nil {
			b.err = err
			if len(runs) > 1 {
				b.err = fmt.Errorf("run %d of %d: %w", i+1, len(runs), err)
			}
			return b
		}
	}
	b.labels = describe.Labels(runs)
	b.err = refuseLacking(runs, b.labels)
	if b.err != nil {
		return b
	}
	now := frame{labels: b.labels}
	display := startLive(s.progress)
	defer display.stop()
	for i, r := range runs {
		finished := slices.Clip(b.models)
		m, err := hybridnet.Fitter{
			Store: store.Default(),
			Progress: func(p hybridnet.Progress) {
				now = now.advance(finished, p)
				display.show(now)
			},
		}.Fit(b.watch.ctx, r)
		if m != nil {
			// An earlier stage that failed stands in for the run.
			stage := len(m.Run.Stages())
			if stage < len(r.Stages()) && len(runs) > 1 {
				m.Run.Name = fmt.Sprintf("%s, in stage %d", b.labels[i], stage)
			}
			b.models = append(b.models, m)
		}
		if err != nil && len(runs) > 1 {
			err = fmt.Errorf("%s: %w", b.labels[i], err)
		}
		if m != nil && errors.Is(err, hybridnet.ErrDiverged) {
			b.diverged[i] = err
		} else if err != nil {
			b.err = err
			break
		}
	}
	return b
}

// show replaces the live figure with what is to stay: for one run its summary, else the results.
func (b *batch) show(s screen, brief bool) {
	if len(b.models) == 0 {
		s.withdraw()
		return
	}
	if brief {
		s.table(&viz.Table{Notes: append([]string{b.oneLine()}, b.notes()...)})
		return
	}
	if showsPictures(s) {
		f := outcomeFigure(b.models, choosing.Load())
		if f != nil {
			b.err = errors.Join(b.err, s.figure(f))
		}
	}
	if b.alone {
		s.table(summaryOf(b.models[0], choosing.Load()))
		return
	}
	results := resultsOf(b.models, choosing.Load())
	results.Notes = slices.Concat(results.Notes, []string{b.origins()}, b.notes())
	s.table(results)
}

func (b *batch) oneLine() string {
	if len(b.models) > 1 {
		return b.origins()
	}
	m := b.models[0]
	return describe.Title(m.Run) + ": " + describe.Outcome(m) + "; " + describe.Origin(m) + "."
}

// origins says how many of the models were trained now, and on what.
func (b *batch) origins() string {
	var stored int
	var devices []string
	for _, m := range b.models {
		if m.FromStore {
			stored++
		}
		if !slices.Contains(devices, m.Device) {
			devices = append(devices, m.Device)
		}
	}
	return fmt.Sprintf("%s on %s: %d trained now, %d from the store.",
		describe.Plural(len(b.models), "run"), strings.Join(devices, " and "), len(b.models)-stored, stored)
}

// notes are the models' own and the advice for those that diverged.
func (b *batch) notes() (notes []string) {
	var all remarks
	for i, m := range b.models {
		for _, note := range m.Notes {
			all.add(b.labels[i], note)
		}
	}
	notes = all.lines(len(b.labels), len(all))
	for _, err := range b.diverged {
		if err != nil {
			notes = append(notes, err.Error())
		}
	}
	return notes
}

// end returns only if the cell may go on.
func (b *batch) end(s screen) {
	s.flush()
	// An interrupt that came too late to stop a fit must still stop the cell.
	interrupted := b.watch.stop()
	switch {
	case errors.Is(b.err, context.Canceled):
		fail(s, statusInterrupted, interruption(b.err))
	case b.err != nil:
		fail(s, statusFailed, b.err)
	case interrupted:
		fail(s, statusInterrupted, "Interrupted, after training had finished.")
	}
}
