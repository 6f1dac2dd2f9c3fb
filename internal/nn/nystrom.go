package nn

import (
	"cmp"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Nystrom describes the map
//
//	z(x) = [k(x, l₁), …, k(x, lₘ)]·W.
//
// With W·Wᵀ the inverse of the landmarks' Gram matrix K₁₁, z(x)·z(y) is Nyström's
// approximation of k(x, y) (Williams and Seeger, 2001). The exact map keeps W so;
// the adaptive one of Giffon, Ayache, Artières and Kadri (2019) starts there and learns it.
type Nystrom struct {
	Kernel   kernel.Kernel
	Count    int // of landmarks
	Sampling Sampling
	Given    *Given // the landmarks, as raw rows
	Rank     int    // if not 0, how many of K₁₁'s eigenvectors are used

	Exact   bool
	Refresh int // steps between factorings of an exact map

	Learn  bool // the landmarks
	Redraw int  // epochs between draws of the landmarks
	Carry  bool // W over to new landmarks

	PerMap, ShareW bool
}

// Resolve checks n and fills in its defaults.
func (n Nystrom) Resolve() (Nystrom, error) {
	if n.Given != nil {
		n.Count = cmp.Or(n.Count, n.Given.Rows)
	}
	n.Count = cmp.Or(n.Count, 256)
	if n.Exact {
		n.Refresh = cmp.Or(n.Refresh, 50)
	}
	err := cmp.Or(CheckSize("Landmarks", n.Count), CheckSize("Rank", n.Rank), CheckSize("Refresh", n.Refresh),
		CheckSize("Redraw", n.Redraw))
	if err == nil {
		err = n.conflict()
	}
	return n, err
}

// conflict reports settings that do not go together.
func (n Nystrom) conflict() (err error) {
	byValues := n.Sampling == Weighted || n.Sampling == Leverage
	learnsMore := n.Learn || n.Kernel.Learn != kernel.Fixed
	switch {
	case samplers[n.Sampling] == nil:
		err = fmt.Errorf("there is no Sampling %q; use one of package kernels' constants, such as kernels.KMeans",
			n.Sampling)
	case n.Given != nil && n.Count != n.Given.Rows:
		err = fmt.Errorf("%d landmarks are given, but Landmarks is %d; leave it at 0", n.Given.Rows, n.Count)
	case n.Given != nil && (n.Sampling != Uniform || n.Redraw > 0):
		err = errors.New("given landmarks are not drawn; leave out Sampling and Redraw")
	case n.Rank > n.Count:
		err = fmt.Errorf("the Rank is %d, but there are only %d landmarks", n.Rank, n.Count)
	case n.Refresh > 0 && !n.Exact:
		err = errors.New("an adaptive layer learns W and never factors it again; set Exact, or leave out Refresh")
	case n.Learn && n.Redraw > 0:
		err = errors.New("drawing landmarks again would discard what they had learned; leave out Learn or Redraw")
	case n.Carry && n.Redraw == 0:
		err = errors.New("there is nothing to Carry W over to unless Redraw is set")
	case n.ShareW && !n.PerMap:
		err = errors.New("there is only one W unless PerMap is set; leave out ShareW")
	case n.PerMap && (n.Exact || learnsMore || n.Rank > 0 || n.Redraw > 0 || byValues):
		err = errors.New("a PerMap layer learns only W, and keeps its landmarks; leave out Exact, Learn, Rank, " +
			"Redraw, the kernel's Learn, and Sampling by the kernel's values")
	case (n.Exact || n.PerMap) && len(n.Kernel.FamilyWeights(1)) > 0:
		err = fmt.Errorf("this %s has weights to learn, which an Exact or PerMap layer cannot do; leave that out, "+
			"or use a kernel without weights (a formula's are held by fixed())", n.Kernel.Name)
	case n.Kernel.Traits().Indefinite && byValues:
		err = fmt.Errorf("%s sampling needs a positive definite kernel, which this %s is not",
			n.Sampling, n.Kernel.Name)
	}
	return err
}

// Build makes the layer.
func (n Nystrom) Build(inputs int) Layer {
	w := Tensor{Name: "weights", Rows: n.Count, Cols: cmp.Or(n.Rank, n.Count), Learnable: !n.Exact, Derived: n.Exact}
	inner := &nystrom{
		Nystrom: n, inputs: inputs, mix: affine{w: w, fullPrecision: true}, weights: n.Kernel.FamilyWeights(inputs),
		scales:  Tensor{Name: "scales", Rows: 1, Cols: n.Count, Derived: true},
		centres: Tensor{Name: "centres", Rows: n.Count, Cols: inputs, Derived: true},
	}
	for _, weight := range inner.weights {
		t := tensorOf(weight)
		inner.learned = append(inner.learned, &t)
	}
	l := withBandwidth(inner, n.Kernel, inputs)
	if n.Learn {
		return &learnedLandmarks{l, Tensor{Name: LandmarksName, Rows: n.Count, Cols: inputs, Learnable: true}}
	}
	return l
}

// LandmarksName is what a layer's landmarks are called among its tensors.
const LandmarksName = "landmarks"

// nystrom is the map itself, with its landmarks given from outside and its γ as it is.
type nystrom struct {
	Nystrom
	inputs  int
	mix     affine // W, and no bias
	scales  Tensor // of weighted landmarks; W includes them
	centres Tensor // if it keeps them: its landmarks, as its inputs, when W was last factored

	// The kernel's weights other than its own γ, and their tensors.
	weights []kernel.Weight
	learned []*Tensor
}

// keepsCentres reports whether the map's landmarks stay where they are between factorings.
//
// If they followed the layers below while W stayed, the gradient would see that
// spreading the inputs enlarges the features, which the next factoring undoes. The
// inputs then spread without end, and training fails. With centres, the map is exact
// at every step, and so is its gradient.
func (l *nystrom) keepsCentres() bool { return l.Exact && !l.Learn }

func (l *nystrom) Outputs() int { return l.mix.w.Cols }

func (l *nystrom) Traits() Traits {
	k, m := l.Kernel.Traits(), float64(l.Count)
	parts, inputs := float64(max(k.Parts, 1)), float64(l.inputs)
	return Traits{
		Misfit:    l.Kernel.Fits(l.inputs),
		Landmarks: l.Count, Following: !l.keepsCentres(),
		NeedsNonNegative: k.NeedsNonNegative, NeedsClasses: l.Sampling == ByClass,
		OnHost: k.UserCode, NoInputGradient: k.NoGradient, MixesKernels: l.mix.w.Learnable,
		Workspace: Workspace{
			Fixed:  8*m*m + 6*m*inputs*parts, // factoring is in float64
			PerRow: 4*m*parts + 2*inputs*(parts-1),
		},

		spread: spreadOf(l.Kernel),
		maps:   []*nystrom{l},
		visit:  func(_ compute.Device, at site, f visitor) error { return f(l, at) },
	}
}

// gram returns a new matrix of the kernel's values.
func (l *nystrom) gram(d compute.Device, x, landmarks compute.Matrix) compute.Matrix {
	return l.Kernel.Gram(d, l.params(), x, landmarks)
}

// params returns the kernel's weights, as they are placed.
func (l *nystrom) params() (params []kernel.Param) {
	for _, t := range l.learned {
		params = append(params, kernel.Param{Value: t.Value, Grad: t.Grad})
	}
	return params
}

// startWeights sets the kernel's weights to their first values.
func (l *nystrom) startWeights(d compute.Device) {
	for i, w := range l.weights {
		d.Write(l.learned[i].Value, linalg.Narrow(mat.NewVecDense(len(w.Start), w.Start)))
	}
}

func (l *nystrom) Tensors() []*Tensor {
	tensors := []*Tensor{&l.mix.w}
	if l.Sampling == Weighted {
		tensors = append(tensors, &l.scales)
	}
	if l.keepsCentres() {
		tensors = append(tensors, &l.centres)
	}
	return append(tensors, l.learned...)
}

func (l *nystrom) Init(d compute.Device, scope random.Scope, rows Rows) ([]float64, error) {
	l.startWeights(d)
	raw, landmarks, err := l.choose(d, scope.Stream("landmarks"), rows)
	if err != nil {
		return nil, err
	}
	return raw, l.factor(d, landmarks, false)
}

// Sample returns the rows that a placed Nyström map takes for its landmarks. With Factor, it does what Init does.
func Sample(d compute.Device, l Layer, scope random.Scope, rows Rows) ([]int32, error) {
	n := l.(*nystrom)
	return samplers[n.Sampling](sampler{n, d, scope.Stream("landmarks"), rows})
}

// choose returns landmarks, raw and as the layer's inputs.
func (l *nystrom) choose(
	d compute.Device, rng *random.Stream, rows Rows,
) (raw []float64, landmarks compute.Matrix, err error) {
	if l.Given != nil {
		raw = l.Given.Values
		if err := CheckLandmarks(l.Given, len(rows.Raw([]int32{0}))); err != nil {
			return nil, landmarks, err
		}
	} else {
		indices, err := samplers[l.Sampling](sampler{l, d, rng, rows})
		if err != nil {
			return nil, landmarks, err
		}
		raw = rows.Raw(indices)
	}
	landmarks, err = rows.Inputs(d, raw)
	if err != nil {
		err = fmt.Errorf("the landmarks: %w", err)
	}
	return raw, landmarks, err
}

func (l *nystrom) Op(d compute.Device, m Mode) Op {
	sizes := kernel.Sizes{
		Rows: m.Rows, Landmarks: l.Count, Inputs: l.inputs, Backward: m.Propagate, Learn: m.Learn && len(l.learned) > 0,
	}
	mix := m
	mix.Propagate = sizes.Backward || sizes.Learn
	return &nystromOp{
		gram: l.Kernel.OnDevice(d, sizes, l.params()), mix: l.mix.op(d, mix), centres: l.centres.Value,
		dx: allocIf(d, m.Propagate, m.Rows, l.inputs), dl: allocIf(d, m.Propagate, l.Count, l.inputs),
	}
}

type nystromOp struct {
	gram    kernel.Op
	mix     Op
	dx, dl  compute.Matrix
	centres compute.Matrix // if the map keeps them
}

func (o *nystromOp) refresh() {
	if o.centres.Present() {
		o.gram.SetLandmarks(o.centres)
	}
}

func (o *nystromOp) Embed(landmarks compute.Matrix) {
	if !o.centres.Present() {
		o.gram.SetLandmarks(landmarks)
	}
}

func (o *nystromOp) LandmarkGrad() compute.Matrix { return o.dl }

func (o *nystromOp) Forward(x compute.Matrix) compute.Matrix { return o.mix.Forward(o.gram.Forward(x)) }

func (o *nystromOp) Backward(dy compute.Matrix) compute.Matrix {
	dk, dx := o.mix.Backward(dy), o.dx.Top(dy.Rows)
	switch {
	case !dk.Present():
	case o.centres.Present():
		o.gram.Backward(dx, compute.Matrix{}, dk) // and dl stays zero
	default:
		o.gram.Backward(dx, o.dl, dk)
	}
	return dx
}

// learnedLandmarks holds a layer's landmarks in its own input space, and learns them.
type learnedLandmarks struct {
	inner Layer
	t     Tensor
}

func (l *learnedLandmarks) Outputs() int       { return l.inner.Outputs() }
func (l *learnedLandmarks) Tensors() []*Tensor { return append(l.inner.Tensors(), &l.t) }

func (l *learnedLandmarks) Traits() Traits {
	t := l.inner.Traits()
	t.Landmarks, t.Following = 0, false
	t.NoWeightGradient = t.NoWeightGradient || t.NoInputGradient
	t.visit = func(d compute.Device, at site, f visitor) error {
		at.landmarks = func() compute.Matrix { return l.t.Value }
		at.moving = at.learn
		return visit(d, l.inner, at, f)
	}
	return t
}

func (l *learnedLandmarks) Init(d compute.Device, scope random.Scope, rows Rows) ([]float64, error) {
	raw, err := l.inner.Init(d, scope, rows)
	if err != nil {
		return nil, err
	}
	landmarks, err := rows.Inputs(d, raw)
	if err == nil {
		d.Copy(l.t.Value, landmarks)
	}
	return nil, err
}

func (l *learnedLandmarks) Op(d compute.Device, m Mode) Op {
	m.Propagate = m.Propagate || m.Learn
	return &learnedOp{d, &l.t, l.inner.Op(d, m).(Embedder), m.Learn}
}

type learnedOp struct {
	d     compute.Device
	t     *Tensor
	op    Embedder
	learn bool
}

func (o *learnedOp) refresh() {
	refresh(o.op)
	o.op.Embed(o.t.Value)
}

func (o *learnedOp) Forward(x compute.Matrix) compute.Matrix {
	if o.learn {
		o.op.Embed(o.t.Value)
	}
	return o.op.Forward(x)
}

func (o *learnedOp) Backward(dy compute.Matrix) compute.Matrix {
	dx := o.op.Backward(dy)
	if o.learn {
		o.d.Copy(o.t.Grad, o.op.LandmarkGrad())
	}
	return dx
}
