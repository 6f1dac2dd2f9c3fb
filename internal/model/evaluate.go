package model

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/filestamp"
	"github.com/hybridnet-go/lab/internal/input/ingest"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model/portable"
)

// Evaluate is hybridnet.Model.Evaluate. The source must not be a pointer.
func (m *Model) Evaluate(ctx context.Context, src datasets.Source) (*Predictions, error) {
	f, isFile := src.(datasets.File)
	if !isFile {
		return m.evaluate(ctx, src)
	}
	p, err := m.evaluateFile(ctx, data.File(f))
	if err != nil {
		return nil, fmt.Errorf("%v: %w", f, err)
	}
	return p, nil
}

func (m *Model) evaluate(ctx context.Context, src datasets.Source) (*Predictions, error) {
	given, isMatrix := src.(datasets.Matrix)
	spec, err := sources.SpecOf(src)
	if err != nil {
		return nil, err
	}
	_, own := m.trainedOn(func(used data.Spec) bool { return sameRows(spec, used) })
	whole := !own && spec.Rows > 0 && isBare(spec)
	if !whole {
		src, err = SplitAfter(m.Run.sources(), src)
		if err == nil {
			spec, err = sources.SpecOf(src)
		}
		if err != nil {
			return nil, err
		}
	}
	set, err := m.openMatched(ctx, spec, true, nil)
	if err != nil {
		return nil, err
	}
	if isMatrix {
		named := *set
		named.Schema, set = namedAs(m.Schema, set.Schema, given), &named
	}
	if err := m.accepts(src, set.Schema, true); err != nil {
		return nil, err
	}
	if whole {
		return m.predictUnseen(ctx, set, spec, set.Labelled())
	}
	if !own && !set.GivenTest() {
		return m.predictUnseen(ctx, set, spec, set.Test)
	}
	set, _, notes, err := m.splitAfterStages(ctx, set, spec)
	if err != nil {
		return nil, err
	}
	p, err := m.predictRows(ctx, set, set.Test)
	if err == nil {
		p.Notes = notes
	}
	return p, err
}

// trainedOn returns the data of the last stage that passes a test.
func (m *Model) trainedOn(is func(data.Spec) bool) (data.Spec, bool) {
	for _, stage := range slices.Backward(m.record.Stages) {
		if is(stage.Data) {
			return stage.Data, true
		}
	}
	return data.Spec{}, false
}

func (m *Model) evaluateFile(ctx context.Context, f data.File) (*Predictions, error) {
	f, err := ingest.Locate(f)
	if err != nil {
		return nil, err
	}
	stamp, err := filestamp.Of(f.Path)
	if err != nil {
		return nil, err
	}
	content, err := stamp.Content()
	if err != nil {
		return nil, err
	}
	used, seen := m.trainedOn(func(used data.Spec) bool { return used.File != nil && used.File.Content == content })
	if seen && !data.IsWhole(ctx) {
		return m.evaluateAgain(ctx, used, f)
	}
	if f.TestPath != "" {
		return nil, errors.New("it is predicted whole, so File.TestPath has no use; give the test file as Path")
	}
	want := ingest.Wanted{Schema: m.Schema, Unseen: func(column, level int) bool {
		e := &m.record.Preprocessing.Columns[column]
		return level < len(e.Shares) && e.Unseen(level)
	}}
	if first := m.record.last().Data.File; first != nil {
		want.Layout, want.Extents = first.Layout, first.Extents
		f.Missing = append(f.Missing, first.Missing...)
	}
	spec := data.Spec{Name: filepath.Base(f.Path), File: &data.FileRef{File: f, Content: content}}
	if seen {
		f = portable.Relocate(used.File.File, f)
		ref := *used.File
		ref.File, used.File = f, &ref
		spec = used
	}
	set, err := ingest.MatchOwners(ctx, f, want, m.owners())
	if err != nil {
		return nil, err
	}
	rows := make([]int32, len(set.Labels))
	for i := range rows {
		rows[i] = int32(i)
	}
	p, err := m.predictUnseen(ctx, set, spec, rows)
	if err != nil {
		return nil, err
	}
	p.Notes, p.Files = append(set.Notes, p.Notes...), set.Names
	return p, nil
}

// evaluateAgain scores the test rows of a file that a stage was trained on.
func (m *Model) evaluateAgain(ctx context.Context, used data.Spec, f data.File) (*Predictions, error) {
	ref := *used.File
	ref.File, used.File = portable.Relocate(ref.File, f), &ref
	src, err := sources.FromSpec(used)
	if err != nil {
		return nil, err
	}
	p, err := m.evaluate(ctx, src)
	if err == nil {
		p.Notes = append(p.Notes, "the model was trained on this file, so only its test rows are predicted")
	}
	return p, err
}
