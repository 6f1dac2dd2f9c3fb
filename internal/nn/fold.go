package nn

import "github.com/hybridnet-go/lab/internal/compute"

// foldedOp runs a linear dense layer and the fixed Fourier features above it
// as one layer, by multiplying in the other order:
//
//	(x·W + b)·Ω + φ = x·(W·Ω) + (b·Ω + φ).
type foldedOp struct {
	*affineOp // with W·Ω and b·Ω + φ as its tensors
	below     *dense
	above     *fourier

	// W with b as one more row, its product with Ω, and their gradients.
	stacked, product, stackedGrad, productGrad compute.Matrix
}

// fold returns one Op for two layers, or nil if they do not fold or are cheaper apart.
func fold(d compute.Device, lower, upper Layer, m Mode) Op {
	below, isDense := lower.(*dense)
	above, isFourier := upper.(*fourier)
	if !isDense || !isFourier || below.fn != compute.Identity || Learns(above) || m.Propagate {
		return nil
	}
	in, mid, out := below.w.Rows, below.w.Cols, above.w.Cols
	apart, together := float64(m.Rows)*float64(mid)*float64(in+out), float64(m.Rows)*float64(in)*float64(out)
	if m.Learn {
		together += float64(in+1) * float64(mid) * float64(out) // W changes, so every step folds anew
	}
	if together >= apart {
		return nil
	}

	o := &foldedOp{
		below: below, above: above,
		stacked: d.Alloc(in+1, mid), stackedGrad: allocIf(d, m.Learn, in+1, mid),
		product: d.Alloc(in+1, out), productGrad: allocIf(d, m.Learn, in+1, out),
	}
	if m.Learn {
		below.w.Grad, below.b.Grad = o.stackedGrad.Top(in), o.stackedGrad.Slice(in, in+1)
	}
	rows := func(lo, hi int) Tensor {
		return Tensor{
			Rows: hi - lo, Cols: out, Learnable: true, Value: o.product.Slice(lo, hi),
			Grad: o.productGrad.Slice(lo, hi),
		}
	}
	o.affineOp = (&affine{w: rows(0, in), b: rows(in, in+1), fn: above.fn, gain: above.gain}).op(d, m)
	return o
}

func (o *foldedOp) refresh() {
	in := o.w.Rows
	o.d.Copy(o.stacked.Top(in), o.below.w.Value)
	o.d.Copy(o.stacked.Slice(in, in+1), o.below.b.Value)
	o.d.Product(compute.Product{
		C: o.product, A: o.stacked, B: o.above.w.Value,
		Reused: o.Learn, LowPrecision: o.lowPrecision(),
	})
	o.d.Add(o.b.Value, 1, o.b.Value, o.above.b.Value)
}

func (o *foldedOp) Forward(x compute.Matrix) compute.Matrix {
	if o.Learn {
		o.refresh()
	}
	return o.affineOp.Forward(x)
}

func (o *foldedOp) Backward(dy compute.Matrix) compute.Matrix {
	o.affineOp.Backward(dy)
	o.d.Product(compute.Product{
		C: o.stackedGrad, A: o.productGrad, B: o.above.w.Value, TransB: true,
		Reused: true, LowPrecision: o.lowPrecision(),
	})
	return compute.Matrix{}
}
