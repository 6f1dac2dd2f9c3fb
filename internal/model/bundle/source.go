package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/filestamp"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// Respec returns the spec of rows under the settings that a stage's run gave its Split. What it left to
// the library is left again, so the result is what the same code would mean today.
func (b *Bundle) Respec(s Stage, rows datasets.Source) (data.Spec, error) {
	source, err := sources.FromSpec(s.Data)
	if err != nil {
		return data.Spec{}, err
	}
	split, _ := source.(datasets.Split) // a bare source has no settings
	split.Source = rows
	if b.Earlier && split.Scaling == datasets.Standard { // the default then, which had no name
		split.Scaling = ""
	}
	return sources.SpecOf(split)
}

// ReadFile returns the spec that a stage's file has now. It fails if the file has changed.
//
// Equal rows show that it has not, whatever became of its bytes. So do equal bytes,
// since an earlier release may have read other rows in them.
func (b *Bundle) ReadFile(s Stage) (data.Spec, error) {
	then := s.Data
	now, err := b.Respec(s, datasets.File(then.File.File))
	firstRelease := !then.ByContent // in its plan, or in a stage that goes on from its model; it knew no ties
	sameRows := err == nil && now.Digest == then.Digest && (now.Ties == then.Ties || firstRelease)
	if sameRows || errors.Is(err, fs.ErrNotExist) {
		return now, err
	}
	content, unreadable := contentOf(then.File.Path)
	switch {
	case unreadable != nil:
		return now, unreadable
	case content != then.File.Content:
		return now, fmt.Errorf("%s has changed since the plan was written; write the plan again", then.Name)
	case err != nil || then.File.TestPath == "" && then.File.LabelsPath == "":
		return now, err
	case firstRelease && b.seemsUntouched(then, now):
		return now, nil
	}
	return now, fmt.Errorf("a file of the test rows or labels of %s has changed since the plan was written; "+
		"write the plan again", then.Name)
}

func contentOf(path string) (string, error) {
	stamp, err := filestamp.Of(path)
	if err != nil {
		return "", err
	}
	return stamp.Content()
}

// seemsUntouched judges files of test rows and labels, whose bytes the first release did not hash.
// They must have as many rows as they had, and be no newer than the bundle or the main file.
func (b *Bundle) seemsUntouched(then, now data.Spec) bool {
	f := then.File
	for _, path := range []string{f.TestPath, f.LabelsPath, f.TestLabelsPath} {
		if written := modified(path); written.After(b.Written) && written.After(modified(f.Path)) {
			return false
		}
	}
	return now.Rows == then.Rows && now.TestRows == then.TestRows
}

// modified is the zero time for a file that is not there.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
