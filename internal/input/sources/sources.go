// Package sources takes a [datasets.Source] to its canonical form, and reads its rows.
package sources

import (
	"context"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// SpecOf checks a source and returns its canonical form.
func SpecOf(src datasets.Source) (data.Spec, error) { return data.SpecOf(src) }

// FromSpec is the inverse of SpecOf.
func FromSpec(spec data.Spec) (datasets.Source, error) {
	src, err := data.SourceOf(spec)
	if err != nil {
		return nil, err
	}
	return src.(datasets.Source), nil
}

// Open reads and splits the data. It tells status, which may be nil, of slow work such as a download.
func Open(ctx context.Context, spec data.Spec, status func(string)) (*data.Set, error) {
	return data.Open(ctx, spec, status)
}
