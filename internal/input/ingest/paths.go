package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// Locate returns f with absolute paths that exist, and with the files of labels that lie beside arrays.
func Locate(f data.File) (data.File, error) {
	if f.Path == "" {
		return f, errors.New("File.Path is empty; name a file, or a folder of images")
	}
	if f.Separator == `\t` { // as a shell passes it
		f.Separator = "\t"
	}
	for _, names := range []*[]string{&f.Targets, &f.Numbers, &f.Categories, &f.Ignore, &f.Missing} {
		*names = slices.Clone(*names)
	}
	for _, path := range []*string{&f.Path, &f.TestPath, &f.LabelsPath, &f.TestLabelsPath} {
		if *path == "" {
			continue
		}
		if rest, found := strings.CutPrefix(*path, "~/"); found {
			if home, err := os.UserHomeDir(); err == nil {
				*path = filepath.Join(home, rest)
			}
		}
		var err error
		*path, err = filepath.Abs(*path)
		if err != nil {
			return f, err
		}
		if _, err := os.Stat(*path); errors.Is(err, fs.ErrNotExist) {
			return f, fmt.Errorf("%w (looked for %s)", fs.ErrNotExist, *path)
		} else if err != nil {
			return f, err
		}
	}
	if f.LabelsPath == "" && (f.Target == "" && f.Targets == nil || !strings.Contains(filepath.Base(f.Path), ".npy")) {
		f.LabelsPath = labelsBeside(f.Path)
	}
	if f.TestLabelsPath == "" && f.TestPath != "" && f.LabelsPath != "" {
		f.TestLabelsPath = labelsBeside(f.TestPath)
	}
	return f, nil
}

// siblings are the names that a file of inputs has, each with what the file of its labels has instead.
var siblings = []struct {
	inputs *regexp.Regexp
	labels []string
}{
	{regexp.MustCompile(`(.*)images([-.]idx)3(.*)`), []string{"${1}labels${2}1$3"}},
	{
		regexp.MustCompile(`^(|.*[-_.])(?:[xX]|images|features)((?:[-_.].*)?\.npy(?:\.gz)?)$`),
		[]string{"${1}y$2", "${1}Y$2", "${1}labels$2"},
	},
}

func labelsBeside(path string) string {
	folder, name := filepath.Split(path)
	for _, s := range siblings {
		for i := 0; i < len(s.labels) && s.inputs.MatchString(name); i++ {
			sibling := folder + strings.TrimSuffix(s.inputs.ReplaceAllString(name, s.labels[i]), ".gz")
			for _, candidate := range []string{sibling, sibling + ".gz"} {
				if _, err := os.Stat(candidate); err == nil {
					return candidate
				}
			}
		}
	}
	return ""
}

// readLabels reads f's file of targets.
func readLabels(ctx context.Context, f data.File, plan func(*table.Table) error) (*table.Table, error) {
	nameAndPlan := func(t *table.Table) error {
		if !t.Unnamed {
			return plan(t)
		}
		t.Targets = t.Columns
		for j, c := range t.Columns {
			c.Name = "label"
			if len(t.Columns) > 1 {
				c.Name += fmt.Sprint(j + 1)
			}
		}
		return plan(t)
	}
	labels := data.File{Path: f.LabelsPath, Missing: f.Missing, Encoding: f.Encoding, Decimal: f.Decimal}
	t, err := table.Read(ctx, table.Options{File: labels, Plan: nameAndPlan})
	if err != nil {
		return nil, fmt.Errorf("its labels %s: %w", f.LabelsPath, err)
	}
	return t, nil
}

func sameRows(t, labels *table.Table, path string) error {
	if labels.Rows != t.Rows {
		return fmt.Errorf("it has %d rows, but its labels %s (%s) have %d", t.Rows, path, labels.Format, labels.Rows)
	}
	return nil
}

func (r *reading) joinLabels() error {
	if r.labels == nil {
		return nil
	}
	r.set.Format += "; labels from " + filepath.Base(r.LabelsPath)
	return sameRows(r.table, r.labels, r.LabelsPath)
}
