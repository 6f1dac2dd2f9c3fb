package bundle

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/runs"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// unpacker decodes each part once, however many stages use it.
type unpacker struct {
	*Bundle
	decoder  model.Decoder
	refs     *model.Refs
	runs     map[string]*model.Run      // by a stage's ID
	models   map[string]*model.Model    // by the name of a part
	matrices map[string]datasets.Source // by digest
	files    map[string]fileNow         // by the JSON of a planned spec
}

// fileNow is what reading a stage's file gave.
type fileNow struct {
	spec data.Spec
	err  error
}

// Runs returns a run for each stage, having checked that it has the stage's ID.
// Those of an earlier results version get new keys instead, from their data as it is read today.
func (b *Bundle) Runs() (all []hybridnet.Run, err error) {
	if b.Results > model.ResultsVersion {
		return nil, fmt.Errorf("its runs are of results version %d, and this program computes version %d",
			b.Results, model.ResultsVersion)
	}
	b.Earlier = len(b.Stages) > 0 && b.Results < model.ResultsVersion
	u := &unpacker{
		Bundle: b, decoder: runs.Decoder(), runs: map[string]*model.Run{}, models: map[string]*model.Model{},
		matrices: map[string]datasets.Source{}, files: map[string]fileNow{},
	}
	u.refs = model.NewRefs(func(name string) (t safetensors.Tensor, err error) { return t, u.decode(name, &t) })
	failures := map[string]error{} // by a stage's ID
	for i := range b.Stages {
		s := &b.Stages[i]
		s.Err = nil
		for _, id := range s.Needs() {
			s.Err = cmp.Or(s.Err, failures[id])
		}
		r, err := u.run(s)
		if err != nil {
			return nil, fmt.Errorf("run %s: %w", s.ID, err)
		}
		u.runs[s.ID], failures[s.ID] = r, s.Err
		all = append(all, runs.Public(r))
	}
	return all, nil
}

func (u *unpacker) decode(part string, p any) error {
	if err := gob.NewDecoder(bytes.NewReader(u.Parts[part])).Decode(p); err != nil {
		return fmt.Errorf("%s is missing or %w (%w)", part, safetensors.ErrDamaged, err)
	}
	return nil
}

func (u *unpacker) run(s *Stage) (_ *model.Run, err error) {
	if err := u.readModel(s.Model); err != nil {
		return nil, err
	}
	id := model.Identity{Settings: s.Settings, Retrain: s.Retrain, Keep: s.Keep}
	if id.Data, err = u.data(s); err != nil {
		return nil, err
	}
	if u.Earlier {
		return u.migrate(s, id)
	}
	r, err := u.runOf(s, id)
	if err != nil {
		return nil, err
	}
	id, err = r.Plan(u.refs)
	if err == nil && id.Hash() != s.ID {
		err = errors.New("this program gives it another key, so the notebook would not find its model")
	}
	return r, err
}

func (u *unpacker) runOf(s *Stage, id model.Identity) (*model.Run, error) {
	var members []*model.Run
	for _, member := range s.Members {
		if u.runs[member] == nil {
			return nil, fmt.Errorf("its member %s is missing or %w", member, safetensors.ErrDamaged)
		}
		members = append(members, u.runs[member])
	}
	return u.decoder.Run(s.Name, id, u.runs[s.Parent], u.models[s.Model], members, u.refs)
}

// readModel reads the model in a part, if one is named and it has not been read.
func (u *unpacker) readModel(part string) (err error) {
	if part == "" || u.models[part] != nil {
		return nil
	}
	if u.models[part], err = model.Read(u.Parts[part], u.Folder, u.decoder); err != nil {
		return fmt.Errorf("%s: %w", part, err)
	}
	return nil
}

// migrate returns the run of an earlier bundle's stage. If its settings do not suit
// its data as that is read today, the stage fails and the others go on.
func (u *unpacker) migrate(s *Stage, id model.Identity) (_ *model.Run, err error) {
	if id.Settings, err = withoutDefaultWatch(id.Settings); err != nil {
		return nil, err
	}
	r, unsuited := u.runOf(s, id)
	if unsuited == nil {
		return r, nil
	}
	s.Err = cmp.Or(s.Err, unsuited)
	id.Data = s.Data
	return u.runOf(s, id)
}

