package hybridnet_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/kernels"
)

// everyKernel has each family in each of its forms, with γ left to the data. A new kernel needs a line here.
var everyKernel = map[string]struct {
	kernels.Kernel
	power                   float64 // γ multiplies the inputs to this power; 0 if there is no γ
	nonNegative, indefinite bool
}{
	"RBF":                 {Kernel: kernels.RBF{}, power: 2},
	"Laplacian":           {Kernel: kernels.Laplacian{}, power: 1},
	"Euclidean Laplacian": {Kernel: kernels.Laplacian{Euclidean: true}, power: 1},
	"Matérn 1/2":          {Kernel: kernels.Matern{Nu: 0.5}, power: 1},
	"Matérn 3/2":          {Kernel: kernels.Matern{}, power: 1},
	"Matérn 5/2":          {Kernel: kernels.Matern{Nu: 2.5}, power: 1},
	"linear":              {Kernel: kernels.Linear{}},
	"homogeneous":         {Kernel: kernels.Polynomial{}, power: 2},
	"quadratic":           {Kernel: kernels.Polynomial{Degree: 2, Offset: 1}, power: 2},
	"negative offset":     {Kernel: kernels.Polynomial{Offset: -0.5}, power: 2, indefinite: true},
	"arc-cosine 0":        {Kernel: kernels.ArcCosine{}},
	"arc-cosine 1":        {Kernel: kernels.ArcCosine{Degree: 1}},
	"arc-cosine 2":        {Kernel: kernels.ArcCosine{Degree: 2}},
	"χ²":                  {Kernel: kernels.ChiSquared{}, power: 1, nonNegative: true},
	"χ², tanh":            {Kernel: kernels.ChiSquared{Tanh: true}, power: 1, nonNegative: true, indefinite: true},
	"χ², additive":        {Kernel: kernels.AdditiveChiSquared{}, nonNegative: true},
	"own":                 {Kernel: cauchy{3}},
}

// setField returns k with a field set, if it has one of that name.
func setField(k kernels.Kernel, field string, value any) kernels.Kernel {
	v := reflect.New(reflect.TypeOf(k)).Elem()
	v.Set(reflect.ValueOf(k))
	if v.FieldByName(field).IsValid() {
		v.FieldByName(field).Set(reflect.ValueOf(value))
	}
	return v.Interface().(kernels.Kernel)
}

func TestKernelsConform(t *testing.T) {
	for name, c := range everyKernel {
		x, l := normals(23, 5), normals(3, 5)
		if c.nonNegative {
			x.MulElem(x, x)
			l.MulElem(l, l)
		}
		k := setField(c.Kernel, "Gamma", someGamma)
		t.Run(name+"/values", func(t *testing.T) { testValues(t, k, x, c.indefinite) })
		learnings := []kernels.Learning{"", kernels.Shared, kernels.PerInput}
		if c.power == 0 {
			learnings = learnings[:1]
		}
		for _, learn := range learnings {
			t.Run(fmt.Sprintf("%s/gradients %s", name, learn),
				func(t *testing.T) { testGradients(t, setField(k, "Learn", learn), c.power, x, l) })
		}
		layer := conformer{hn.Nystrom{Kernel: setField(c.Kernel, "Learn", kernels.Shared), Landmarks: 4}, "log gamma,weights"}
		if c.power == 0 {
			layer.changes = "weights"
		}
		t.Run(name+"/in a net", layer.test)
	}
}

const someGamma = 0.25

func testValues(t *testing.T, k kernels.Kernel, x *mat.Dense, indefinite bool) {
	x = mat.DenseCopyOf(x)
	clear(x.RawRowView(0))
	x.SetRow(1, x.RawRowView(2))
	gram, n := must(kernels.Gram(k, x, nil))(t), x.RawMatrix().Rows
	exact := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range n {
			want := k.Eval(x.RawRowView(i), x.RawRowView(j))
			wantNear(t, "Gram", gram.At(i, j), want, 1e-5*(1+math.Abs(want)))
			wantNear(t, "k(y, x)", k.Eval(x.RawRowView(j), x.RawRowView(i)), want, 1e-13*(1+math.Abs(want)))
			exact.SetSym(i, j, want)
		}
	}
	if one := must(kernels.Gram(k, x.Slice(3, 4, 0, 5), x))(t); !slices.Equal(one.RawRowView(0), gram.RawRowView(3)) {
		t.Error("a row has other values alone")
	}
	var eigen mat.EigenSym
	eigen.Factorize(exact, false)
	if (eigen.Values(nil)[0] < -1e-7*mat.Norm(exact, 2)) != indefinite {
		t.Errorf("the eigenvalues are %.3g", eigen.Values(nil))
	}
}

// testGradients compares a Nyström layer whose W is the identity with differences of Eval, in float64.
// The loss is Σ dyᵢⱼ·k(xᵢ, lⱼ), and γ is learned away from its start.
func testGradients(t *testing.T, k kernels.Kernel, power float64, x, l *mat.Dense) {
	d, dy := cpu.New(1), normals(23, 3)
	upload := func(m *mat.Dense) compute.Matrix {
		return compute.Upload(d, m.RawMatrix().Rows, m.RawMatrix().Cols, linalg.Narrow(m))
	}
	layer := nn.Nystrom{Kernel: must(kernel.Of(k))(t), Count: 3}.Build(5)
	nn.Place(d, layer)
	var logGamma []float64
	var learned *nn.Tensor
	for _, p := range layer.Tensors() {
		p.Grad = d.Alloc(p.Rows, p.Cols)
		if p.Name == "weights" {
			d.Write(p.Value, linalg.Narrow(mat.NewDiagDense(3, []float64{1, 1, 1})))
		} else {
			learned, logGamma = p, []float64{-1, -2, -1.5, -0.5, -1.25}[:p.Cols]
			d.Copy(p.Value, upload(mat.NewDense(1, p.Cols, logGamma)))
		}
	}
	op := layer.Op(d, nn.Mode{Rows: 23, Learn: true, Propagate: true}).(nn.Embedder)
	op.Embed(upload(l))
	op.Forward(upload(x))
	dx := op.Backward(upload(dy))

	loss := func() (sum float64) {
		scales := slices.Repeat([]float64{1}, 5)
		for i := 0; i < 5 && learned != nil; i++ {
			scales[i] = math.Pow(math.Exp(logGamma[i%len(logGamma)])/someGamma, 1/power)
		}
		scaled := func(row []float64) []float64 { return floats.MulTo(make([]float64, 5), row, scales) }
		for at, weight := range dy.RawMatrix().Data {
			sum += weight * k.Eval(scaled(x.RawRowView(at/3)), scaled(l.RawRowView(at%3)))
		}
		return sum
	}
	compare := func(what string, got compute.Matrix, values []float64) {
		start := slices.Clone(values)
		want := fd.Gradient(nil, func(v []float64) float64 { copy(values, v); return loss() }, start,
			&fd.Settings{Formula: fd.Central, Step: 1e-7})
		copy(values, start)
		if got := must(linalg.ToHost(d, got))(t).RawMatrix().Data; !(floats.Distance(got, want, 2) < 1e-4*floats.Norm(want, 2)) {
			t.Errorf("the gradient of %s is\n%.5g, want\n%.5g", what, got, want)
		}
	}
	compare("the rows", dx, x.RawMatrix().Data)
	compare("the landmarks", op.LandmarkGrad(), l.RawMatrix().Data)
	if learned != nil {
		compare("log γ", learned.Grad, logGamma)
	}
}
