package linalg

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// PolarByIteration returns the rotation nearest to a square matrix M, its polar factor, by Newton and
// Schulz's M ← M·(3I − MᵀM)/2. It succeeds if M's singular values are in (0, √3).
func PolarByIteration(d compute.Device, start compute.Matrix) (rotation compute.Matrix, ok bool) {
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
		shortfall := float64(n) - mat.Sum(Fetch(d, lengths))
		if math.Abs(shortfall) < 2e-4+2e-6*float64(n) {
			return m, true
		}
	}
	return m, false
}

// PolarBySVD overwrites any finite square matrix U·Σ·Vᵀ with its polar factor U·Vᵀ, on the host.
func PolarBySVD(d compute.Device, m compute.Matrix) (rotation compute.Matrix, ok bool) {
	var svd mat.SVD
	host := Fetch(d, m)
	if !AllFinite(host) || !svd.Factorize(host, mat.SVDThin) {
		return m, false
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	host.Mul(&u, v.T())
	d.Write(m, Narrow(host))
	return m, true
}

// CosineTransform returns a new matrix of w·R, where the rotation R is the discrete
// cosine transform. It shares the length of each of w's rows among all the columns.
func CosineTransform(d compute.Device, w compute.Matrix) compute.Matrix {
	n := w.Cols
	r := make([]float32, n*n)
	cores.Each(n, 8*n, func(i int) {
		for j := range n {
			angle := math.Pi / float64(n) * (float64(i) + 0.5) * (float64(j) + 0.5)
			r[i*n+j] = float32(math.Sqrt(2/float64(n)) * math.Cos(angle))
		}
	})
	rotated := d.Alloc(w.Rows, n)
	d.Product(compute.Product{C: rotated, A: w, B: compute.Upload(d, n, n, r)})
	return rotated
}
