package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// InverseRoot returns the pseudo-inverse U·Λ^(−1/2)·Uᵀ of k's square root, or with a rank
// the leading columns of U·Λ^(−1/2). It leaves out the eigenvalues under [EigenFloor], so k may be singular.
// Saying that k is definite lets a low rank be found more quickly.
func InverseRoot(k *mat.SymDense, rank int, definite bool) (*mat.Dense, error) {
	values, vectors, err := enoughEigen(k, rank, definite)
	if err != nil {
		return nil, err
	}
	last := len(values) - 1
	floor := EigenFloor * max(values[last], -values[0])
	var scaled, root mat.Dense
	scaled.Apply(func(_, j int, v float64) float64 {
		if values[j] <= floor {
			return 0
		}
		return v / math.Sqrt(values[j])
	}, vectors)
	if rank == 0 {
		root.Mul(&scaled, vectors.T())
	} else {
		leading := func(i, j int, _ float64) float64 { return scaled.At(i, last-j) }
		root.Apply(leading, scaled.Slice(0, k.SymmetricDim(), 0, rank))
	}
	return &root, nil
}

// enoughEigen returns at least the leading rank of k's eigenvalues and eigenvectors, or all for a rank of 0.
func enoughEigen(k *mat.SymDense, rank int, definite bool) (values []float64, vectors *mat.Dense, err error) {
	const rounds = 4
	n, size := k.SymmetricDim(), rank+max(16, rank/8)
	if !definite || rank == 0 || n <= 256 || size >= 3*n/4 {
		return eigen(k)
	}
	full := mat.DenseCopyOf(k)
	return LeadingEigen(n, size, rounds, func(dst, rows *mat.Dense) { dst.Mul(rows, full) })
}

// eigen returns k's eigenvalues in ascending order, and its eigenvectors as columns.
func eigen(k *mat.SymDense) (values []float64, vectors *mat.Dense, err error) {
	var factors mat.EigenSym
	if !factors.Factorize(k, true) {
		return nil, nil, ErrNotFinite
	}
	vectors = &mat.Dense{}
	factors.VectorsTo(vectors)
	return factors.Values(nil), vectors, nil
}

// LeadingEigen estimates the largest so many eigenvalues of a positive semi-definite n×n matrix K, in ascending
// order, and their eigenvectors as columns. It knows K only through multiply, which sets dst = rows·K and is called
// once a round. It is the subspace iteration of Halko, Martinsson and Tropp (2011).
func LeadingEigen(n, size, rounds int, multiply func(dst, rows *mat.Dense)) ([]float64, *mat.Dense, error) {
	rng := random.New(0, "subspace")
	basis, image := mat.NewDense(size, n, nil), mat.NewDense(size, n, nil)
	image.Apply(func(_, _ int, _ float64) float64 { return rng.Normal() }, image)
	for range rounds {
		basis, image = image, basis
		for i := range size {
			row := basis.RawRowView(i)
			for !Orthonormalise(row, basis, i) { // K's rank is under size
				for j := range row {
					row[j] = rng.Normal()
				}
			}
		}
		multiply(image, basis)
	}
	var projected, vectors mat.Dense
	projected.Mul(image, basis.T())
	values, within, err := eigen(Symmetric(&projected))
	if err != nil {
		return nil, nil, err
	}
	vectors.Mul(basis.T(), within)
	return values, &vectors, nil
}

// Orthonormalise makes row a unit vector at right angles to q's first rows. It returns false if it lies among them.
func Orthonormalise(row []float64, q *mat.Dense, first int) bool {
	before := floats.Norm(row, 2)
	for j := range first {
		floats.AddScaled(row, -floats.Dot(row, q.RawRowView(j)), q.RawRowView(j))
	}
	after := floats.Norm(row, 2)
	floats.Scale(1/after, row)
	return after > 1e-9*before
}
