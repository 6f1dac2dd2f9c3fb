package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/train"
)

// A Fitter gets the models of a run's stages, one after another, from its store or by training them.
type Fitter struct {
	Store    store.Store // empty for none
	Device   string
	Threads  int
	Interval time.Duration // between checkpoints
	Looking  bool          // it trains nothing and changes no file
	Decoder  Decoder

	// Notes are what the user should know about this call so far, and that is no part of a model.
	Notes []string

	set     *data.Set         // held so that the next stage finds it decoded
	trained map[string]*Model // by key, so that members that share a stage train it once, even with no store
}

// A Request is one stage to be fitted.
type Request struct {
	Run      *Run
	Parent   *Model // of the stage before, if there is one
	Pause    int    // if not 0, the stage stops once it has so many epochs
	Progress func(train.Progress)

	// FitMembers returns the models of an ensemble's members, those that diverged too. It is called if they are needed.
	FitMembers func() ([]*Model, error)
}

// An Outcome is what there is of a stage.
type Outcome struct {
	Model     *Model // nil if training has not begun; without weights if it is unfinished and from the store
	Key       string
	FromStore bool
}

// request is a Request on its way to a model. It observes the stage's training.
type request struct {
	Request
	fitter *Fitter
	id     Identity
	key    string // empty if the run cannot be stored
	refs   *Refs

	// These are known once the data is read.
	data    train.Data
	scales  train.Scales
	head    train.Head
	earlier []data.Fingerprints // of the stages before
	leaks   []string            // notes on the rows that they had
}

// Fit returns a stage's model from the store, or trains and stores it.
func (f *Fitter) Fit(ctx context.Context, wanted Request) (_ Outcome, err error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	q := &request{Request: wanted, fitter: f, refs: NewRefs(nil)}
	if q.Parent != nil {
		q.refs = q.Parent.record.refs.clone()
	}
	if q.Run.Epochs > 0 && q.Pause >= q.Run.Epochs {
		q.Pause = 0
	}
	if q.id, err = q.Run.Identify(q.Parent, q.refs); err != nil {
		return Outcome{}, err
	}
	if q.refs.Unstorable() == nil {
		q.key = q.id.Hash()
	} else {
		q.noteUnstorable()
	}

	o, err := q.fulfil(ctx)
	o.Key = q.key
	if o.Model != nil {
		o.Model.setRun(q.Run)
		o.Model.each(func(m *Model) { m.device = f.Device })
	}
	return o, err
}

func (q *request) fulfil(ctx context.Context) (Outcome, error) {
	if m := q.fitter.trained[q.key]; m != nil {
		return Outcome{Model: m}, nil
	}
	if m := q.stored(); m != nil {
		return Outcome{Model: m, FromStore: true}, nil
	}
	if len(q.Run.Members) > 0 {
		return q.fulfilEnsemble(ctx)
	}
	if q.fitter.Looking {
		return q.soFar()
	}
	if q.Pause > 0 {
		o, _ := q.soFar()
		if m := o.Model; m != nil && len(m.History) >= q.Pause && len(m.History) < m.epochs() {
			return o, train.Paused(len(m.History), m.epochs())
		}
	}
	if store.ForbidsTraining() {
		o, err := q.soFar()
		return o, fmt.Errorf("%w, and %s forbids training it", err, store.OnlySetting)
	}

	if q.id.Edit > 0 {
		q.Note("The code of a registered kernel or layer has changed since this run was stored, " +
			"so it was trained again. Give edited code a new label: the probes do not notice every change.")
	}
	if q.storing() {
		q.fitter.Store.Tidy()
	}
	m, err := q.train(ctx)
	switch {
	case !q.storing():
	case err == nil:
		m = q.publish(m)
	case errors.Is(err, train.ErrUnfinished):
		q.savePause(m)
	}
	if err == nil && q.key != "" {
		if q.fitter.trained == nil {
			q.fitter.trained = map[string]*Model{}
		}
		q.fitter.trained[q.key] = m
	}
	return Outcome{Model: m}, err
}

