package nn

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// By Bochner's theorem, a kernel that depends only on x − y is the mean of
// cos(w·(x − y)) over frequencies w from its spectral density.

// checkSpectrum reports why k has no frequencies to draw, or none that are alike in every direction.
func (k Kernel) checkSpectrum(isotropic bool, needs string) error {
	switch {
	case k.Family == Gaussian || k.Family == Matern:
		return nil
	case k.Family == Own && k.Frequency == nil:
		return fmt.Errorf("%s has no Frequency method to draw from its spectral density; "+
			"give it one (see kernels.Spectral), or use Nystrom", k.Name)
	case k.Family != Manhattan && k.Family != Own:
		return fmt.Errorf("%s is not a function of x − y, so it has no Fourier features; use Nystrom", k.Name)
	case isotropic:
		return fmt.Errorf("%s a kernel known to depend on ‖x−y‖ alone, which %s is not; use plain RFF", needs, k.Name)
	}
	return nil
}

// Unit is the size of a built-in kernel's frequencies.
func (k Kernel) Unit() float64 {
	if k.Family == Gaussian {
		return math.Sqrt(2 * k.Gamma)
	}
	return k.Gamma
}

// stretch draws what turns a standard normal vector into a frequency, in units.
// Matérn's frequencies follow Student's t with 2ν degrees of freedom.
func (k Kernel) stretch(rng *random.Stream) float64 {
	if k.Family != Matern {
		return 1
	}
	return math.Sqrt(float64(k.Degree) / chiSquared(k.Degree, rng))
}

func chiSquared(degrees int, rng *random.Stream) (sum float64) {
	for range degrees {
		x := rng.Normal()
		sum += x * x
	}
	return sum
}

// frequencies draws count of them, as the columns of an inputs×count matrix.
func (k Kernel) frequencies(scope random.Scope, inputs, count int, orthogonal bool) ([]float32, error) {
	values, rng := make([]float32, inputs*count), scope.Stream("frequencies")
	switch k.Family {
	case Own:
		w, source := make([]float64, inputs), rand.New(rng)
		for j := range count {
			clear(w)
			k.Frequency(w, source)
			for i, x := range w {
				values[i*count+j] = float32(x)
				if !(math.Abs(x) <= math.MaxFloat32) {
					return nil, fmt.Errorf("%s's Frequency drew %v; frequencies must be finite", k.Name, x)
				}
			}
		}
		return values, nil
	case Manhattan:
		for i := range values {
			values[i] = float32(k.Gamma * math.Tan(math.Pi*(rng.Float64()-0.5))) // Cauchy
		}
		return values, nil
	}
	lengths, stretches := make([]float64, count), scope.Stream("lengths")
	for j := range lengths {
		lengths[j] = k.Unit() * k.stretch(stretches)
	}
	if orthogonal {
		orthogonalNormals(values, inputs, lengths, rng)
		return values, nil
	}
	rng.Normals(len(values), func(first int, draws []float64) {
		for i, j := 0, first%count; i < len(draws); i, j = i+1, j+1 {
			if j == count {
				j = 0
			}
			values[first+i] = float32(lengths[j] * draws[i])
		}
	})
	return values, nil
}

// orthogonalNormals sets each column to a standard normal vector times its
// factor, with each run of as many columns as rows orthogonal (Yu et al., 2016).
func orthogonalNormals(values []float32, rows int, factors []float64, rng *random.Stream) {
	basis := mat.NewDense(min(rows, len(factors)), rows, nil)
	for j, factor := range factors {
		w := basis.RawRowView(j % rows)
		for i := range w {
			w[i] = rng.Normal()
		}
		orthonormalise(w, basis, j%rows)
		length := factor * math.Sqrt(chiSquared(rows, rng))
		for i, x := range w {
			values[i*len(factors)+j] = float32(length * x)
		}
	}
}
