package datasets

import (
	"cmp"
	"fmt"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// spec checks a flat split of b and fills in its defaults.
func (s Split) spec(b *benchmark) (data.Spec, error) {
	if err := cmp.Or(checkFraction("Test", s.Test), checkFraction("Validation", s.Validation)); err != nil {
		return data.Spec{}, err
	}
	spec := data.Spec{
		Name:       b.name.String(),
		Digest:     b.digest,
		Inputs:     b.inputs,
		Test:       cmp.Or(s.Test, b.defaultTest()),
		Validation: cmp.Or(s.Validation, defaultValidation),
		Seed:       s.Seed,
	}
	if err := s.setFolds(&spec, b); err != nil {
		return data.Spec{}, err
	}
	images := false
	switch format := b.format.(type) {
	case onDisk:
		if err := format.complete(&spec, s); err != nil {
			return data.Spec{}, err
		}
		images = format.File.Images
	case inMemory:
		spec.Rows, spec.Inputs, spec.Regression, spec.Held = b.rows, format.inputs, format.regression, b
		spec.Several, spec.Images = format.several, format.set != nil && format.set.Pixels != nil
	case embeddedTable:
	default:
		images = true
	}
	switch {
	case s.PerClass < 0:
		return data.Spec{}, fmt.Errorf("datasets: Split.PerClass is %d; give a number of rows, or 0 for all",
			s.PerClass)
	case s.PerClass > 0 && spec.Regression:
		return data.Spec{}, fmt.Errorf("datasets: %s is a regression, and has no classes for Split.PerClass; "+
			"leave it out", b.name)
	case s.PerClass > 0:
		spec.PerClass, spec.SubsetSeed, spec.Classes = s.PerClass, s.SubsetSeed, b.classes
	}
	scaling, err := s.Scaling.spec(b.name, images)
	if err != nil {
		return data.Spec{}, err
	}
	spec.Scaling, spec.Images = scaling, spec.Images || images
	if _, _, _, err := spec.Sizes(b.rows, b.official); err != nil {
		return data.Spec{}, fmt.Errorf("datasets: %w", err)
	}
	return spec, nil
}

// setFolds clears the fraction of the part that the folds rotate.
func (s Split) setFolds(spec *data.Spec, b *benchmark) error {
	switch {
	case s.Folds == 0 && s.Fold == 0:
		return nil
	case s.Folds < 2:
		return fmt.Errorf("datasets: Split.Folds is %d; a cross-validation needs 2 or more, such as 5", s.Folds)
	case s.Fold < 0 || s.Fold > s.Folds:
		return fmt.Errorf("datasets: Split.Fold is %d; the folds are numbered 1 to %d", s.Fold, s.Folds)
	case s.Test == 0 && b.official == 0:
		spec.Test = 0
	case s.Validation != 0:
		return fmt.Errorf("datasets: the test rows of %s are fixed, so Split.Folds rotates the validation rows; "+
			"leave Split.Validation out", b.name)
	default:
		spec.Validation = 0
	}
	spec.Folds, spec.Fold = s.Folds, cmp.Or(s.Fold, 1)
	return nil
}

// splitOf returns the settings of a spec, without a Source.
func splitOf(spec data.Spec) Split {
	return Split{
		Test: spec.Test, Validation: spec.Validation, Seed: spec.Seed, Folds: spec.Folds, Fold: spec.Fold,
		PerClass: spec.PerClass, SubsetSeed: spec.SubsetSeed, Scaling: scalingOf(spec),
	}
}

func checkFraction(field string, x float64) error {
	if x >= 0 && x < 1 {
		return nil
	}
	return fmt.Errorf("datasets: Split.%s is %v; give a fraction between 0 and 1, such as 0.25, or 0 for the default",
		field, x)
}
