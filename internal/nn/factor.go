package nn

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// mostEigen is the most landmarks whose W is the symmetric root by default. Above
// it the eigendecomposition takes seconds, and a Cholesky factor a fiftieth of that.
const mostEigen = 512

// factor sets W so that W·Wᵀ inverts the landmarks' Gram matrix K. So does W·R for
// any rotation R. The layers above have learned from the features as they were, so
// if align is set it takes the R that changes those least, as functions of the layer's input.
func (l *nystrom) factor(d compute.Device, landmarks compute.Matrix, align bool) error {
	gram, err := linalg.ToHost(d, l.gram(d, landmarks, landmarks))
	if err != nil {
		return err
	}
	return l.factorGram(d, gram, landmarks, align)
}

// Factor starts the tensors of a placed, adaptive Nyström map, given its landmarks' Gram matrix.
func Factor(d compute.Device, l Layer, gram *mat.Dense) error {
	n := l.(*nystrom)
	n.startWeights(d)
	return n.factorGram(d, gram, compute.Matrix{}, false)
}

// factorGram is factor, given K. It needs the landmarks only to align W, or to keep them as its centres.
func (l *nystrom) factorGram(d compute.Device, gram *mat.Dense, landmarks compute.Matrix, align bool) error {
	if !linalg.AllFinite(gram) {
		return linalg.ErrNotFinite
	}
	// Drineas and Mahoney factor D·K·D and scale the kernel's values by D as well.
	scales := slices.Repeat([]float64{1}, l.Count)
	if l.Sampling == Weighted {
		scales = linalg.Fetch(d, l.scales.Value).RawRowView(0)
		scaled := &mat.Dense{}
		scaled.Apply(func(i, j int, v float64) float64 { return scales[i] * v * scales[j] }, gram)
		gram = scaled
	}
	w, epsilon, err := l.inverseRoot(linalg.Symmetric(gram))
	if err != nil {
		return err
	}
	jitter := make([]float32, l.Count)
	for i, scale := range scales {
		floats.Scale(scale, w.RawRowView(i))
		jitter[i] = float32(epsilon / (scale * scale))
	}
	next := linalg.ToDevice(d, w)
	if align {
		next = l.aligned(d, next, landmarks, jitter)
	} else if epsilon > 0 {
		// A Cholesky factor puts most of the features' length in the first few. A trainer that
		// moves every weight above at one pace learns sooner when all the features share it.
		next = linalg.CosineTransform(d, next)
	}
	d.Copy(l.mix.w.Value, next)
	if l.keepsCentres() {
		d.Copy(l.centres.Value, landmarks)
	}
	return nil
}

// inverseRoot returns a W for which W·Wᵀ inverts k + εI. Only a Cholesky factor has an ε other than 0.
func (l *nystrom) inverseRoot(k *mat.SymDense) (w *mat.Dense, epsilon float64, err error) {
	definite := !l.Kernel.Traits().Indefinite
	if definite && l.Rank == 0 && (l.Exact || l.Count > mostEigen) {
		w, epsilon = linalg.InverseCholesky(k)
		return w, epsilon, nil
	}
	w, err = linalg.InverseRoot(k, l.Rank, definite)
	return w, 0, err
}

// aligned returns w·R for new landmarks L′, given the present L and W.
//
// The features before and after are two orthonormal sets of functions, whose inner
// products are M = wᵀ·(K(L′, L) + jitter)·W. The rotation that brings them nearest
// is M's polar factor: this is the orthogonal Procrustes problem.
func (l *nystrom) aligned(d compute.Device, w, landmarks compute.Matrix, jitter []float32) compute.Matrix {
	old, before := l.mix.w.Value, landmarks
	if l.keepsCentres() {
		before = l.centres.Value
	}
	right, m := d.Alloc(w.Rows, w.Cols), d.Alloc(w.Cols, w.Cols)
	d.ScaleRows(right, old, compute.Upload(d, 1, w.Rows, jitter))
	d.Product(compute.Product{C: right, A: l.gram(d, landmarks, before), B: old, Bias: right})
	d.Product(compute.Product{C: m, A: w, TransA: true, B: right})
	var rotation compute.Matrix
	ok := false
	if !l.Kernel.Traits().Indefinite {
		rotation, ok = linalg.PolarByIteration(d, m)
	}
	if !ok && jitter[0] == 0 { // M is singular, or has singular values above 1
		rotation, ok = linalg.PolarBySVD(d, m)
	}
	if !ok {
		return w
	}
	d.Product(compute.Product{C: right, A: w, B: rotation})
	return right
}
