package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/filestamp"
	"github.com/hybridnet-go/lab/internal/input/ingest"
)

// outline is what a run's key needs of a File. It is remembered by the file's content and settings.
type outline struct {
	Digest, Inputs, Ties                    string
	Rows, TestRows, ValidationRows, Classes int
	Regression, Several, Images             bool
	Layout                                  []string
	Extents                                 map[string]data.Extent
}

// latest is the file read last. Its rows are kept, since a fit first asks for their
// digest and then for them, and the runs of a study follow one another.
var latest struct {
	sync.Mutex
	key string
	set *data.Set
}

// version is a file as it is on disk at one moment.
type version struct {
	data.File
	stamps  []filestamp.Stamp
	content string // the digest of the bytes at Path
	key     string // of all its bytes and settings
	size    int64
}

func (v version) paths() []string {
	return slices.DeleteFunc([]string{v.Path, v.TestPath, v.LabelsPath, v.TestLabelsPath},
		func(path string) bool { return path == "" })
}

func versionOf(f data.File) (v version, err error) {
	v.File, err = ingest.Locate(f)
	if err != nil {
		return v, err
	}
	settings, err := json.Marshal(v.File)
	if err != nil {
		return v, err
	}
	v.key = fmt.Sprintf("outline %d %s", ingest.Version, settings)
	for i, path := range v.paths() {
		stamp, err := filestamp.Of(path)
		if err != nil {
			return v, err
		}
		content, err := stamp.Content()
		if err != nil {
			return v, err
		}
		v.stamps = append(v.stamps, stamp)
		v.key += " " + content
		v.size += stamp.Size
		if i == 0 {
			v.content = content
		}
	}
	return v, nil
}

// read returns the rows and their outline.
func (v version) read(ctx context.Context) (*data.Set, outline, error) {
	latest.Lock()
	defer latest.Unlock()
	var o outline
	if latest.key == v.key && filestamp.Recall(v.key, &o) {
		return latest.set, o, nil
	}
	latest.key, latest.set = "", nil
	set, layout, err := ingest.Read(ctx, v.File)
	if err != nil {
		return nil, o, err
	}
	for i, path := range v.paths() {
		now, err := filestamp.Of(path)
		if err != nil || now.ID != v.stamps[i].ID {
			return nil, o, errors.New("it changed while it was read; try again once it is written")
		}
	}
	o = outline{
		Rows: len(set.Labelled()), TestRows: set.Count(data.Testing), ValidationRows: set.Count(data.Validating),
		Regression: set.Y != nil, Several: len(set.Targets) > 1, Images: set.Pixels != nil, Classes: len(set.Classes),
		Layout: layout, Extents: ingest.Extents(set, v.File),
	}
	o.Digest, o.Inputs = set.Digest()
	o.Ties = set.TiesDigest()
	filestamp.Remember(v.key, o, v.size)
	latest.key, latest.set = v.key, set
	return set, o, nil
}

// OfFile returns the set in a user's file, which it reads unless it has met the file before.
func OfFile(ctx context.Context, name string, f data.File) (*Entry, error) {
	v, err := versionOf(f)
	var o outline
	if err == nil && !filestamp.Recall(v.key, &o) {
		_, o, err = v.read(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", name, err)
	}
	return fileEntry(data.Spec{
		Name: name, Digest: o.Digest, Inputs: o.Inputs, Ties: o.Ties,
		Rows: o.Rows, TestRows: o.TestRows, ValidationRows: o.ValidationRows,
		Regression: o.Regression, Several: o.Several,
		File: &data.FileRef{
			File: v.File, Content: v.content,
			Layout: o.Layout, Images: o.Images, Classes: o.Classes, Extents: o.Extents,
		},
	}), nil
}

// onDisk is the format of a File: the fields of its spec that do not depend on the split.
type onDisk data.Spec

// fileEntry returns the file of a spec, without looking for it.
func fileEntry(spec data.Spec) *Entry {
	return &Entry{
		name: spec.Name, digest: spec.Digest, rows: spec.Rows, official: spec.TestRows,
		classes: spec.File.Classes, table: !spec.File.Images, format: onDisk(spec),
	}
}

func (f onDisk) read(ctx context.Context, e *Entry, _ func(string)) (*data.Set, error) {
	const advice = "give a datasets.File with the rows that the run was made for, or make the run or plan again"
	v, err := versionOf(f.File.File)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	set, o, err := v.read(ctx)
	differs := o.Digest != e.digest || f.Ties != "" && o.Ties != f.Ties
	if err == nil && differs || err != nil && v.content != f.File.Content {
		return nil, fmt.Errorf("%s has changed since the run was made; %s", v.Path, advice)
	}
	return set, err
}

// describe adds to a spec what is particular to a File.
func (f onDisk) describe(spec *data.Spec, s Split) error {
	spec.File = f.File
	spec.Inputs, spec.Ties = f.Inputs, f.Ties
	spec.Rows, spec.TestRows, spec.ValidationRows = f.Rows, f.TestRows, f.ValidationRows
	spec.Regression, spec.Several, spec.Weighted = f.Regression, f.Several, f.File.Weight != ""
	switch {
	case f.TestRows > 0 && s.Test > 0:
		return fmt.Errorf("%s has its own test rows; leave Split.Test out", f.Name)
	case f.ValidationRows > 0 && s.Validation > 0 && s.Validation != data.DefaultValidation:
		return fmt.Errorf("%s has its own validation rows; leave Split.Validation out", f.Name)
	}
	return nil
}
