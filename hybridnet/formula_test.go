package hybridnet_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

type starts = map[string]float64

var (
	snakeFormula = hn.Formula{Expr: "x + pow(sin(a*x), 2)/a", Weights: starts{"a": 1}}
	gatedFormula = hn.Formula{Expr: "linear(x, 3)*sigmoid(linear(x, 3))"}
)

func init() {
	maps.Copy(layers, map[string]conformer{
		"Formula":        {snakeFormula, "a"},
		"Formula, plain": {hn.Formula{Expr: "tanh(x) - mean(x)"}, ""},
		"Formula, gated": {gatedFormula, "bias1,bias2,weights1,weights2"},
		"Formula, marked": {
			hn.Formula{Expr: "positive(a); sin(fixed(f)*a*x) + shared(b)*x", Weights: starts{"a": 1, "b": 1, "f": 2}}, "b,log a",
		},
		"LayerNorm":       {hn.LayerNorm{}, "scale,shift"},
		"GELU":            {hn.GELU, ""},
		"Dense, SiLU":     {hn.Dense{Units: 3, Activation: hn.SiLU}, "bias,weights"},
		"Dense, bounded":  {hn.Dense{Units: 3, Activation: hn.GELU, SpectralNorm: 0.9}, "bias,direction,free weights,weights"},
		"RFF, per column": {hn.RFF{PerColumn: true, Features: 3}, ""},
		"RFF, mixed":      {hn.RFF{PerColumn: true, Features: 3, Mix: 2, Learn: true}, "frequencies,weights"},
		"Net": {
			hn.Net{hn.Dense{Units: 3}, hn.Nystrom{Landmarks: 4}, hn.RFF{Features: 5}}, "0.bias,0.weights,1.weights",
		},
		"Residual": {hn.Residual{hn.Dropout{Rate: 0.1}, hn.Formula{Expr: "tanh(linear(x))"}}, "1.bias1,1.weights1"},
		"Parallel, of nets": {
			hn.Parallel{Branches: hn.Net{hn.Net{}, hn.Net{snakeFormula, hn.Nystrom{Landmarks: 3}}}}, "1.0.a,1.1.weights",
		},
	})
	settings = append(settings, snakeFormula, hn.LayerNorm{}, hn.Net{hn.Tanh}, hn.Residual{hn.Tanh})
	type change = struct{ in, to any }
	changes["Formula.Expr"] = change{to: "a*x"}
	changes["Formula.Weights"] = change{to: starts{"a": 2}}
	changes["RFF.Mix"] = change{in: hn.RFF{Features: 4, PerColumn: true}}
}

func TestAFormulaTrainsAsItsBuiltInTwinDoes(t *testing.T) {
	dense := hn.Dense{Units: 6}
	for text, twin := range map[string]hn.Layer{
		"tanh(x)": hn.Tanh, "max(x, 0)": hn.ReLU, "1/(1 + exp(-x))": hn.Sigmoid, "x/sqrt(sum(x*x))": hn.L2Norm{},
		"x + tanh(x)": hn.Residual{hn.Tanh},
	} {
		train := func(l hn.Layer) *mat.Dense {
			r := with(tiny(dense, l), func(r *hn.Run) { r.Trainer = hn.SGD{Rate: 0.3} })
			return must(fit(t, r).Tensor(0, "weights"))(t)
		}
		if !mat.EqualApprox(train(hn.Formula{Expr: text}), train(twin), 1e-5) {
			t.Errorf("%s learns other weights than %v", text, twin)
		}
	}
}

