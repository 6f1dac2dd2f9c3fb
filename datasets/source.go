package datasets

import (
	"context"
	"errors"
	"fmt"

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
	defaultTest() float64
	// load returns what is known of the rows. Only a File may have to be read for that.
	load(context.Context) (*benchmark, error)
}

func init() {
	data.SpecOf, data.SourceOf, data.Open = specOf, sourceOf, open
}

var errNoSource = errors.New("datasets: no source is given; name one, such as datasets.Spambase")

// specOf is data.SpecOf.
func specOf(source any) (data.Spec, error) {
	s, ok := source.(Source)
	if source == nil {
		return data.Spec{}, errNoSource
	} else if !ok {
		return data.Spec{}, fmt.Errorf("datasets: a %T is not a source; name one, such as datasets.Spambase", source)
	}
	return specWithin(context.Background(), s)
}

func specWithin(ctx context.Context, s Source) (data.Spec, error) {
	split, inner, err := flatten(s)
	if err != nil {
		return data.Spec{}, err
	}
	b, err := inner.load(ctx)
	if err != nil {
		return data.Spec{}, err
	}
	spec, err := split.spec(b)
	if _, old := inner.(byPosition); !old {
		spec.ByContent = spec.Rows > 0
	}
	return spec, err
}

// byPosition is the rows of a model of the first release, which are split as they were then.
type byPosition struct{ held }

func (p byPosition) asSplit() Split { return Split{Source: p} }

// sourceOf is data.SourceOf.
func sourceOf(spec data.Spec) (any, error) {
	b, err := benchmarkOf(spec)
	if err != nil {
		return nil, err
	}
	var inner bare = b.name
	if spec.ByContent {
		inner = held{b}
	} else if spec.Rows > 0 {
		inner = byPosition{held{b}}
	}
	split := splitOf(spec).withoutDefaults(inner)
	if split == (Split{}) {
		return inner, nil
	}
	split.Source = inner
	return split, nil
}