// withoutDefaultWatch leaves the score to watch open again where the first release filled it in.
// The default follows from the task, and a target that was read as classes may now be a quantity.
func withoutDefaultWatch(settings json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(settings, &fields); err != nil {
		return nil, err
	}
	var watch score.Metric
	if json.Unmarshal(fields["Watch"], &watch) == nil && (watch == score.Accuracy || watch == score.RMSE) {
		delete(fields, "Watch")
	}
	return json.Marshal(fields)
}

// data returns the spec to train a stage on: its own, or in an earlier
// bundle the one that the same source has today. It sets s.Err.
func (u *unpacker) data(s *Stage) (data.Spec, error) {
	if s.Data.File != nil {
		now, err := u.file(s)
		if errors.Is(err, fs.ErrNotExist) && !u.Earlier {
			err = nil // results may be looked at where their data is not
		}
		s.Err = cmp.Or(s.Err, err)
		if u.Earlier && s.Err == nil {
			return now, nil
		}
		return s.Data, nil
	}
	rows, err := u.rows(s.Data)
	if err != nil {
		return s.Data, err
	}
	now, err := u.Respec(*s, rows)
	if u.Earlier || err != nil {
		return now, err
	}
	planned := s.Data
	planned.Held = now.Held
	return planned, nil
}

func (u *unpacker) file(s *Stage) (data.Spec, error) {
	planned, _ := json.Marshal(s.Data) // it came from JSON
	now, known := u.files[string(planned)]
	if !known {
		now.spec, now.err = u.ReadFile(*s)
		u.files[string(planned)] = now
	}
	return now.spec, now.err
}

// rows returns a built-in set or a Matrix, without its split.
func (u *unpacker) rows(spec data.Spec) (datasets.Source, error) {
	if !inMemory(spec) {
		return unsplit(spec)
	}
	if rows := u.matrices[spec.Digest]; rows != nil {
		return rows, nil
	}
	m, err := u.matrix(spec)
	if err != nil {
		return nil, err
	}
	// It is copied and hashed once. Thirds can be split off the fewest rows that any split can.
	held, err := sources.SpecOf(datasets.Split{Source: m, Test: 1. / 3, Validation: 0.5})
	if err != nil {
		return nil, err
	}
	u.matrices[spec.Digest], err = unsplit(held)
	return u.matrices[spec.Digest], err
}

// unsplit returns the source of a spec without the Split around it.
func unsplit(spec data.Spec) (datasets.Source, error) {
	source, err := sources.FromSpec(spec)
	if err != nil {
		return nil, err
	}
	if split, ok := source.(datasets.Split); ok {
		return split.Source, nil
	}
	return source, nil
}

// matrix makes a spec's Matrix again.
func (u *unpacker) matrix(spec data.Spec) (datasets.Source, error) {
	var set data.Set
	if err := u.decode(rowsPrefix+spec.Digest, &set); err != nil {
		return nil, err
	}
	n := len(set.Labels)
	if !set.Complete() {
		return nil, fmt.Errorf("the rows of %s are %w", spec.Name, safetensors.ErrDamaged)
	}
	x := mat.NewDense(n, set.Inputs(), nil)
	for i := range n {
		set.Row(x.RawRowView(i), i)
	}
	m := datasets.Matrix{
		Name: spec.Name, X: x, Image: datasets.Shape(set.Image), Classes: set.Classes, Targets: set.Targets,
		Weights: set.Weights,
	}
	for _, c := range set.Columns {
		m.Columns = append(m.Columns, c.Name)
	}
	if len(set.Y) > 0 {
		m.Y = mat.NewDense(n, len(set.Targets), set.Y)
	} else {
		for _, label := range set.Labels {
			m.Labels = append(m.Labels, int(label))
		}
	}
	return m, nil
}
