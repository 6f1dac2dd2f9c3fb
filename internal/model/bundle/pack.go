package bundle

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/runs"
)

// Add adds the stages of a run that b lacks, and returns the index of the last.
func (b *Bundle) Add(run hybridnet.Run) (int, error) {
	r, err := runs.Resolve(run)
	if err != nil {
		return 0, err
	}
	b.Results = model.ResultsVersion
	if b.Parts == nil {
		b.Parts = map[string][]byte{}
	}
	return b.add(r)
}

func (b *Bundle) add(r *model.Run) (int, error) {
	s := Stage{Name: r.Name, Depth: 1, Retrain: r.Retrain, Keep: r.Keep}
	if err := b.addStart(&s, r); err != nil {
		return 0, err
	}
	for _, member := range r.Members {
		i, err := b.add(member)
		if err != nil {
			return 0, err
		}
		s.Members, s.Depth = append(s.Members, b.Stages[i].ID), max(s.Depth, b.Stages[i].Depth+1)
	}
	refs := model.NewRefs(nil)
	id, err := r.Plan(refs)
	if err != nil {
		return 0, err
	}
	if err := refs.Unstorable(); err != nil {
		return 0, fmt.Errorf("%w: %w", ErrOwnCode, err)
	}
	s.ID, s.Data, s.Settings = id.Hash(), id.Data, id.Settings
	if i := slices.IndexFunc(b.Stages, func(other Stage) bool { return other.ID == s.ID }); i >= 0 {
		return i, nil
	}
	s.Own = s.Own || canon.HasOwn(s.Settings)
	s.Data.Held = nil
	b.Stages = append(b.Stages, s)
	return len(b.Stages) - 1, b.putValues(id.Data, refs)
}

// addStart adds the stage or the model that r starts from, if any, and has s name it.
func (b *Bundle) addStart(s *Stage, r *model.Run) error {
	if m := r.Trained; m != nil {
		if err := m.Unstorable(); err != nil {
			return fmt.Errorf("%w: %w", ErrOwnCode, err)
		}
		s.Model, s.Own = modelPrefix+m.Key()+"."+m.Weights(), m.HasOwnCode()
		return b.put(s.Model, func(w io.Writer) error { return m.Write(w, ".", m.Run.Name) })
	}
	if r.Below == nil {
		return nil
	}
	i, err := b.add(r.Below)
	if err != nil {
		return err
	}
	s.Parent, s.Depth = b.Stages[i].ID, b.Stages[i].Depth+1
	return nil
}

// putValues adds what a stage's JSON only names. Since gob goes by the names of fields,
// those that it writes here are part of the plan's format.
func (b *Bundle) putValues(spec data.Spec, refs *model.Refs) error {
	for name, t := range refs.Given() {
		if err := b.put(name, func(w io.Writer) error { return gob.NewEncoder(w).Encode(t) }); err != nil {
			return err
		}
	}
	if !inMemory(spec) {
		return nil
	}
	return b.put(rowsPrefix+spec.Digest, func(w io.Writer) error {
		set, err := sources.Open(context.Background(), spec, nil)
		if err != nil {
			return err
		}
		return gob.NewEncoder(w).Encode(data.Set{
			Schema: set.Schema, Values: set.Values, Exact: set.Exact, Pixels: set.Pixels, Labels: set.Labels, Y: set.Y,
			Weights: set.Weights,
		})
	})
}

func (b *Bundle) put(name string, write func(io.Writer) error) error {
	if b.Parts[name] != nil {
		return nil
	}
	var part bytes.Buffer
	if err := write(&part); err != nil {
		return err
	}
	b.Parts[name] = part.Bytes()
	return nil
}
