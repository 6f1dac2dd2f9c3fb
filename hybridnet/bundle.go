package hybridnet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model/bundle"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// The prefixes of a bundle's parts, beside givenPrefix.
const (
	rowsPrefix  = "rows."
	modelPrefix = "model."
)

func init() {
	bundle.Add = func(b *bundle.Bundle, run any) (int, error) {
		r, err := run.(Run).clone().resolve()
		if err != nil {
			return 0, err
		}
		b.Results = resultsVersion
		if b.Parts == nil {
			b.Parts = map[string][]byte{}
		}
		return packer{b}.add(r)
	}
	bundle.Runs = unpack
}

// plannedIdentity is identify for a run whose parent may be untrained, and known only by its ID.
func plannedIdentity(r Run, parentID string, refs *refs) (identity, error) {
	parent, trained := origin(r.From).(*Model)
	id, err := identify(r, parent, refs)
	if !trained {
		id.ParentKey = parentID
	}
	return id, err
}

type packer struct{ *bundle.Bundle }

// add takes a resolved run.
func (p packer) add(r Run) (int, error) {
	s, refs := bundle.Stage{Name: r.Name, Depth: 1}, newRefs(nil)
	switch from := origin(r.From).(type) {
	case Run:
		i, err := p.add(from)
		if err != nil {
			return 0, err
		}
		s.Parent, s.Depth = p.Stages[i].ID, p.Stages[i].Depth+1
	case *Model:
		s.Model = modelPrefix + from.core.last().Key + "." + from.core.last().Weights
		s.Own = slices.ContainsFunc(from.core.Stages, func(s stageRecord) bool { return canon.HasOwn(s.Settings) })
		if err := from.core.refs.unstorable(); err != nil {
			return 0, fmt.Errorf("%w: %w", bundle.ErrOwnCode, err)
		}
		err := p.put(s.Model, func(w io.Writer) error { return from.write(w, ".") })
		if err != nil {
			return 0, err
		}
	}
	id, err := plannedIdentity(r, s.Parent, refs)
	if err != nil {
		return 0, err
	}
	if err := refs.unstorable(); err != nil {
		return 0, fmt.Errorf("%w: %w", bundle.ErrOwnCode, err)
	}
	s.ID, s.Retrain, s.Keep, s.Data, s.Settings = id.key(), id.Retrain, id.Keep, id.Data, id.Settings
	if i := slices.IndexFunc(p.Stages, func(other bundle.Stage) bool { return other.ID == s.ID }); i >= 0 {
		return i, nil
	}
	s.Own, s.Data.Held = s.Own || canon.HasOwn(s.Settings), nil
	p.Stages = append(p.Stages, s)
	return len(p.Stages) - 1, p.putValues(id.Data, refs)
}

// putValues adds what a stage's JSON only names. Since gob goes by the names of fields,
// those that it writes here are part of the plan's format.
func (p packer) putValues(spec data.Spec, refs *refs) error {
	given := tensorMap{}
	refs.addGiven(given)
	for name, t := range given {
		if err := p.put(name, func(w io.Writer) error { return gob.NewEncoder(w).Encode(t) }); err != nil {
			return err
		}
	}
	if !inMemory(spec) {
		return nil
	}
	return p.put(rowsPrefix+spec.Digest, func(w io.Writer) error {
		set, err := sources.Open(context.Background(), spec, nil)
		if err != nil {
			return err
		}
		return gob.NewEncoder(w).Encode(data.Set{
			Schema: set.Schema, Values: set.Values, Exact: set.Exact, Pixels: set.Pixels, Labels: set.Labels, Y: set.Y,
		})
	})
}

func inMemory(spec data.Spec) bool { return spec.Rows > 0 && spec.File == nil }

func (p packer) put(name string, write func(io.Writer) error) error {
	if p.Parts[name] != nil {
		return nil
	}
	var part bytes.Buffer
	if err := write(&part); err != nil {
		return err
	}
	p.Parts[name] = part.Bytes()
	return nil
}

// unpacker decodes each part once, however many stages use it.
type unpacker struct {
	*bundle.Bundle
	starts   map[string]Start           // by a stage's ID or a model's part
	matrices map[string]datasets.Source // by digest
	files    map[string]fileNow         // by the JSON of a planned spec
	refs     *refs
}

// fileNow is what reading a stage's file gave.
type fileNow struct {
	spec data.Spec
	err  error
}

