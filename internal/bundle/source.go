package bundle

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/ingest"
)

// Split returns rows under the settings that the stage's run gave its Split. What it left to
// the library is left again, so the result is what the same code would mean today.
func (s Stage) Split(rows datasets.Source) datasets.Split {
	d := s.Data
	if d.Rows > 0 && d.Folds == 0 && d.Test == data.DefaultTest {
		d.Test = 0
	}
	return datasets.Split{
		Source: rows, Test: d.Test, Validation: d.Validation, Seed: d.Seed, Folds: d.Folds, Fold: d.Fold,
		PerClass: d.PerClass, SubsetSeed: d.SubsetSeed, Scaling: datasets.Scaling(d.Scaling),
	}
}

// ErrChanged is wrapped by the error for a stage whose file is no longer what it was made for.
var ErrChanged = errors.New("has changed since the plan was written")

// ReadFile returns the spec that the stage's file has now. It fails if the file has changed.
//
// Equal rows show that it has not, whatever became of its bytes. So do equal bytes, where
// the stage is from an earlier release, which may have read other rows in them.
func (s Stage) ReadFile(earlier bool) (data.Spec, error) {
	then := s.Data.File
	now, err := data.SpecOf(s.Split(datasets.File(then.File)))
	if errors.Is(err, fs.ErrNotExist) || err == nil && now.Digest == s.Data.Digest {
		return now, err
	}
	changed := fmt.Errorf("%s %w; write the plan again", s.Data.Name, ErrChanged)
	stamp, unreadable := ingest.StampOf(then.Path)
	if unreadable != nil {
		return now, unreadable
	}
	content, unreadable := stamp.Content()
	switch {
	case unreadable != nil:
		return now, unreadable
	case content != then.Content:
		return now, changed
	case err != nil || then.TestPath == "" && then.LabelsPath == "":
		return now, err
	case earlier && now.Rows == s.Data.Rows && now.TestRows == s.Data.TestRows:
		return now, nil
	}
	return now, fmt.Errorf("a file of the test rows or labels of %w", changed)
}
