package nn

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// perMap is an adaptive Nyström map for each channel c of an image, side by side:
//
//	z_c(x) = [k(x_c, l₁,c), …, k(x_c, lₘ,c)]·W_c.
//
// All have the same landmarks. Its tensor is the W_c one above another, or the one that they share.
type perMap struct {
	of *nystrom
	in compute.Image
}

// BuildPerMap makes the layer. The map must be adaptive, and learn nothing but W.
func (n Nystrom) BuildPerMap(in compute.Image) Layer {
	l := &perMap{n.Build(in.Values()).(*nystrom), in}
	if !n.ShareW {
		l.of.mix.w.Rows *= in.Channels
	}
	return l
}

func (l *perMap) Outputs() int       { return l.in.Channels * l.of.Count }
func (l *perMap) Tensors() []*Tensor { return l.of.Tensors() }

func (l *perMap) Traits() Traits {
	t := l.of.Traits()
	t.Misfit = l.of.Kernel.Fits(l.in.Pixels())
	t.spread, t.maps, t.visit = nil, nil, nil // its γ is not that of whole rows, and it needs no upkeep
	return t
}

// channelOp returns the kernel's Op for one channel.
func (l *perMap) channelOp(d compute.Device, rows int, backward bool) kernel.Op {
	sizes := kernel.Sizes{Rows: rows, Landmarks: l.of.Count, Inputs: l.in.Pixels(), Backward: backward}
	return l.of.Kernel.OnDevice(d, sizes, nil)
}

// channel returns one map of images that have been transposed.
func (l *perMap) channel(m compute.Matrix, c int) compute.Matrix {
	return m.Columns(c*l.in.Pixels(), (c+1)*l.in.Pixels())
}

// weights returns W_c's part of the tensor, or of its gradient.
func (l *perMap) weights(m compute.Matrix, c int) compute.Matrix {
	first := c * l.of.Count % m.Rows
	return m.Slice(first, first+l.of.Count)
}

// Init starts every W_c at the inverse root of the sum of the maps' Gram matrices.
// One map's own is often singular, or zero; and this takes one factoring, not hundreds.
func (l *perMap) Init(d compute.Device, scope random.Scope, rows Rows) ([]float64, error) {
	raw, landmarks, err := l.of.choose(d, scope.Stream("landmarks"), rows)
	if err != nil {
		return nil, err
	}
	maps, sum := d.Alloc(landmarks.Rows, landmarks.Cols), d.Alloc(l.of.Count, l.of.Count)
	d.Transpose(maps, landmarks, l.in.Channels)
	g := l.channelOp(d, l.of.Count, false)
	for c := range l.in.Channels {
		g.SetLandmarks(l.channel(maps, c))
		d.Add(sum, 1, sum, g.Forward(l.channel(maps, c)))
	}
	k, err := linalg.ToHost(d, sum)
	if err == nil && !linalg.AllFinite(k) {
		err = linalg.ErrNotFinite
	}
	if err != nil {
		return nil, err
	}
	root, err := linalg.InverseRoot(linalg.Symmetric(k), 0, !l.of.Kernel.Traits().Indefinite)
	if err == nil {
		d.Write(l.of.mix.w.Value, slices.Repeat(linalg.Narrow(root), l.of.mix.w.Rows/l.of.Count))
	}
	return raw, err
}

func (l *perMap) Op(d compute.Device, m Mode) Op {
	count, width := l.of.Count, l.in.Values()
	o := &perMapOp{
		perMap: l, Mode: m, d: d, k: make([]compute.Matrix, l.in.Channels),
		x: d.Alloc(m.Rows, width), l: d.Alloc(count, width), y: d.Alloc(m.Rows, l.Outputs()),
		dk: allocIf(d, m.Propagate, m.Rows, count),
	}
	for i := range o.dx {
		o.dx[i], o.dl[i] = allocIf(d, m.Propagate, m.Rows, width), allocIf(d, m.Propagate, count, width)
	}
	for range l.in.Channels {
		o.grams = append(o.grams, l.channelOp(d, m.Rows, m.Propagate))
	}
	return o
}

type perMapOp struct {
	*perMap
	Mode
	d      compute.Device
	grams  []kernel.Op
	k      []compute.Matrix
	x, l   compute.Matrix // map by map
	y, dk  compute.Matrix
	dx, dl [2]compute.Matrix // map by map, and then as the inputs are
}

func (o *perMapOp) Embed(landmarks compute.Matrix) {
	o.d.Transpose(o.l, landmarks, o.in.Channels)
	for c, g := range o.grams {
		g.SetLandmarks(o.channel(o.l, c))
	}
}

func (o *perMapOp) LandmarkGrad() compute.Matrix { return o.dl[1] }

func (o *perMapOp) Forward(x compute.Matrix) compute.Matrix {
	maps, y, count := o.x.Top(x.Rows), o.y.Top(x.Rows), o.of.Count
	o.d.Transpose(maps, x, o.in.Channels)
	for c, g := range o.grams {
		o.k[c] = g.Forward(o.channel(maps, c))
		o.d.Product(compute.Product{C: y.Columns(c*count, (c+1)*count), A: o.k[c], B: o.weights(o.of.mix.w.Value, c)})
	}
	return y
}

func (o *perMapOp) Backward(dy compute.Matrix) compute.Matrix {
	w, count := &o.of.mix.w, o.of.Count
	dk, dx := o.dk.Top(dy.Rows), o.dx[0].Top(dy.Rows)
	for c, g := range o.grams {
		dz := dy.Columns(c*count, (c+1)*count)
		if o.Learn {
			p := compute.Product{C: o.weights(w.Grad, c), A: o.k[c], TransA: true, B: dz}
			if c*count >= w.Rows {
				p.Bias = p.C
			}
			o.d.Product(p)
		}
		if o.Propagate {
			o.d.Product(compute.Product{C: dk, A: dz, B: o.weights(w.Value, c), TransB: true})
			g.Backward(o.channel(dx, c), o.channel(o.dl[0], c), dk)
		}
	}
	if o.Propagate {
		o.d.Transpose(o.dx[1].Top(dy.Rows), dx, o.in.Pixels())
		o.d.Transpose(o.dl[1], o.dl[0], o.in.Pixels())
	}
	return o.dx[1].Top(dy.Rows)
}
