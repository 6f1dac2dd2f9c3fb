package hybridnet

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/filestamp"
	"github.com/hybridnet-go/lab/internal/input/ingest"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model/portable"
)

// Evaluate predicts and scores a source's test rows. A source that m was trained
// on is split as it was then, and another split of it is refused. Any other
// [datasets.Matrix] or [datasets.File] is taken for a held-out set, and predicted whole.
//
// A row that m or one of its earlier stages was trained or validated on is predicted but not
// scored, whatever file it is in, and nor is one that shares its identifier. The result's Notes count them.
//
// A file's columns are matched to the model's by name, and it need not have the target.
// A missing input column is an error, unless File.AllowMissingColumns is set.
// The Notes also report the categories that the model never saw.
// A Matrix has rows as [Model.Predict] takes them, and the names that it leaves out are the model's.
func (m *Model) Evaluate(ctx context.Context, src datasets.Source) (p *Predictions, err error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if f, ok := byValue(src).(datasets.File); ok {
		p, err = m.core.evaluateFile(ctx, data.File(f))
		if err != nil {
			err = fmt.Errorf("%v: %w", f, err)
		}
	} else {
		p, err = m.core.evaluate(ctx, src)
	}
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return p, nil
}

func (c *core) evaluate(ctx context.Context, src datasets.Source) (*Predictions, error) {
	given, isMatrix := byValue(src).(datasets.Matrix)
	spec, err := sources.SpecOf(src)
	if err != nil {
		return nil, err
	}
	_, own := c.trainedOn(func(used data.Spec) bool { return sameRows(spec, used) })
	whole := !own && spec.Rows > 0 && isBare(spec)
	if !whole {
		src, err = splitAfter(c.run.Stages(), src)
		if err == nil {
			spec, err = sources.SpecOf(src)
		}
		if err != nil {
			return nil, err
		}
	}
	set, err := c.openMatched(ctx, spec, true, nil)
	if err != nil {
		return nil, err
	}
	if isMatrix {
		named := *set
		named.Schema, set = namedAs(c.last().Schema, set.Schema, given), &named
	}
	if err := c.accepts(src, set.Schema, true); err != nil {
		return nil, err
	}
	if whole {
		return c.predictUnseen(ctx, set, spec, set.Labelled())
	}
	if !own && !set.GivenTest() {
		return c.predictUnseen(ctx, set, spec, set.Test)
	}
	set, _, notes, err := c.splitAfterStages(ctx, set, spec)
	if err != nil {
		return nil, err
	}
	p, err := c.predictRows(ctx, set, set.Test)
	if err == nil {
		p.Notes = notes
	}
	return p, err
}

// trainedOn returns the data of the last stage that passes a test.
func (c *core) trainedOn(is func(data.Spec) bool) (data.Spec, bool) {
	for _, stage := range slices.Backward(c.Stages) {
		if is(stage.Data) {
			return stage.Data, true
		}
	}
	return data.Spec{}, false
}

func (c *core) evaluateFile(ctx context.Context, f data.File) (*Predictions, error) {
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
	used, seen := c.trainedOn(func(used data.Spec) bool { return used.File != nil && used.File.Content == content })
	if seen && !data.IsWhole(ctx) {
		return c.evaluateAgain(ctx, used, f)
	}
	if f.TestPath != "" {
		return nil, errors.New("it is predicted whole, so File.TestPath has no use; give the test file as Path")
	}
	want := ingest.Wanted{Schema: c.last().Schema, Unseen: func(column, level int) bool {
		e := &c.Preprocessing.Columns[column]
		return level < len(e.Shares) && e.Unseen(level)
	}}
	if first := c.last().Data.File; first != nil {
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
	set, err := ingest.MatchOwners(ctx, f, want, c.owners())
	if err != nil {
		return nil, err
	}
	rows := make([]int32, len(set.Labels))
	for i := range rows {
		rows[i] = int32(i)
	}
	p, err := c.predictUnseen(ctx, set, spec, rows)
	if err != nil {
		return nil, err
	}
	p.Notes, p.Files = append(set.Notes, p.Notes...), set.Names
	return p, nil
}

// evaluateAgain scores the test rows of a file that a stage was trained on.
func (c *core) evaluateAgain(ctx context.Context, used data.Spec, f data.File) (*Predictions, error) {
	ref := *used.File
	ref.File, used.File = portable.Relocate(ref.File, f), &ref
	src, err := sources.FromSpec(used)
	if err != nil {
		return nil, err
	}
	p, err := c.evaluate(ctx, src)
	if err == nil {
		p.Notes = append(p.Notes, "the model was trained on this file, so only its test rows are predicted")
	}
	return p, err
}

// predictRows predicts some rows of a set, and scores those that have a target.
func (c *core) predictRows(ctx context.Context, set *data.Set, rows []int32) (*Predictions, error) {
	width := c.layers[len(c.layers)-1].Outputs
	logits := make([]float32, len(rows)*width)
	err := c.forward(ctx, len(c.layers)-1, len(rows),
		func(dst []float64, i int) { set.Row(dst, int(rows[i])) },
		func(i int, outputs []float32) { copy(logits[i*width:], outputs) })
	if err != nil {
		return nil, err
	}
	var scored []float32
	var labelled []int32
	for i, row := range rows {
		if set.Labels[row] != data.Unlabelled {
			scored, labelled = append(scored, logits[i*width:][:width]...), append(labelled, row)
		}
	}
	tensors, t := tensorMap{}, c.last().Task
	tensors.putPredictions(testPart, t, logits, set, rows)
	p := t.predictionsOf(tensors[testPart+".values"], tensors[testPart+t.truthName()], tensors[testPart+".rows"])
	if len(labelled) > 0 {
		named := *set
		named.Positive = c.last().Schema.Positive // whichever class is the rarer here
		p.Score = t.measure(scored, &named, labelled)
		return p, nil
	}
	p.Labels, p.Y = nil, nil
	for _, x := range p.Score.fields() {
		*x = math.NaN()
	}
	return p, nil
}
