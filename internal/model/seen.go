package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

func fingerprintsName(i int) string { return fmt.Sprintf("fingerprints.%d", i) }

// putFingerprints adds those of a stage and of the stages before it, and returns what a record keeps of them.
// A hash is a row of two integers, its high half first.
func putFingerprints(to safetensors.Map, earlier []data.Fingerprints, own data.Fingerprints) []data.Fingerprints {
	all := slices.DeleteFunc(slices.Clone(earlier),
		func(f data.Fingerprints) bool { return slices.Equal(f.Hashes, own.Hashes) })
	all = append(all, own)
	for i, f := range all {
		halves := make([]int32, 0, 2*len(f.Hashes))
		for _, hash := range f.Hashes {
			halves = append(halves, int32(hash>>32), int32(hash))
		}
		to[fingerprintsName(i)] = safetensors.Tensor{Rows: len(f.Hashes), Cols: 2, Ints: halves}
		all[i].Hashes = nil
	}
	return all
}

// fingerprints returns those of all the model's stages. The set, of the given spec, is what they are wanted for:
// a model of the first release has none, and they may be made from it. The notes say where that failed.
func (m *Model) fingerprints(
	ctx context.Context, set *data.Set, spec data.Spec,
) (all []data.Fingerprints, notes []string, err error) {
	if m.record.last().Seen == nil {
		return m.recoverFingerprints(ctx, set, spec)
	}
	all = slices.Clone(m.record.last().Seen)
	for i := range all {
		t, err := m.tensors(fingerprintsName(i))
		if err != nil {
			return nil, nil, err
		}
		all[i].Hashes = make([]uint64, t.Rows)
		for j := range all[i].Hashes {
			all[i].Hashes[j] = uint64(uint32(t.Ints[2*j]))<<32 | uint64(uint32(t.Ints[2*j+1]))
		}
	}
	return all, nil, nil
}

// owners returns the names of the identifiers whose values the model knows.
func (m *Model) owners() (names []string) {
	for _, f := range m.record.last().Seen {
		names = append(names, f.Owners...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// openMatched opens a source, and matches a file's columns to the model's by name, and perhaps its classes.
func (m *Model) openMatched(ctx context.Context, spec data.Spec, outputs bool, status func(string)) (*data.Set, error) {
	set, err := m.open(ctx, spec, status)
	if err != nil {
		return nil, err
	}
	want := m.Schema
	if !outputs {
		want.Classes = nil
	}
	return set.Conformed(want.Columns, want.Classes)
}

// splitAfterStages returns a split set with no row that the model learned from among its test rows, and the
// model's fingerprints.
func (m *Model) splitAfterStages(
	ctx context.Context, set *data.Set, spec data.Spec,
) (*data.Set, []data.Fingerprints, []string, error) {
	stages, doubts, err := m.fingerprints(ctx, set, spec)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("%s: %w", spec.Name, err)
	}
	set, notes, err := set.After(stages)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("%s: %w", spec.Name, err)
	}
	return set, stages, append(doubts, notes...), nil
}

// predictUnseen predicts some rows of a set, and scores those that the model has not learned from.
func (m *Model) predictUnseen(ctx context.Context, set *data.Set, spec data.Spec, rows []int32) (*Predictions, error) {
	if len(set.Labelled()) == 0 {
		return m.predictRows(ctx, set, rows)
	}
	stages, notes, err := m.fingerprints(ctx, set, spec)
	isLearned := func(int32) bool { return true }
	switch {
	case errors.Is(err, errRowsUnknown):
		notes = []string{"no row is scored: " + err.Error()}
	case err != nil:
		return nil, err
	default:
		known := set.Recognise(stages, spec.Source())
		isLearned = func(row int32) bool { return known.Use(row).Learned() }
		notes = append(notes, unscoredNotes(known, rows, m.owners())...)
	}
	p, err := m.predictRows(ctx, withoutTargets(set, isLearned), rows)
	if err == nil {
		p.Notes = notes
	}
	return p, err
}

func unscoredNotes(known data.Recognition, rows []int32, owners []string) (notes []string) {
	learned, related := known.Count(rows)
	if learned > 0 {
		notes = append(notes, fmt.Sprintf("the model was trained or validated on %d of these %d rows, "+
			"which are predicted but not scored", learned, len(rows)))
	}
	if related > 0 {
		notes = append(notes, fmt.Sprintf("rows that share an identifier with one that the model learned from are "+
			"predicted but not scored: %d of %d; "+
			"to score them, name %q in File.Categories", related, len(rows), strings.Join(owners, ", ")))
	}
	return notes
}

// withoutTargets returns a set that shares the rows of another, and lacks the targets of some.
func withoutTargets(set *data.Set, lacks func(row int32) bool) *data.Set {
	out := *set
	out.Labels, out.Y = slices.Clone(set.Labels), slices.Clone(set.Y)
	for _, row := range set.Labelled() {
		if !lacks(row) {
			continue
		}
		out.Labels[row] = data.Unlabelled
		for j := range set.Targets {
			out.Y[int(row)*len(set.Targets)+j] = math.NaN()
		}
	}
	return &out
}
