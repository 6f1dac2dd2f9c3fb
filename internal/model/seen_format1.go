package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/filestamp"
	"github.com/hybridnet-go/lab/internal/input/ingest"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// A model of the first release has no fingerprints. It has its data's digest and path, and the
// numbers of its last stage's validation and test rows, and from those they are made when wanted.

var errRowsUnknown = errors.New("the model is of the first release and was trained on this file before it changed, " +
	"so it cannot tell which rows it learned from; " +
	"put the new rows at the file's end or in a file of their own, or train the model again")

// open opens a source for the model. A file that one of its stages read is read as it was then.
func (m *Model) open(ctx context.Context, spec data.Spec, status func(string)) (*data.Set, error) {
	set, err := sources.Open(ctx, spec, status)
	if err == nil || spec.ByContent || spec.File == nil || !unchanged(spec.File) {
		return set, err
	}
	rows, known := m.heldOut(spec)
	if !known {
		return nil, err
	}
	set, err = ingest.MatchAgain(ctx, spec.File.File, ingest.Wanted{Schema: m.Schema, Layout: spec.File.Layout})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Name, err)
	}
	set.Notes = nil // they are for a file that is new to the model
	return set.Placed(spec, rows)
}

func unchanged(f *data.FileRef) bool {
	stamp, err := filestamp.Of(f.Path)
	if err != nil {
		return false
	}
	content, err := stamp.Content()
	return err == nil && content == f.Content
}

// heldOut returns the numbers of the last stage's validation and test rows, if it had the spec's rows.
func (m *Model) heldOut(spec data.Spec) (_ data.HeldOut, known bool) {
	validation, err1 := m.tensors(validationPart + ".rows")
	test, err2 := m.tensors(testPart + ".rows")
	known = m.record.last().Data.Digest == spec.Digest && cmp.Or(err1, err2) == nil
	return data.HeldOut{Validation: validation.Ints, Test: test.Ints}, known
}

// recoverFingerprints makes each stage's from its data, if that is still to be had, or from a set that begins
// or ends with it.
func (m *Model) recoverFingerprints(
	ctx context.Context, set *data.Set, spec data.Spec,
) (all []data.Fingerprints, notes []string, err error) {
	for i, stage := range m.record.Stages {
		used := stage.Data
		if i > 0 && used.Keyed() == m.record.Stages[i-1].Data.Keyed() {
			continue
		}
		if used.Digest == spec.Digest && spec.Rows > 0 { // the rows are at hand, or the file has moved
			used.Held, used.File = spec.Held, spec.File
		}
		old := m.rowsOf(ctx, used, set)
		switch {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case old != nil:
			all = append(all, old.Fingerprints())
		case used.File != nil && spec.File != nil && used.File.Path == spec.File.Path &&
			used.File.Content != spec.File.Content:
			return nil, nil, errRowsUnknown
		default:
			notes = append(notes, fmt.Sprintf("the model is of the first release and %s is no longer to be had, "+
				"so rows that it learned from there cannot be kept out of its scores", used.Name))
		}
	}
	return all, slices.Compact(notes), nil
}

// rowsOf returns a stage's split rows, or nil.
func (m *Model) rowsOf(ctx context.Context, used data.Spec, grown *data.Set) *data.Set {
	if set, err := m.open(data.Offline(ctx), used, nil); err == nil {
		return set
	}
	rows, known := m.heldOut(used)
	old := grown.Grown(used)
	if !known || old == nil {
		return nil
	}
	old, _ = old.Placed(used, rows) // nil if they do not fit
	return old
}
