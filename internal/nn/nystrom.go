package nn

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/random"
)

// nystrom is the adaptive Nyström map of Giffon, Ayache, Artières and Kadri (2019),
//
//	z(x) = [k(x, l₁), …, k(x, lₘ)]·W.
//
// W starts at K₁₁^(−1/2), where K₁₁ is the landmarks' Gram matrix, so that
// z(x)·z(y) starts as Nyström's approximation of k(x, y); then it is learned.
type nystrom struct {
	inputs int
	gamma  float64
	mix    affine // W, and no bias
}

// NewNystrom returns an adaptive Nyström layer with the Gaussian kernel.
func NewNystrom(inputs, landmarks int, gamma float64) Layer {
	w := Tensor{Name: "weights", Rows: landmarks, Cols: landmarks, Learnable: true}
	return &nystrom{inputs, gamma, affine{w: w}}
}

func (l *nystrom) Outputs() int       { return l.mix.w.Cols }
func (l *nystrom) Landmarks() int     { return l.mix.w.Rows }
func (l *nystrom) Tensors() []*Tensor { return []*Tensor{&l.mix.w} }

func (l *nystrom) Init(d compute.Device, _ random.Scope, landmarks compute.Matrix) error {
	values, err := compute.Download(d, landmarks)
	if err != nil {
		return err
	}
	m := l.Landmarks()
	gram := mat.NewSymDense(m, nil)
	for i := range m {
		for j := i; j < m; j++ {
			d2 := squaredDistance(values[i*l.inputs:][:l.inputs], values[j*l.inputs:][:l.inputs])
			gram.SetSym(i, j, math.Exp(-l.gamma*d2))
		}
	}
	root, err := inverseRoot(gram)
	if err != nil {
		return err
	}
	i := -1
	l.mix.w.draw(d, func() float64 { i++; return root.At(i/m, i%m) })
	return nil
}

// eigenFloor is the share of the largest eigenvalue under which one counts as
// zero. Smaller ones would magnify the float32 rounding of the kernel's values.
const eigenFloor = 1e-6

// inverseRoot returns the pseudo-inverse of k's square root. Repeated landmarks make k singular.
func inverseRoot(k *mat.SymDense) (*mat.Dense, error) {
	var eigen mat.EigenSym
	if math.IsNaN(mat.Sum(k)) || !eigen.Factorize(k, true) {
		return nil, errors.New("the landmarks' Gram matrix has no eigendecomposition; check that the layer's inputs are finite")
	}
	var vectors, scaled, root mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil) // ascending
	scaled.Apply(func(_, j int, v float64) float64 {
		if values[j] <= eigenFloor*values[len(values)-1] || values[j] <= 0 {
			return 0
		}
		return v / math.Sqrt(values[j])
	}, &vectors)
	root.Mul(&scaled, vectors.T())
	return &root, nil
}

func (l *nystrom) Op(d compute.Device, m Mode) Op {
	o := &nystromOp{d: d, joint: m.Propagate, m: l.Landmarks(), dx: allocIf(d, m.Propagate, m.Rows, l.inputs)}
	if o.joint {
		m.Rows -= o.m
	}
	o.gram, o.mix = newGram(d, l.gamma, m.Rows, o.m, l.inputs, o.joint), l.mix.op(d, m)
	return o
}

type nystromOp struct {
	d     compute.Device
	joint bool // the landmarks come with each input
	m     int
	gram  *gram
	mix   Op
	dx    compute.Matrix
}

func (o *nystromOp) Embed(landmarks compute.Matrix) { o.gram.setLandmarks(landmarks) }

func (o *nystromOp) Forward(x compute.Matrix) compute.Matrix {
	if o.joint {
		o.Embed(x.Slice(x.Rows-o.m, x.Rows))
		x = x.Top(x.Rows - o.m)
	}
	return o.mix.Forward(o.gram.forward(x))
}

func (o *nystromOp) Backward(dy compute.Matrix) compute.Matrix {
	dk, dx := o.mix.Backward(dy), o.dx.Top(dy.Rows+o.m)
	if o.joint {
		o.gram.backward(dx.Top(dy.Rows), dx.Slice(dy.Rows, dx.Rows), dk)
	}
	return dx
}
