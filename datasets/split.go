package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// None leaves a part empty, as [Split].Test or Validation. Its rows are split like the others, so
// with None for both every row is trained on.
const None = -1

// Split is a [Source] that says how another is divided into training, validation
// and test rows. A bare source means Split{Source: it}.
//
// The test rows are drawn first, then the validation rows from the rest, each at
// random with every class in proportion. Only a part that is [None] may be empty.
// Sizes are rounded to the nearest row, but for a [File] of over 200 rows. There a row's part follows
// from what it holds, so it stays the same as the file grows, and the parts only come near their sizes.
//
// Rows that share an identifier stay in one part, and so do copies that chance does not explain.
// A File may name a column that the parts must obey: its Group, Time or Part.
//
// A Split of a Split does not divide twice: it replaces the settings that it gives
// and keeps those that it leaves at zero. So Split{Source: s, Seed: 2} redraws any s.
// One with [None] for both parts also drops the other's Folds.
type Split struct {
	Source Source

	// Test is the fraction of all rows to test on. Zero means the official test
	// set, or 0.1 if there is none. Any other value pools an official test set
	// with the other rows and draws a new one, and [None] pools it and draws none.
	Test float64

	// Validation is the fraction of the other rows to validate on. Zero means 0.2.
	// With [None] they are all trained on, and the test rows stay the same.
	Validation float64

	// Seed draws the split, and nothing else.
	Seed uint64

	// Folds, if it is set, makes this one split of a cross-validation. The rows are
	// dealt into that many folds, every class in proportion, and the one numbered
	// Fold is tested on; the validation rows are drawn from the others. So over all
	// the folds each row is tested once, by a model that never saw it.
	//
	// If the test rows are fixed, by Test or by an official test set, they stay as
	// they are and the folds rotate the validation rows instead. Use that form to
	// choose settings: in the other, one fold's validation rows are another's test rows.
	// A Test of None counts as fixed.
	Folds int

	// Fold is from 1 to Folds. Zero means 1.
	Fold int

	// PerClass, if it is set, keeps only so many training rows of each class. The
	// validation and test rows stay as they are, so each stage of a chain may have its own.
	PerClass int

	// SubsetSeed draws those rows. Under one seed, a smaller subset is part of a larger.
	SubsetSeed uint64

	// Scaling is what becomes of a table's numbers. It is learned on the training rows.
	Scaling Scaling
}

const maxNesting = 1000 // reached only by a *Split that contains itself

func (s Split) asSplit() Split { return s }

// String returns the name of the data, followed by the settings that are not the defaults.
func (s Split) String() string {
	s, b, err := flatten(s)
	if err != nil {
		return "no data"
	}
	s = s.withoutDefaults(b)
	var settings []string
	if s.Seed != 0 {
		settings = append(settings, fmt.Sprintf("split %d", s.Seed))
	}
	if s.Folds != 0 {
		settings = append(settings, fmt.Sprintf("fold %d of %d", cmp.Or(s.Fold, 1), s.Folds))
	}
	if s.Test != 0 {
		settings = append(settings, partLabel("test", s.Test))
	}
	if s.Validation != 0 {
		settings = append(settings, partLabel("validation", s.Validation))
	}
	if s.PerClass != 0 {
		settings = append(settings, fmt.Sprintf("%d a class", s.PerClass))
	}
	if s.PerClass != 0 && s.SubsetSeed != 0 {
		settings = append(settings, fmt.Sprintf("subset %d", s.SubsetSeed))
	}
	if s.Scaling != "" {
		settings = append(settings, string(s.Scaling))
	}
	if settings == nil {
		return b.String()
	}
	return fmt.Sprintf("%s (%s)", b, strings.Join(settings, ", "))
}

func partLabel(part string, fraction float64) string {
	if fraction == None {
		return "no " + part
	}
	return fmt.Sprintf("%s %.6g%%", part, 100*fraction)
}

// flatten merges the Splits around a bare source into one, and returns that source too.
func flatten(source Source) (Split, bare, error) {
	var flat Split
	for depth := range maxNesting {
		if absent(source) {
			if depth == 0 {
				return Split{}, nil, errors.New("datasets: no source is given; name one, such as datasets.Spambase")
			}
			return Split{}, nil, errors.New("datasets: Split.Source is nil; name the data to split, " +
				"such as datasets.Spambase")
		}
		s := source.asSplit()
		if flat.Test == None && flat.Validation == None {
			s.Folds, s.Fold = 0, 0 // so that a run that was chosen on folds can be fitted on every row
		}
		flat = Split{
			Test:       cmp.Or(flat.Test, s.Test),
			Validation: cmp.Or(flat.Validation, s.Validation),
			Seed:       cmp.Or(flat.Seed, s.Seed),
			Folds:      cmp.Or(flat.Folds, s.Folds),
			Fold:       cmp.Or(flat.Fold, s.Fold),
			PerClass:   cmp.Or(flat.PerClass, s.PerClass),
			SubsetSeed: cmp.Or(flat.SubsetSeed, s.SubsetSeed),
			Scaling:    cmp.Or(flat.Scaling, s.Scaling),
		}
		if inner, ok := source.(bare); ok {
			return flat, inner, nil
		}
		source = s.Source
	}
	return Split{}, nil, errors.New("datasets: a Split is its own Source; name the data to split, " +
		"such as datasets.Spambase")
}

// withoutDefaults clears the fractions of a flat split of b that spell out a default.
func (s Split) withoutDefaults(b bare) Split {
	if s.Test == b.defaultTest() && s.Folds == 0 {
		s.Test = 0
	}
	if s.Validation == data.DefaultValidation {
		s.Validation = 0
	}
	return s
}
