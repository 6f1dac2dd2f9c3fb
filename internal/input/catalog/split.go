package catalog

import (
	"cmp"
	"fmt"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// Split has the settings of a datasets.Split, which documents them. Zero means the default.
type Split struct {
	Test, Validation float64
	Seed             uint64
	Folds, Fold      int
	PerClass         int
	SubsetSeed       uint64
	Scaling          string
}

// scalings has what a spec calls each of the scalings that a user may name.
var scalings = map[string]data.Scaling{
	"":         data.Robust,
	"standard": data.Standard,
	"min-max":  data.MinMax,
	"log":      data.Log,
	"quantile": data.Quantile,
	"unscaled": data.Unscaled,
}

// Spec checks a split of the set, and fills in its defaults.
func (e *Entry) Spec(s Split) (data.Spec, error) {
	spec := data.Spec{Name: e.name, Digest: e.digest, Inputs: e.inputs, Images: !e.table, Seed: s.Seed}
	for _, step := range []func(*data.Spec, Split) error{
		e.setFractions, e.setFolds, e.setOwnRows, e.setSubset, e.setScaling,
	} {
		if err := step(&spec, s); err != nil {
			return data.Spec{}, fmt.Errorf("datasets: %w", err)
		}
	}
	if _, _, _, err := spec.Sizes(e.rows, e.official); err != nil {
		return data.Spec{}, fmt.Errorf("datasets: %w", err)
	}
	spec.ByContent = spec.Rows > 0
	return spec, nil
}

// SplitOf is the inverse of Spec.
func (e *Entry) SplitOf(spec data.Spec) Split {
	s := Split{
		Test: spec.Test, Validation: spec.Validation, Seed: spec.Seed,
		Folds: spec.Folds, Fold: spec.Fold,
		PerClass: spec.PerClass, SubsetSeed: spec.SubsetSeed,
		Scaling: string(spec.Scaling),
	}
	switch {
	case spec.Scaling == data.Robust:
		s.Scaling = ""
	case spec.Scaling == data.Standard && e.table:
		s.Scaling = "standard"
	}
	return s
}

func (e *Entry) setFractions(spec *data.Spec, s Split) error {
	spec.Test = cmp.Or(s.Test, e.DefaultTest())
	spec.Validation = cmp.Or(s.Validation, data.DefaultValidation)
	return cmp.Or(checkFraction("Split.Test", s.Test), checkFraction("Split.Validation", s.Validation))
}

func checkFraction(field string, x float64) error {
	if x >= 0 && x < 1 || x == data.None {
		return nil
	}
	return fmt.Errorf("%s is %v; give a fraction between 0 and 1, such as 0.25, "+
		"or 0 for the default, or datasets.None for no rows", field, x)
}

// setFolds clears the fraction of the part that the folds rotate.
func (e *Entry) setFolds(spec *data.Spec, s Split) error {
	switch {
	case s.Folds == 0 && s.Fold == 0:
		return nil
	case s.Folds < 2:
		return fmt.Errorf("Split.Folds is %d; a cross-validation needs 2 or more, such as 5", s.Folds)
	case s.Fold < 0 || s.Fold > s.Folds:
		return fmt.Errorf("Split.Fold is %d; the folds are numbered 1 to %d", s.Fold, s.Folds)
	case s.Test == 0 && e.official == 0:
		spec.Test = 0
	case s.Validation == data.None:
		return fmt.Errorf("Split.Folds has no rows to rotate, since Split.Test or an official test set fixes the "+
			"test rows of %s and Split.Validation is None; leave one of them out", e.name)
	case s.Validation != 0:
		return fmt.Errorf("the test rows of %s are fixed, so Split.Folds rotates the validation rows; "+
			"leave Split.Validation out", e.name)
	default:
		spec.Validation = 0
	}
	spec.Folds, spec.Fold = s.Folds, cmp.Or(s.Fold, 1)
	return nil
}

// setOwnRows describes a user's rows, which the name of a built-in set does by itself.
func (e *Entry) setOwnRows(spec *data.Spec, s Split) error {
	switch f := e.format.(type) {
	case onDisk:
		return f.describe(spec, s)
	case inMemory:
		f.describe(spec, e)
	}
	return nil
}

func (e *Entry) setSubset(spec *data.Spec, s Split) error {
	switch {
	case s.PerClass == 0:
		return nil
	case s.PerClass < 0:
		return fmt.Errorf("Split.PerClass is %d; give a number of rows, or 0 for all", s.PerClass)
	case spec.Regression:
		return fmt.Errorf("%s is a regression, and has no classes for Split.PerClass; leave it out", e.name)
	}
	spec.PerClass, spec.SubsetSeed = s.PerClass, s.SubsetSeed
	spec.Classes = e.classes
	return nil
}

func (e *Entry) setScaling(spec *data.Spec, s Split) error {
	scaling, known := scalings[s.Scaling]
	switch {
	case !e.table && s.Scaling != "":
		return fmt.Errorf("Split.Scaling is for tables, and %s is images; leave it out", e.name)
	case !known:
		return fmt.Errorf("Split.Scaling is %q; use datasets.Standard, MinMax, Log, Quantile or Unscaled, "+
			"or leave it out", s.Scaling)
	case e.table:
		spec.Scaling = scaling
	}
	return nil
}
