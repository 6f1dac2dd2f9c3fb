package datasets

import (
	"context"

	"github.com/hybridnet-go/lab/internal/input/catalog"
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

// benchmark is the Source of a benchmark set. Being only a name, it can be
// copied, compared and printed like the rest of a run.
type benchmark string

const (
	mnistName    benchmark = catalog.MNIST
	fashionName  benchmark = catalog.FashionMNIST
	cifar10Name  benchmark = catalog.CIFAR10
	cifar100Name benchmark = catalog.CIFAR100
	coarseName   benchmark = catalog.CIFAR100Coarse
	svhnName     benchmark = catalog.SVHN
	spambaseName benchmark = catalog.Spambase
	titanicName  benchmark = catalog.Titanic
)

func (b benchmark) String() string       { return string(b) }
func (b benchmark) asSplit() Split       { return Split{Source: b} }
func (b benchmark) defaultTest() float64 { return catalog.Named(string(b)).DefaultTest() }

func (b benchmark) entry(context.Context) (*catalog.Entry, error) {
	return catalog.Named(string(b)), nil
}

// SpecOf lets the rest of the library call specOf, through its package sources, with no name in the API.
func (benchmark) SpecOf(src Source) (data.Spec, error) { return specOf(context.Background(), src) }

// SourceOf does the same for sourceOf.
func (benchmark) SourceOf(spec data.Spec) (Source, error) { return sourceOf(spec) }
