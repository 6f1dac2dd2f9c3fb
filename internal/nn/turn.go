package nn

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// turned returns w·R for new landmarks L′, given the present L and W.
//
// The features before and after are two orthonormal sets of functions, whose inner
// products are M = wᵀ·(K(L′, L) + jitter)·W. The rotation that brings them nearest
// is M's polar factor: this is the orthogonal Procrustes problem.
func (l *nystrom) turned(d compute.Device, w, landmarks compute.Matrix, jitter []float32) compute.Matrix {
	old, before := l.mix.w.Value, landmarks
	if l.pinned() {
		before = l.centres.Value
	}
	right, m := d.Alloc(w.Rows, w.Cols), d.Alloc(w.Cols, w.Cols)
	d.ScaleRows(right, old, compute.Upload(d, 1, w.Rows, jitter))
	d.Product(compute.Product{C: right, A: l.Kernel.Gram(d, landmarks, before), B: old, Bias: right})
	d.Product(compute.Product{C: m, A: w, TransA: true, B: right})
	var r compute.Matrix
	ok := false
	if !l.Kernel.indefinite() {
		r, ok = newtonSchulz(d, m)
	}
	if !ok && jitter[0] == 0 { // M is singular, or has singular values above 1
		r, ok = singularVectors(d, m)
	}
	if !ok {
		return w
	}
	d.Product(compute.Product{C: right, A: w, B: r})
	return right
}

// newtonSchulz iterates M ← M·(3I − MᵀM)/2, which takes singular values in (0, √3) to 1.
func newtonSchulz(d compute.Device, start compute.Matrix) (r compute.Matrix, ok bool) {
	n := start.Rows
	m, square, next, lengths := d.Alloc(n, n), d.Alloc(n, n), d.Alloc(n, n), d.Alloc(1, n)
	d.Copy(m, start)
	for range 40 {
		d.Product(compute.Product{C: square, A: m, TransA: true, B: m})
		d.Add(next, 1.5, m, compute.Matrix{})
		d.Product(compute.Product{C: next, A: m, B: square, Scale: -0.5, Bias: next})
		m, next = next, m
		// Every singular value is now at most 1, so the sum of their squares shows the least.
		d.DotRows(lengths, m, m)
		if short := float64(n) - mat.Sum(fetch(d, lengths)); math.Abs(short) < 2e-4+2e-6*float64(n) {
			return m, true
		}
	}
	return m, false
}

func singularVectors(d compute.Device, m compute.Matrix) (r compute.Matrix, ok bool) {
	var svd mat.SVD
	host := fetch(d, m)
	if !Finite(mat.Sum(host)) || !svd.Factorize(host, mat.SVDThin) {
		return m, false
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	host.Mul(&u, v.T())
	d.Write(m, Narrow(host))
	return m, true
}

// evened returns a Cholesky factor's w·R, with R the cosine transform. That factor puts
// most of the features' length in the first few. A trainer that moves every weight
// above at one pace learns sooner when all the features share it.
func evened(d compute.Device, w compute.Matrix) compute.Matrix {
	n := w.Cols
	r := make([]float32, n*n)
	cores.Each(n, 8*n, func(i int) {
		for j := range n {
			r[i*n+j] = float32(math.Sqrt(2/float64(n)) * math.Cos(math.Pi/float64(n)*(float64(i)+0.5)*(float64(j)+0.5)))
		}
	})
	turned := d.Alloc(w.Rows, n)
	d.Product(compute.Product{C: turned, A: w, B: compute.Upload(d, n, n, r)})
	return turned
}
