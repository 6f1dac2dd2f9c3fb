package nn

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

const (
	// eigenFloor is the share of the largest eigenvalue under which one counts as
	// zero. Smaller ones would magnify the float32 rounding of the kernel's values.
	eigenFloor = 1e-6

	// mostEigen is the most landmarks whose W is the symmetric root by default. Above
	// it the eigendecomposition takes seconds, and a Cholesky factor a fiftieth of that.
	mostEigen = 512
)

// ErrNotFinite is the error for a matrix that cannot be factored.
var ErrNotFinite = errors.New("the kernel's values are not all finite; check its settings and the layer's inputs")

// factor sets W so that W·Wᵀ inverts the landmarks' Gram matrix K. So does W·R for
// any rotation R. The layers above have learned from the features as they were, so
// if turn is set it takes the R that changes those least, as functions of the layer's input.
func (l *nystrom) factor(d compute.Device, landmarks compute.Matrix, turn bool) error {
	gram, err := ToHost(d, l.Kernel.Gram(d, landmarks, landmarks))
	if err != nil {
		return err
	}
	return l.factorGram(d, gram, landmarks, turn)
}

// Factor sets the W of a placed, adaptive Nyström map from its landmarks' Gram matrix.
func Factor(d compute.Device, l Layer, gram *mat.Dense) error {
	return l.(*nystrom).factorGram(d, gram, compute.Matrix{}, false)
}

// factorGram is factor, given K. It needs the landmarks only to turn or to pin them.
func (l *nystrom) factorGram(d compute.Device, gram *mat.Dense, landmarks compute.Matrix, turn bool) error {
	if !Finite(mat.Sum(gram)) {
		return ErrNotFinite
	}
	// Drineas and Mahoney factor D·K·D and scale the kernel's values by D as well.
	k, scale := gram, func(int) float64 { return 1 }
	if l.Sampling == Weighted {
		scales := fetch(d, l.scales.Value).RawRowView(0)
		k, scale = &mat.Dense{}, func(i int) float64 { return scales[i] }
		k.Apply(func(i, j int, v float64) float64 { return scales[i] * v * scales[j] }, gram)
	}
	var w *mat.Dense
	var epsilon float64
	var err error
	if sym := symmetric(k); l.Rank == 0 && !l.Kernel.indefinite() && (l.Exact || l.Count > mostEigen) {
		w, epsilon = inverseCholesky(sym)
	} else if w, err = inverseRoot(sym, l.Rank, !l.Kernel.indefinite()); err != nil {
		return err
	}
	for i := range l.Count {
		floats.Scale(scale(i), w.RawRowView(i))
	}
	next := compute.Upload(d, l.Count, l.Outputs(), Narrow(w))
	if turn {
		jitter := make([]float32, l.Count)
		for i := range jitter {
			jitter[i] = float32(epsilon / (scale(i) * scale(i)))
		}
		next = l.turned(d, next, landmarks, jitter)
	} else if epsilon > 0 {
		next = evened(d, next)
	}
	d.Copy(l.mix.w.Value, next)
	if l.pinned() {
		d.Copy(l.centres.Value, landmarks)
	}
	return nil
}

// symmetric returns a view of a square matrix's upper triangle.
func symmetric(m *mat.Dense) *mat.SymDense {
	return mat.NewSymDense(m.RawMatrix().Rows, m.RawMatrix().Data)
}

// inverseRoot returns the pseudo-inverse U·Λ^(−1/2)·Uᵀ of k's square root, or
// with a rank the leading columns of U·Λ^(−1/2). Repeated landmarks make k singular.
func inverseRoot(k *mat.SymDense, rank int, definite bool) (*mat.Dense, error) {
	n, basis := k.SymmetricDim(), (*mat.Dense)(nil)
	if size := rank + max(16, rank/8); definite && rank > 0 && n > 256 && size < 3*n/4 {
		basis, k = leadingSubspace(k, size)
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(k, true) {
		return nil, ErrNotFinite
	}
	var vectors, scaled, root mat.Dense
	eigen.VectorsTo(&vectors)
	if basis != nil {
		within := mat.DenseCopyOf(&vectors)
		vectors.Reset()
		vectors.Mul(basis.T(), within)
	}
	values := eigen.Values(nil) // ascending
	last := len(values) - 1
	floor := eigenFloor * max(values[last], -values[0])
	scaled.Apply(func(_, j int, v float64) float64 {
		if values[j] <= floor {
			return 0
		}
		return v / math.Sqrt(values[j])
	}, &vectors)
	if rank == 0 {
		root.Mul(&scaled, vectors.T())
	} else {
		root.Apply(func(i, j int, _ float64) float64 { return scaled.At(i, last-j) }, scaled.Slice(0, n, 0, rank))
	}
	return &root, nil
}

// leadingSubspace returns orthonormal rows Q that nearly span k's first eigenvectors,
// and Q·k·Qᵀ. It is the subspace iteration of Halko, Martinsson and Tropp (2011).
func leadingSubspace(k *mat.SymDense, size int) (*mat.Dense, *mat.SymDense) {
	n, rng, full := k.SymmetricDim(), random.New(0, "subspace"), mat.DenseCopyOf(k)
	q, image := mat.NewDense(size, n, nil), mat.NewDense(size, n, nil)
	image.Apply(func(_, _ int, _ float64) float64 { return rng.Normal() }, image)
	for range 4 {
		q, image = image, q
		for i := range size {
			row := q.RawRowView(i)
			for !orthonormalise(row, q, i) { // k's rank is under size
				for j := range row {
					row[j] = rng.Normal()
				}
			}
		}
		image.Mul(q, full)
	}
	var small mat.Dense
	small.Mul(image, q.T())
	return q, symmetric(&small)
}

// orthonormalise makes row a unit vector at right angles to q's first rows, unless it lies among them.
func orthonormalise(row []float64, q *mat.Dense, first int) bool {
	before := floats.Norm(row, 2)
	for j := range first {
		floats.AddScaled(row, -floats.Dot(row, q.RawRowView(j)), q.RawRowView(j))
	}
	after := floats.Norm(row, 2)
	floats.Scale(1/after, row)
	return after > 1e-9*before
}

// Cholesky returns the upper triangular U with UᵀU = k + εI, for a finite k. It
// raises ε from the given value until there is one.
func Cholesky(k *mat.SymDense, epsilon float64) blas64.Triangular {
	n := k.SymmetricDim()
	raised := mat.NewSymDense(n, nil)
	for epsilon = max(epsilon, 1e-30); ; epsilon *= 10 {
		raised.CopySym(k)
		for i := range n {
			raised.SetSym(i, i, k.At(i, i)+epsilon)
		}
		if u, ok := lapack64.Potrf(raised.RawSymmetric()); ok {
			return u
		}
	}
}

// inverseCholesky returns U⁻¹ and its ε, which does what inverseRoot's floor does.
func inverseCholesky(k *mat.SymDense) (inverse *mat.Dense, epsilon float64) {
	epsilon = eigenFloor * mat.Norm(k, 1) // the norm bounds the largest eigenvalue
	u := Cholesky(k, epsilon)
	lapack64.Trtri(u)
	return mat.NewDense(u.N, u.N, u.Data), epsilon
}

// Solve overwrites b with x such that UᵀU·x = b.
func Solve(u blas64.Triangular, b *mat.Dense) {
	blas64.Trsm(blas.Left, blas.Trans, 1, u, b.RawMatrix())
	blas64.Trsm(blas.Left, blas.NoTrans, 1, u, b.RawMatrix())
}
