package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// jitteredCholesky returns the upper triangular U with UᵀU = k + εI, for a finite k. It
// raises ε from the given value until there is one.
func jitteredCholesky(k *mat.SymDense, epsilon float64) blas64.Triangular {
	n := k.SymmetricDim()
	raised := mat.NewSymDense(n, nil)
	for epsilon = max(epsilon, 1e-30); ; epsilon *= 10 {
		raised.CopySym(k)
		for i := range n {
			raised.SetSym(i, i, k.At(i, i)+epsilon)
		}
		u, ok := lapack64.Potrf(raised.RawSymmetric())
		if ok {
			return u
		}
	}
}

// SolveRidge overwrites b with the x for which (k + εI)·x = b, for a finite k.
// It raises ε from the given value for as long as that sum is not positive definite.
func SolveRidge(k *mat.SymDense, epsilon float64, b *mat.Dense) {
	u := jitteredCholesky(k, epsilon)
	blas64.Trsm(blas.Left, blas.Trans, 1, u, b.RawMatrix())
	blas64.Trsm(blas.Left, blas.NoTrans, 1, u, b.RawMatrix())
}

// InverseCholesky returns the upper triangular W for which W·Wᵀ inverts k + εI, for a finite k.
// The jitter ε does what [InverseRoot]'s floor does.
func InverseCholesky(k *mat.SymDense) (w *mat.Dense, epsilon float64) {
	epsilon = EigenFloor * mat.Norm(k, 1) // the norm bounds the largest eigenvalue
	u := jitteredCholesky(k, epsilon)
	lapack64.Trtri(u)
	return mat.NewDense(u.N, u.N, u.Data), epsilon
}