// storing reports whether the stage has a place in a store.
func (q *request) storing() bool { return q.fitter.Store != "" && q.key != "" }

// Note adds to the Notes, unless they have that already.
func (f *Fitter) Note(text string) {
	if !slices.Contains(f.Notes, text) {
		f.Notes = append(f.Notes, text)
	}
}

// Note implements train.Observer.
func (q *request) Note(text string) { q.fitter.Note(text) }

func (q *request) notef(format string, args ...any) { q.Note(fmt.Sprintf(format, args...)) }

func (q *request) noteUnstorable() {
	if q.fitter.Store != "" {
		q.notef("This run is trained every time, and an interruption loses it: %v.", q.refs.Unstorable())
	}
}

// publish stores a finished model, and returns the one that the store then has.
func (q *request) publish(m *Model) *Model {
	s := q.fitter.Store
	folder := filepath.Join(string(s), store.Models)
	err := s.Publish(q.key, func(w io.Writer) error { return m.Write(w, folder, q.Run.Name) })
	switch {
	case errors.Is(err, fs.ErrExist):
		return cmp.Or(q.stored(), m) // another process was quicker, and all must agree on one model
	case err != nil:
		q.notef("The model could not be written to the store %s (%v), so it will be trained again. "+
			"Model.Save can put it elsewhere.", s, err)
	default:
		_ = os.Remove(s.Paused(q.key)) // there may be none, and one left over is never read
	}
	return m
}

// stored returns the store's model for the stage, or nil. It moves the stage's key
// past the models that other versions of a user's code have trained.
func (q *request) stored() *Model {
	if !q.storing() {
		return nil
	}
	path := q.fitter.Store.Model(q.key)
	m, err := readLazily(path, q.fitter.Decoder)
	if errors.Is(err, errEdited) {
		q.id.Edit++
		q.key = q.id.Hash()
		return q.stored()
	}
	if err == nil && (m.Key() != q.key || m.Stop == train.Interrupted || !m.Run.isShapedLike(q.Run)) {
		err = fmt.Errorf("%s: %w: it is not this run's finished model", path, safetensors.ErrDamaged)
	}
	if err != nil {
		q.reject(path, err)
		return nil
	}
	q.adopt(m)
	return m
}

// adopt gives a stored model the files that the run names. It may have been
// trained on copies of them, or before they moved.
func (q *request) adopt(m *Model) {
	m.record.last().Data.File = q.id.Data.File
	for i, member := range m.Members {
		member.adoptFiles(q.Run.Members[i])
	}
	if q.Parent == nil {
		return
	}
	stages, below := m.record.Stages, q.Parent.record.Stages
	for i := range min(len(stages)-1, len(below)) {
		stages[i].Data.File = below[i].Data.File
	}
}

// adoptFiles is adopt for a member.
func (m *Model) adoptFiles(r *Run) {
	for i, stage := range r.Stages() {
		spec, _ := sources.SpecOf(stage.Data) // it has been resolved
		m.record.Stages[i].Data.File = spec.File
	}
	for i, member := range m.Members {
		member.adoptFiles(r.Members[i])
	}
}

// reject deals with a file of the store's that could not be used.
func (q *request) reject(path string, reason error) {
	if _, err := os.Lstat(path); err != nil || errors.Is(reason, fs.ErrNotExist) {
		return // there is none
	}
	if q.fitter.Looking {
		q.notef("A file in the store cannot be used (%v).", reason)
		return
	}
	if errors.Is(reason, safetensors.ErrDamaged) || errors.Is(reason, safetensors.ErrForeign) {
		if aside, err := q.fitter.Store.SetAside(path); err == nil {
			q.notef("A file in the store could not be used (%v). It is now %s, and the run was trained again.",
				reason, aside)
			return
		}
	}
	q.notef("A file in the store could not be used (%v), so the run was trained again.", reason)
}
