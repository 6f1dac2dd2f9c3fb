package model

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// accepts checks that a source has the model's inputs, and perhaps its outputs.
func (m *Model) accepts(src datasets.Source, got data.Schema, outputs bool) error {
	want := m.Schema
	if how := inputsDiffer(got, want); how != "" {
		return fmt.Errorf("the %d inputs of %v are not the %d of %v, which the model was trained on: %s", got.Inputs(),
			src, want.Inputs(), m.Run.Data, how)
	}
	if outputs && (!slices.Equal(got.Classes, want.Classes) || !slices.Equal(got.Targets, want.Targets)) {
		return fmt.Errorf("the classes or targets of %v are %q, but the model's are %q; "+
			"a stage made with Then gets a new output layer",
			src, slices.Concat(got.Classes, got.Targets), slices.Concat(want.Classes, want.Targets))
	}
	return nil
}

// rescales reports whether a later stage's data names a scaling other than that of the first stage's.
func rescales(later, first data.Spec) bool {
	if later.Scaling == data.Standard && first.Scaling != data.Robust {
		return false // it is also what the first release wrote for a stage that named none
	}
	source, _ := sources.FromSpec(later) // it came from SpecOf
	split, _ := source.(datasets.Split)
	return split.Scaling != "" && later.Scaling != first.Scaling
}

// inputsDiffer returns the first difference, or "".
func inputsDiffer(got, want data.Schema) string {
	kind := func(s data.Schema) string {
		if s.Columns != nil {
			return fmt.Sprintf("a table of %d columns", len(s.Columns))
		}
		return fmt.Sprintf("%d×%d×%d images", s.Image.Height, s.Image.Width, s.Image.Channels)
	}
	if kind(got) != kind(want) {
		return fmt.Sprintf("it has %s, and the model takes %s", kind(got), kind(want))
	}
	for i, c := range got.Columns {
		// Marks and notations may differ: they say how a file is read, and its rows have been.
		w := want.Columns[i]
		switch {
		case c.Name != w.Name:
			return fmt.Sprintf("its input %d is named %q, and the model's %q", i+1, c.Name, w.Name)
		case c.Date && !w.Date:
			return fmt.Sprintf("its %q has dates, and the model's has not", c.Name)
		case w.Date && !c.Date:
			return fmt.Sprintf("the model's %q has dates, and its own has not", c.Name)
		case !slices.Equal(c.Levels, w.Levels):
			return fmt.Sprintf("its %q has the categories %.20q, and the model's %.20q", c.Name,
				c.Levels[:min(len(c.Levels), 10)], w.Levels[:min(len(w.Levels), 10)])
		}
	}
	return ""
}

// namedAs returns the schema of m, with what m leaves unsaid as a model has it, if the sizes allow.
func namedAs(model, got data.Schema, m datasets.Matrix) data.Schema {
	sameNames := slices.EqualFunc(m.Columns, model.Columns,
		func(name string, c data.Column) bool { return name == c.Name })
	if m.Image == (datasets.Shape{}) && got.Inputs() == model.Inputs() && (len(m.Columns) == 0 || sameNames) {
		got.Columns, got.Image = model.Columns, model.Image
	}
	if len(m.Classes) == 0 && len(got.Classes) > 0 && len(got.Classes) <= len(model.Classes) {
		got.Classes = model.Classes
	}
	if len(m.Targets) == 0 && len(got.Targets) == len(model.Targets) {
		got.Targets = model.Targets
	}
	return got
}
