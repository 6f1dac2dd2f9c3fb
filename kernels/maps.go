package kernels

import (
	"cmp"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/nn"
)

// RFF is Rahimi and Recht's random Fourier features, √(2/D)·cos(x·Ω + b), for
// a kernel whose spectrum is known: [RBF], [Laplacian], [Matern], [RationalQuadratic], [Periodic],
// [SpectralMixture], a [Spectral] kernel, and what [Sum], [Product], [Columns] and [Amplitude] make of those.
type RFF struct {
	Kernel   Kernel // default RBF{}
	Features int    // D; default 2048

	// Pairs gives √(2/D)·[cos(x·Ω), sin(x·Ω)] instead, with half as many frequencies and no phases.
	Pairs bool
	// Orthogonal makes each run of as many frequencies as inputs orthogonal (Yu et al., 2016).
	Orthogonal bool
	// Frequencies, if not nil, is Ω, with a row an input. Then there is no Kernel.
	Frequencies mat.Matrix

	Seed uint64
}

// Fit draws the map for rows like x's.
func (f RFF) Fit(x mat.Matrix) (_ *Map, err error) {
	defer wrap(&err)
	spec := nn.Fourier{Features: f.Features, Pairs: f.Pairs, Orthogonal: f.Orthogonal, Given: nn.Take(f.Frequencies)}
	if spec.Given == nil || f.Kernel != nil {
		spec.Kernel, err = takeApart(f.Kernel)
	}
	err = cmp.Or(err, spec.Given.Check("Frequencies", false))
	if err == nil {
		spec, err = spec.Resolve()
	}
	if err != nil {
		return nil, err
	}
	return fit(x, &spec.Kernel, &spec, f.Seed, f.initialise)
}

// Fastfood is the map of Le, Sarlós and Smola (2013): Fourier features whose
// frequencies are applied by Hadamard transforms, in time D·log d and not D·d.
// It is for [RBF], [Matern], [RationalQuadratic] and the Euclidean [Laplacian].
type Fastfood struct {
	Kernel   Kernel // default RBF{}
	Features int    // D; default 2048
	Seed     uint64
}

// Fit draws the map for rows like x's.
func (f Fastfood) Fit(x mat.Matrix) (_ *Map, err error) {
	defer wrap(&err)
	spec := nn.Fastfood{Features: f.Features}
	spec.Kernel, err = takeApart(f.Kernel)
	if err == nil {
		spec, err = spec.Resolve()
	}
	if err != nil {
		return nil, err
	}
	return fit(x, &spec.Kernel, &spec, f.Seed, f.initialise)
}

// Nystrom is the map [k(x, l₁), …, k(x, lₘ)]·W, for any kernel, where the
// landmarks l are rows of the data and W·Wᵀ is the inverse of their Gram matrix.
type Nystrom struct {
	Kernel    Kernel // default RBF{}
	Landmarks int    // m; default 256. If there are fewer rows, some repeat.
	Sampling  Sampling
	Labels    []int      // a class for each row, which ByClass needs
	Given     mat.Matrix // if not nil, the landmarks, a row each
	Rank      int        // if not 0, how many features to keep: those of the largest eigenvalues
	Seed      uint64
}

// Sampling is a way to choose landmarks. The zero Sampling is uniform, without
// replacement. The last three choose among 4,096 random rows, or four for each
// landmark if that is more.
type Sampling string

// The other ways.
const (
	// WithReplacement is uniform, and may draw a row twice.
	WithReplacement Sampling = "with replacement"
	// ByClass takes equally many from each class, as far as the classes have rows.
	ByClass Sampling = "by class"
	// KMeans is k-means++ seeding: it favours rows far from the landmarks so far.
	KMeans Sampling = "k-means++"
	// DrineasMahoney draws with replacement and probability p ∝ k(x, x)², and scales
	// each landmark by 1/√(m·p). Where k(x, x) is constant, as for RBF, it is uniform.
	DrineasMahoney Sampling = "Drineas-Mahoney"
	// Leverage favours rows that the others explain least, by their ridge leverage scores.
	Leverage Sampling = "ridge leverage"
)

// Fit chooses the landmarks among x's rows.
func (f Nystrom) Fit(x mat.Matrix) (_ *Map, err error) {
	defer wrap(&err)
	spec := nn.Nystrom{Count: f.Landmarks, Sampling: nn.Sampling(f.Sampling), Rank: f.Rank, Given: nn.Take(f.Given)}
	spec.Kernel, err = takeApart(f.Kernel)
	if err == nil && spec.Given != nil {
		_, err = checked("Given", f.Given, 0, spec.Kernel)
	}
	if err == nil {
		spec, err = spec.Resolve()
	}
	if err != nil {
		return nil, err
	}
	if f.Sampling == ByClass && f.Labels == nil {
		return nil, errors.New("sampling by class needs Labels")
	}
	return fit(x, &spec.Kernel, &spec, f.Seed, f.initialise)
}