func unpack(b *bundle.Bundle) (runs []any, err error) {
	if b.Results > resultsVersion {
		return nil, fmt.Errorf("its runs are of results version %d, and this program computes version %d", b.Results,
			resultsVersion)
	}
	b.Earlier = len(b.Stages) > 0 && b.Results < resultsVersion
	u := &unpacker{
		Bundle: b, starts: map[string]Start{}, matrices: map[string]datasets.Source{}, files: map[string]fileNow{},
	}
	u.refs = newRefs(func(name string) (t safetensors.Tensor, err error) { return t, u.decode(name, &t) })
	failures := map[string]error{} // by a stage's ID
	for i := range b.Stages {
		s := &b.Stages[i]
		s.Err = failures[s.Parent]
		r, err := u.run(s)
		if err != nil {
			return nil, fmt.Errorf("run %s: %w", s.ID, err)
		}
		u.starts[s.ID], failures[s.ID] = r, s.Err
		runs = append(runs, r)
	}
	return runs, nil
}

func (u *unpacker) decode(part string, p any) error {
	if err := gob.NewDecoder(bytes.NewReader(u.Parts[part])).Decode(p); err != nil {
		return fmt.Errorf("%s is missing or %w (%w)", part, ErrDamaged, err)
	}
	return nil
}

func (u *unpacker) run(s *bundle.Stage) (r Run, err error) {
	from := u.starts[s.Parent]
	if s.Model != "" {
		from, err = u.model(s.Model)
		if err != nil {
			return r, err
		}
	}
	id := identity{Settings: s.Settings, Retrain: s.Retrain, Keep: s.Keep}
	id.Data, err = u.data(s)
	if err != nil {
		return r, err
	}
	if u.Earlier {
		return u.migrate(s, id, from)
	}
	r, err = id.run(s.Name, from, u.refs)
	if err != nil {
		return r, err
	}
	id, err = plannedIdentity(r, s.Parent, u.refs)
	if err == nil && id.key() != s.ID {
		err = errors.New("this program gives it another key, so the notebook would not find its model")
	}
	return r, err
}

// migrate returns the run of an earlier bundle's stage. If its settings do not suit
// its data as that is read today, the stage fails and the others go on.
func (u *unpacker) migrate(s *bundle.Stage, id identity, from Start) (r Run, err error) {
	id.Settings, err = withoutDefaultWatch(id.Settings)
	if err != nil {
		return r, err
	}
	r, unsuited := id.run(s.Name, from, u.refs)
	if unsuited == nil {
		return r, nil
	}
	s.Err = cmp.Or(s.Err, unsuited)
	id.Data = s.Data
	return id.run(s.Name, from, u.refs)
}

// withoutDefaultWatch leaves the score to watch open again where the first release filled it in.
// The default follows from the task, and a target that was read as classes may now be a quantity.
func withoutDefaultWatch(settings json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(settings, &fields); err != nil {
		return nil, err
	}
	var watch Metric
	if json.Unmarshal(fields["Watch"], &watch) == nil && (watch == Accuracy || watch == RMSE) {
		delete(fields, "Watch")
	}
	return json.Marshal(fields)
}

// data returns the spec to train a stage on: its own, or in an earlier
// bundle the one that the same source has today. It sets s.Err.
func (u *unpacker) data(s *bundle.Stage) (data.Spec, error) {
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

func (u *unpacker) file(s *bundle.Stage) (data.Spec, error) {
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

func (u *unpacker) model(part string) (Start, error) {
	if m := u.starts[part]; m != nil {
		return m, nil
	}
	file := bytes.NewReader(u.Parts[part])
	h, err := safetensors.ReadHeader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", part, err)
	}
	m, err := modelOf(h, u.Folder, func(name string) (safetensors.Tensor, error) { return h.Read(file, name) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", part, err)
	}
	u.starts[part] = m
	return m, nil
}

// matrix makes a spec's Matrix again.
func (u *unpacker) matrix(spec data.Spec) (datasets.Source, error) {
	var set data.Set
	if err := u.decode(rowsPrefix+spec.Digest, &set); err != nil {
		return nil, err
	}
	n := len(set.Labels)
	if !set.Complete() {
		return nil, fmt.Errorf("the rows of %s are %w", spec.Name, ErrDamaged)
	}
	x := mat.NewDense(n, set.Inputs(), nil)
	for i := range n {
		set.Row(x.RawRowView(i), i)
	}
	m := datasets.Matrix{
		Name: spec.Name, X: x, Image: datasets.Shape(set.Image), Classes: set.Classes, Targets: set.Targets,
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
