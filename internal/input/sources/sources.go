// Package sources takes a [datasets.Source] to its canonical form, and reads its rows.
package sources

import (
	"context"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/catalog"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// converter looks inside any Source. Only package datasets can do that, and it exports no name that its users
// need not call. So these are methods of the unexported type of its benchmark sets.
type converter interface {
	SpecOf(datasets.Source) (data.Spec, error)
	SourceOf(data.Spec) (datasets.Source, error)
}

var convert = datasets.Spambase.(converter)

// SpecOf checks a source and returns its canonical form. It reads no data, but for a file that it has not met before.
func SpecOf(src datasets.Source) (data.Spec, error) { return convert.SpecOf(src) }

// FromSpec is the inverse of SpecOf.
func FromSpec(spec data.Spec) (datasets.Source, error) { return convert.SourceOf(spec) }

// Open is [catalog.Open], which code that has only a spec may call without importing package datasets.
func Open(ctx context.Context, spec data.Spec, status func(string)) (*data.Set, error) {
	return catalog.Open(ctx, spec, status)
}
