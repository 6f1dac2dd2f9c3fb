package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Spectrum is a kernel's spectral density. By Bochner's theorem, a kernel that depends only
// on x − y is Variance times the mean of cos(w·(x − y)) over frequencies w from it.
// One of the three functions is set.
type Spectrum struct {
	// Unit is the size of the frequencies, or 0 if that is not known.
	Unit float64
	// Variance is k(x, x). A family may leave it at 0 for 1.
	Variance float64

	// Stretch is for a kernel of ‖x − y‖ alone. A frequency is a standard normal vector times Unit times its draw.
	Stretch func(rng *random.Stream) float64
	// Coordinate is for a frequency whose coordinates are independent. Each is Unit times its draw.
	Coordinate func(rng *random.Stream) float64
	// Draw sets a whole frequency, which starts at zero.
	Draw func(w []float64, rng *random.Stream)
}

// errNoSpectrum is the answer of a family that is not stationary.
var errNoSpectrum = errors.New("is not a function of x − y, so it has no Fourier features; use Nystrom")

// Spectrum returns k's, or says why it has none.
func (k Kernel) Spectrum() (Spectrum, error) {
	s, err := k.Family.spectrum(k.gamma())
	if err != nil {
		return Spectrum{}, fmt.Errorf("%s %w", k.Name, err)
	}
	s.Variance = cmp.Or(s.Variance, 1)
	return s, nil
}

// Variance returns k(x, x) for a kernel that has a spectrum, and otherwise 1.
func (k Kernel) Variance() float64 {
	if !k.Present() {
		return 1
	}
	s, _ := k.Spectrum() // with an error it is zero
	return cmp.Or(s.Variance, 1)
}

// Unit returns the size of k's frequencies, or 0 if it has none or that is not known.
func (k Kernel) Unit() float64 {
	if !k.Present() {
		return 0
	}
	s, _ := k.Spectrum() // with an error it is zero
	return s.Unit
}

// Isotropic reports whether the frequencies are known to be alike in every direction.
func (s Spectrum) Isotropic() bool { return s.Stretch != nil }

// add draws one frequency, and adds it to w.
func (s Spectrum) add(w []float64, rng *random.Stream) {
	switch {
	case s.Draw != nil:
		drawn := make([]float64, len(w))
		s.Draw(drawn, rng)
		floats.Add(w, drawn)
	case s.Coordinate != nil:
		for i := range w {
			w[i] += s.Unit * s.Coordinate(rng)
		}
	default:
		length := s.Unit * s.Stretch(rng)
		for i := range w {
			w[i] += length * rng.Normal()
		}
	}
}

// Frequencies draws so many, as the columns of an inputs×count matrix. Only isotropic ones can be orthogonal.
func (k Kernel) Frequencies(scope random.Scope, inputs, count int, orthogonal bool) ([]float32, error) {
	s, err := k.Spectrum()
	if err != nil {
		return nil, err
	}
	values, rng := make([]float32, inputs*count), scope.Stream("frequencies")
	switch {
	case s.Draw != nil:
		w := make([]float64, inputs)
		for j := range count {
			clear(w)
			s.Draw(w, rng)
			for i, x := range w {
				if !(math.Abs(x) <= math.MaxFloat32) {
					return nil, fmt.Errorf("%s's Frequency drew %v; frequencies must be finite", k.Name, x)
				}
				values[i*count+j] = float32(x)
			}
		}
	case s.Coordinate != nil:
		for i := range values {
			values[i] = float32(s.Unit * s.Coordinate(rng))
		}
	case orthogonal:
		orthogonalNormals(values, inputs, s.lengths(scope, count), rng)
	default:
		normals(values, s.lengths(scope, count), rng)
	}
	return values, nil
}

// lengths draws what turns so many standard normal vectors into isotropic frequencies.
func (s Spectrum) lengths(scope random.Scope, count int) []float64 {
	lengths, rng := make([]float64, count), scope.Stream("lengths")
	for j := range lengths {
		lengths[j] = s.Unit * s.Stretch(rng)
	}
	return lengths
}

// normals sets each column to a standard normal vector times its factor.
func normals(values []float32, factors []float64, rng *random.Stream) {
	rng.Normals(len(values), func(first int, draws []float64) {
		column := first % len(factors)
		for i, draw := range draws {
			values[first+i] = float32(factors[column] * draw)
			column++
			if column == len(factors) {
				column = 0
			}
		}
	})
}

// orthogonalNormals is normals, with each run of as many columns as rows orthogonal (Yu et al., 2016).
func orthogonalNormals(values []float32, rows int, factors []float64, rng *random.Stream) {
	basis := mat.NewDense(min(rows, len(factors)), rows, nil)
	for j, factor := range factors {
		w := basis.RawRowView(j % rows)
		for i := range w {
			w[i] = rng.Normal()
		}
		linalg.Orthonormalise(w, basis, j%rows)
		length := factor * math.Sqrt(SquaredNormals(rows, rng))
		for i, x := range w {
			values[i*len(factors)+j] = float32(length * x)
		}
	}
}

// SquaredNormals draws the sum of the squares of n standard normal numbers, which is χ² with n degrees of freedom.
func SquaredNormals(n int, rng *random.Stream) (sum float64) {
	for range n {
		x := rng.Normal()
		sum += x * x
	}
	return sum
}
