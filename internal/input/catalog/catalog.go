// Package catalog has the data sets that a source can name: the built-in ones, a user's file, and rows in memory.
// It turns one of them and the settings of a split into a [data.Spec], and a spec into rows.
//
// Its errors are shown to the users of package datasets, and so they begin with that name.
package catalog

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// The names of the built-in sets.
const (
	MNIST          = "MNIST"
	FashionMNIST   = "Fashion-MNIST"
	CIFAR10        = "CIFAR-10"
	CIFAR100       = "CIFAR-100"
	CIFAR100Coarse = "CIFAR-100, coarse"
	SVHN           = "SVHN"
	Spambase       = "Spambase"
	Titanic        = "Titanic"
)

var builtIn = [...]*Entry{&mnist, &fashion, &cifar10, &cifar100, &coarse, &svhn, &spambase, &titanic}

// Entry is what is known of a data set without reading it, and how to read it.
type Entry struct {
	name     string
	credit   string
	digest   string // of the decoded content; stored runs are keyed by it
	rows     int
	official int        // rows that the set itself names for testing
	classes  int        // 0 in a regression
	inputs   string     // names its images, if another set has them too
	table    bool       // whether it takes a scaling. Every matrix does, since its spec does not say what it holds
	image    data.Shape // of a built-in set of images
	format   format

	inUse inUse
}

// A format reads all the rows of an entry, or fails if they are not those of its digest.
type format interface {
	read(ctx context.Context, e *Entry, status func(string)) (*data.Set, error)
}

// Named returns the built-in set of a name, or nil.
func Named(name string) *Entry {
	for _, e := range builtIn {
		if e.name == name {
			return e
		}
	}
	return nil
}

// OfSpec returns the set of a spec, which may come from a model file and is therefore checked.
func OfSpec(spec data.Spec) (*Entry, error) {
	e := Named(spec.Name)
	switch {
	case spec.File != nil:
		e = fileEntry(spec)
	case spec.Rows > 0:
		e = matrixEntry(spec)
	case e == nil:
		return nil, fmt.Errorf("datasets: this version of the library has no data set named %q; "+
			"use the version that made the run", spec.Name)
	}
	if spec.Digest != e.digest {
		return nil, fmt.Errorf("datasets: %s with the digest %q is not this library's, whose digest is %q; "+
			"use the version that made the run", e.name, spec.Digest, e.digest)
	}
	if _, err := e.Spec(e.SplitOf(spec)); err != nil {
		return nil, err
	}
	return e, nil
}

// Name returns the set's label.
func (e *Entry) Name() string { return e.name }

// Credit says who made a built-in set, and gives its licence.
func (e *Entry) Credit() string { return e.credit }

// DefaultTest returns the fraction of the rows to test on, which is 0 if the set has its own test rows.
func (e *Entry) DefaultTest() float64 {
	if e.official > 0 {
		return 0
	}
	return data.DefaultTest
}

var opens atomic.Int64

// Opens returns how often this process has called [Open]. Tests tell from it that a stored run reads no data.
func Opens() int64 { return opens.Load() }

// Open reads and splits the data. It tells status, which may be nil, of slow work such as a download.
// It obeys [data.Offline] and [data.AsStage].
func Open(ctx context.Context, spec data.Spec, status func(string)) (*data.Set, error) {
	opens.Add(1)
	e, err := OfSpec(spec)
	if err != nil {
		return nil, err
	}
	if status == nil {
		status = func(string) {}
	}
	set, err := e.open(ctx, spec, status)
	if err == nil {
		set, err = set.InContext(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", e.name, err)
	}
	return set, nil
}

// open splits the rows that another split is using, or else reads them.
func (e *Entry) open(ctx context.Context, spec data.Spec, status func(string)) (set *data.Set, err error) {
	if err := e.inUse.lock(ctx); err != nil {
		return nil, err
	}
	defer e.inUse.unlock()
	set = e.inUse.any()
	if set == nil {
		set, err = e.format.read(ctx, e, status)
		if err != nil {
			return nil, err
		}
	}
	set, err = set.Split(spec, e.official)
	if err != nil {
		return nil, err
	}
	e.inUse.add(set)
	return set, nil
}
