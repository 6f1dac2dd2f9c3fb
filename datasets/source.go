package datasets

import (
	"context"

	"github.com/hybridnet-go/lab/internal/input/catalog"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// Source names data, and reads nothing until it is needed. It is one of this
// package's benchmark sets, a [File], a [Matrix], or a [Split] of any of them.
type Source interface {
	// String returns a short label, such as "Spambase" or "Spambase (split 3)".
	String() string

	// asSplit returns a Split itself, and Split{Source: it} for a bare source.
	asSplit() Split
}

// bare is a Source that is not a Split.
type bare interface {
	Source
	// defaultTest returns the fraction to test on that a label leaves out. It reads nothing.
	defaultTest() float64
	// entry returns what is known of the rows. Only a File may have to be read for that.
	entry(context.Context) (*catalog.Entry, error)
}

// held is a Matrix that has been copied and hashed, or a File that has been hashed.
type held struct {
	rows       *catalog.Entry
	byPosition bool // they are split as in the first release, which made their model
}

func (h held) String() string                                { return h.rows.Name() }
func (h held) asSplit() Split                                { return Split{Source: h} }
func (h held) defaultTest() float64                          { return h.rows.DefaultTest() }
func (h held) entry(context.Context) (*catalog.Entry, error) { return h.rows, nil }

// specOf checks a source and returns its canonical form.
func specOf(ctx context.Context, src Source) (data.Spec, error) {
	s, inner, err := flatten(src)
	if err != nil {
		return data.Spec{}, err
	}
	entry, err := inner.entry(ctx)
	if err != nil {
		return data.Spec{}, err
	}
	spec, err := entry.Spec(catalog.Split{
		Test: s.Test, Validation: s.Validation, Seed: s.Seed,
		Folds: s.Folds, Fold: s.Fold,
		PerClass: s.PerClass, SubsetSeed: s.SubsetSeed,
		Scaling: string(s.Scaling),
	})
	if h, ok := inner.(held); ok && h.byPosition {
		spec.ByContent = false
	}
	return spec, err
}

// sourceOf is the inverse of specOf. It leaves out the settings that are the defaults.
func sourceOf(spec data.Spec) (Source, error) {
	entry, err := catalog.OfSpec(spec)
	if err != nil {
		return nil, err
	}
	var inner bare = benchmark(spec.Name)
	if spec.Rows > 0 {
		inner = held{rows: entry, byPosition: !spec.ByContent}
	}
	s := entry.SplitOf(spec)
	split := Split{
		Test: s.Test, Validation: s.Validation, Seed: s.Seed,
		Folds: s.Folds, Fold: s.Fold,
		PerClass: s.PerClass, SubsetSeed: s.SubsetSeed,
		Scaling: Scaling(s.Scaling),
	}.withoutDefaults(inner)
	if split == (Split{}) {
		return inner, nil
	}
	split.Source = inner
	return split, nil
}
