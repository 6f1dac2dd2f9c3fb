package nn

import (
	"maps"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
)

func formulaOf(text string, weights map[string]float64) maker {
	return func(in int) Level { return formulaOn(Flat(in), text, weights)(in) }
}

func formulaOn(in compute.Image, text string, weights map[string]float64) maker {
	return given(func() Layer { return Formula{text, weights}.Build(in) })
}

func residualOf(in compute.Image, makers ...maker) maker {
	return given(func() Layer {
		var layers []Layer
		inputs := in.Values()
		for i, m := range makers {
			layers = append(layers, m(inputs).Layer)
			inputs = layers[i].Outputs()
		}
		return NewResidual(in, layers)
	})
}

func activatedOf(m maker, text string) maker {
	return func(in int) Level { return Level{Layer: WithActivation(m(in).Layer, Formula{Expr: text}), Learn: true} }
}

func init() {
	const snakeText = "x + pow(sin(positive(a)*x), 2)/a + shared(b)"
	starts := map[string]float64{"a": 1, "b": 0}
	snake, gated := formulaOf(snakeText, starts), formulaOf("linear(x, 3)*sigmoid(linear(x, 3))", nil)
	layerNorm := func(in compute.Image) maker { return given(func() Layer { return NewLayerNorm(in) }) }
	maps.Copy(nets, map[string][]maker{
		"formulas":               {snake, linear, snake, gated, formulaOf("sum(tanh(x))", nil)},
		"frozen formulas":        {linear, frozen(snake), frozen(gated)},
		"formulas under Nyström": {gated, snake, nystromOf(3, 0.5)},
		"formulas on images":     {grown, formulaOn(grownTo, snakeText, starts), layerNorm(grownTo), linear},
		"layer norm":             {linear, layerNorm(Flat(5))},
		"formula activations": {
			activatedOf(linear, "gelu(x)"), frozen(activatedOf(linear, "silu(x)")), activatedOf(linear, "silu(x)"),
		},
		"residuals": {
			residualOf(Flat(width), tanh, denseOf(width, compute.Identity)), linear,
			residualOf(Flat(5), nystromOf(5, 0.3)), frozen(residualOf(Flat(5), tanh, nystromOf(5, 0.3))), nystromOf(2, 0.2),
		},
		"residual convolutions": {grown, residualOf(grownTo, convOf(grownTo, 2, 3, 1, 1, compute.Tanh)), linear},
		"an identity branch":    {linear, parallelOf(false, given(func() Layer { return NewIdentity(Flat(5)) }), tanh)},
		"features of columns": {
			of(ColumnFourier{Kernel: fixed, Features: 4, Mix: 2, Learn: true}),
			of(ColumnFourier{Kernel: shared, Features: 3, Mix: 2}), denseOf(3, compute.Tanh),
			of(ColumnFourier{Kernel: fixed, Features: 2, Learn: true}), of(ColumnFourier{Kernel: fixed, Features: 2}),
		},
	})
}

func TestColumnFeaturesApproximateTheSumOfKernels(t *testing.T) {
	const features, rows = 1024, 6
	d := cpu.New(1)
	x := normal("x", rows*width)
	s := build(t, d, []maker{of(ColumnFourier{Kernel: fixed, Features: features})})
	z := linalg.Fetch(d, s.Apply(d, compute.Upload(d, rows, width, x)))
	for i := range rows {
		for j := range rows {
			var want float64
			for k := range width {
				want += math.Exp(-fixed.Gamma * math.Pow(float64(x[i*width+k]-x[j*width+k]), 2))
			}
			// Each input's estimate has a variance of at most 1/features.
			if got := mat.Dot(z.RowView(i), z.RowView(j)); !(math.Abs(got-want) < 4*math.Sqrt(float64(width)/features)) {
				t.Errorf("rows %d and %d: got %v, want %v", i, j, got, want)
			}
		}
	}
}

// The expected gradient is that of the exact norm, by central differences in float64.
func TestBoundedDenseAgainstItsFormula(t *testing.T) {
	const units = 3
	for _, bound := range []float64{0.5, 10} {
		d := cpu.New(1)
		s := build(t, d, []maker{given(func() Layer { return NewBoundedDense(width, units, compute.Identity, bound) })})
		l, net := s[0].Layer.(*bounded), s.Training(d, width, batch, true)
		x, dy := normal("x", batch*width), normal("dy", batch*units)
		d.Write(net.Input(batch), x)
		net.Forward(batch)
		net.Backward(compute.Upload(d, batch, units, dy))

		free := linalg.Fetch(d, l.free.Value)
		shrunk := func() *mat.Dense {
			var svd mat.SVD
			var w mat.Dense
			svd.Factorize(free, mat.SVDNone)
			w.Scale(min(1, bound/svd.Values(nil)[0]), free)
			return &w
		}
		if got := linalg.Fetch(d, l.w.Value); !mat.EqualApprox(got, shrunk(), 1e-5) {
			t.Errorf("bound %v: W is %v, want %v", bound, got, shrunk())
		}
		loss := func(i, j int, step float64) float64 {
			defer free.Set(i, j, free.At(i, j))
			free.Set(i, j, free.At(i, j)+step)
			var y mat.Dense
			y.Mul(linalg.Widen(batch, width, x), shrunk())
			y.MulElem(&y, linalg.Widen(batch, units, dy))
			return mat.Sum(&y)
		}
		for at, got := range read(t, d, l.free.Grad) {
			const h = 1e-6
			want := (loss(at/units, at%units, h) - loss(at/units, at%units, -h)) / (2 * h)
			if !(math.Abs(float64(got)-want) < 1e-3) {
				t.Errorf("bound %v: element %d of the gradient is %v, want %v", bound, at, got, want)
			}
		}
	}
}