func TestMistakesInLayersAreNamed(t *testing.T) {
	for want, l := range map[string]hn.Layer{
		`layer 1 (Formula): in "1 + x^2", at character 6: ^ is not a power`: hn.Formula{Expr: "1 + x^2"},
		"its layer 1 (Formula): in \"a*x\", at character 1: a is not known": hn.Residual{hn.Tanh, hn.Formula{Expr: "a*x"}},
		"(Residual): it has no layers":                                      hn.Residual{},
		"its layer 0 is <nil>":                                              hn.Net{nil},
		"set PerColumn":                                                     hn.RFF{Mix: 2},
		"leave out Pairs":                                                   hn.RFF{PerColumn: true, Pairs: true},
		"the Mix is 17":                                                     hn.RFF{PerColumn: true, Mix: 17},
	} {
		if _, err := tiny(positive, l).Resolve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for want, r := range map[string]hn.Run{
		"at character 3: one side has 4 columns and the other 3": tiny(hn.Formula{Expr: "x + linear(x, 3)"}),
		"layer 0 (Formula): before any training it gives NaN":    tiny(hn.Formula{Expr: "log(x)"}),
		"take 4 inputs to 3 outputs":                             tiny(hn.Residual{hn.Dense{Units: 3}}),
		"give each Conv a Padding":                               pictures(hn.Residual{hn.Conv{Filters: 2}}),
		"window does not fit":                                    pictures(hn.Net{hn.Conv{Size: 99, Activation: hn.GELU}, hn.LayerNorm{}}),
		"must not be negative":                                   tiny(positive, hn.GELU, hn.Nystrom{Kernel: kernels.ChiSquared{}}),
	} {
		if _, err := hn.Fit(t.Context(), r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	fit(t, tiny(hn.Formula{Expr: "softplus(x)"}, hn.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 3}))
}

func TestCheckReadsFormulas(t *testing.T) {
	check(t, hn.Check(snakeFormula, 4))
	check(t, hn.Check(cauchyFormula, 4))
	wantError(t, hn.Check(hn.Formula{Expr: "x + linear(x, 3)"}, 4), "4 columns and the other 3")
	wantError(t, hn.Check(&hn.Formula{Expr: "x**2"}, 4), "not a power")
	wantError(t, hn.Check(kernels.Columns{Kernel: cauchyFormula, Indices: []int{4}}, 4), "there are 4 inputs")
}

func TestAFormulaKernelRecoversFromAPoorStart(t *testing.T) {
	narrow := kernels.Formula{Expr: "exp(-positive(g)*r2)", Weights: starts{"g": 0.5}} // the median of r2 is about 40
	m := fit(t, hn.Run{Data: blobs(600, 20, 4), Net: hn.Net{hn.Nystrom{Kernel: narrow, Landmarks: 16}}})
	if !(m.Validation.Accuracy > 0.9) {
		t.Errorf("the accuracy is %v, with log g at %v", m.Validation.Accuracy, must(m.Tensor(0, "log g"))(t).At(0, 0))
	}
}

func TestARunSharesNothingWithItsFormulas(t *testing.T) {
	weights := starts{"a": 1}
	block := hn.Residual{hn.Formula{Expr: "a*x", Weights: weights}}
	r := must(tiny(hn.Net{block}).Resolve())(t)
	weights["a"], block[0] = 2, hn.Tanh
	if f, _ := r.Net[0].(hn.Net)[0].(hn.Residual)[0].(hn.Formula); f.Weights["a"] != 1 {
		t.Errorf("the run's layers became %v", r.Net)
	}
}

func TestEachWayToJoinLayersHasItsOwnKey(t *testing.T) {
	keys := map[string]bool{}
	all := []hn.Layer{
		hn.Tanh, hn.Net{}, hn.Net{hn.Tanh}, hn.Net{hn.GELU}, hn.Net{hn.Net{hn.Tanh}}, hn.Residual{hn.Tanh},
		hn.Residual{hn.Tanh, hn.Tanh},
	}
	for _, l := range all {
		keys[reloaded(t, fit(t, tiny(l))).Key] = true
	}
	if len(keys) != len(all) {
		t.Errorf("%d nets have %d keys", len(all), len(keys))
	}
}

func TestAKernelInANetTakesGammaFromItsOwnInputs(t *testing.T) {
	gammaAbove := func(below hn.Layer) float64 {
		m := fit(t, still(tiny(hn.Parallel{Branches: hn.Net{hn.Net{below, hn.RFF{Features: 4}}}})))
		return m.Layers[0].Layer.(hn.Parallel).Branches[0].(hn.Net)[1].(hn.RFF).Kernel.(kernels.RBF).Gamma
	}
	wantNear(t, "the ratio of γ", gammaAbove(hn.Net{})/gammaAbove(hn.Formula{Expr: "10*x"}), 100, 1e-3)

	// The dense layer that γ is measured above must be the one that the model then has.
	m := fit(t, still(tiny(hn.Net{hn.Dense{Units: 1}, hn.RFF{Features: 4}})))
	z := must(fit(t, still(tiny(hn.Net{hn.Dense{Units: 1}}))).Features(0, rowsOf(t, m.Run.Data).Train.X))(t)
	var squares []float64
	values := z.RawMatrix().Data
	for i, a := range values {
		for _, b := range values[:i] {
			squares = append(squares, (a-b)*(a-b))
		}
	}
	slices.Sort(squares)
	gamma := m.Layers[0].Layer.(hn.Net)[1].(hn.RFF).Kernel.(kernels.RBF).Gamma
	wantNear(t, "γ times the median", gamma*squares[len(squares)/2], 1, 0.02)
}

func TestFeaturesOfEachColumnHaveTheKernelsAmplitude(t *testing.T) {
	k := kernels.Product{kernels.Amplitude{Value: 9}, kernels.RBF{}}
	m := fit(t, still(tiny(hn.RFF{Kernel: k, PerColumn: true, Features: 500})))
	z := must(m.Features(0, normals(1, 4)))(t).RowView(0)
	wantNear(t, "k(x, x), summed over four columns", mat.Dot(z, z), 4*9, 2)
}

func TestFormulasOnImages(t *testing.T) {
	m := fit(t, pictures(hn.Conv{Filters: 3, Padding: 1},
		hn.Residual{hn.LayerNorm{}, hn.Conv{Filters: 3, Padding: 1, Activation: hn.GELU}}, snakeFormula, hn.Pool{}, gatedFormula))
	for i, l := range m.Layers[:3] {
		if l.Image != (datasets.Shape{Height: 7, Width: 6, Channels: 3}) {
			t.Errorf("layer %d's outputs are %v", i, l.Image)
		}
	}
	if _, cols := must(m.Tensor(2, "a"))(t).Dims(); cols != 3 || m.Layers[4].Outputs != 3 {
		t.Errorf("there are %d values of a, and the gated unit has %d outputs", cols, m.Layers[4].Outputs)
	}
}

func TestTrialsKeepAResidualWhole(t *testing.T) {
	for _, r := range []hn.Run{
		tiny(hn.Dense{Units: 70}, hn.Residual{hn.Dense{Units: 70, Activation: hn.SiLU}}),
		tiny(hn.RFF{Features: 70}, hn.Residual{hn.Dense{Units: 70}}), // only the dense layer would be narrowed
	} {
		r.Trainer = nil
		if m := fit(t, r); !strings.Contains(m.Chosen, "trials") {
			t.Errorf("there were no trials: %s", m.Chosen)
		}
	}
}

func TestTheSpectralNormStaysNearItsBound(t *testing.T) {
	normOf := func(bound float64, trainer hn.Trainer) float64 {
		m := fit(t, hn.Run{
			Data: blobs(400, 30, 2), Net: hn.Net{hn.Dense{Units: 40, Activation: hn.ReLU, SpectralNorm: bound}},
			Trainer: trainer, Epochs: 5, Batch: 32,
		})
		var svd mat.SVD
		svd.Factorize(must(m.Tensor(0, "weights"))(t), mat.SVDNone)
		return svd.Values(nil)[0]
	}
	for _, trainer := range []hn.Trainer{hn.Adam{Rate: 0.01}, hn.SGD{Rate: 0.1}, hn.SPSA{}} {
		free, bounded := normOf(0, trainer), normOf(0.8, trainer)
		t.Log(trainer, free, bounded)
		if !(free > 1.5 && math.Abs(bounded/0.8-1) < 0.02) {
			t.Errorf("with %T the norm is %v, and %v with no bound", trainer, bounded, free)
		}
	}
}
