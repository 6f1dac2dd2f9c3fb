package datasets

import (
	"context"
	"fmt"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// The benchmark sets. Each is exactly the official data, checked whenever it is read.
var (
	// MNIST is 70,000 handwritten digits of 28×28 grey pixels, the last 10,000
	// being the official test set. It is downloaded (12 MB) unless it is found.
	MNIST Source = mnistName

	// FashionMNIST is 70,000 pictures of ten kinds of clothing, in MNIST's
	// format. It is downloaded (31 MB) unless it is found.
	FashionMNIST Source = fashionName

	// CIFAR10 is 60,000 photographs of 32×32 colour pixels in ten classes, the last
	// 10,000 being the official test set. It is downloaded (170 MB) unless it is found.
	CIFAR10 Source = cifar10Name

	// CIFAR100 is as many others in 100 classes. It is downloaded (169 MB) unless it is found.
	CIFAR100 Source = cifar100Name

	// CIFAR100Coarse is the images of [CIFAR100] in their 20 superclasses.
	CIFAR100Coarse Source = coarseName

	// SVHN is 99,289 digits of house numbers in 32×32 colour pixels, the last 26,032 being the
	// official test set, without the "extra" images. It is downloaded (246 MB) unless it is found.
	SVHN Source = svhnName

	// Spambase is 4,601 e-mails, 1,813 of them spam, each described by 57
	// frequencies of words, characters and capitals. It is embedded.
	Spambase Source = spambaseName

	// Titanic is the 2,201 people aboard, 711 of whom survived, described by
	// three categories: class, age and sex. It is embedded.
	Titanic Source = titanicName
)

var benchmarks = [...]*benchmark{&mnist, &fashion, &cifar10, &cifar100, &coarse, &svhn, &spambase, &titanic}

// benchmarkName is the Source of a benchmark set. Being only a name, it can be
// copied, compared and printed like the rest of a run.
type benchmarkName string

func (n benchmarkName) String() string { return string(n) }

func (n benchmarkName) asSplit() Split { return Split{Source: n} }

func (n benchmarkName) defaultTest() float64 { return n.lookUp().defaultTest() }

func (n benchmarkName) load(context.Context) (*benchmark, error) { return n.lookUp(), nil }

// lookUp returns the set of this name, or nil.
func (n benchmarkName) lookUp() *benchmark {
	for _, b := range benchmarks {
		if b.name == n {
			return b
		}
	}
	return nil
}

// benchmark is what is known of a set without reading it, and how to read it.
type benchmark struct {
	name     benchmarkName
	credit   string
	digest   string // of the decoded content; stored runs are keyed by it
	rows     int
	official int    // rows at the end that are the official test set
	classes  int    // 0 in a regression
	inputs   string // names its images, if another set has them too
	format   format

	inUse inUse
}

// A format reads all the rows of a benchmark set, or fails if they are not the pinned ones.
type format interface {
	read(ctx context.Context, b *benchmark, status func(string)) (*data.Set, error)
}

func (b *benchmark) defaultTest() float64 {
	if b.official > 0 {
		return 0
	}
	return defaultTest
}

// benchmarkOf returns the set of a spec, which may come from a file and is therefore checked.
func benchmarkOf(spec data.Spec) (*benchmark, error) {
	b := benchmarkName(spec.Name).lookUp()
	if spec.File != nil {
		b = fileRows(spec)
	} else if spec.Rows > 0 {
		b = heldRows(spec)
	}
	if b == nil {
		return nil, fmt.Errorf("datasets: this version of the library has no data set named %q; "+
			"use the version that made the run", spec.Name)
	}
	if spec.Digest != b.digest {
		return nil, fmt.Errorf("datasets: %s with the digest %q is not this library's, whose digest is %q; "+
			"use the version that made the run", b.name, spec.Digest, b.digest)
	}
	if _, err := splitOf(spec).spec(b); err != nil {
		return nil, err
	}
	return b, nil
}

// open is data.Open.
func open(ctx context.Context, spec data.Spec, status func(string)) (*data.Set, error) {
	b, err := benchmarkOf(spec)
	if err != nil {
		return nil, err
	}
	if status == nil {
		status = func(string) {}
	}
	set, err := b.open(ctx, spec, status)
	if err == nil {
		set, err = set.InContext(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", b.name, err)
	}
	return set, nil
}

func (b *benchmark) open(ctx context.Context, spec data.Spec, status func(string)) (*data.Set, error) {
	if err := b.inUse.lock(ctx); err != nil {
		return nil, err
	}
	defer b.inUse.unlock()
	set := b.inUse.any()
	var err error
	if set == nil {
		set, err = b.format.read(ctx, b, status)
		if err != nil {
			return nil, err
		}
	}
	set, err = set.Split(spec, b.official)
	if err != nil {
		return nil, err
	}
	b.inUse.add(set)
	return set, nil
}
