package hybridnet_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

var cauchyFormula = kernels.Formula{Expr: "1/(1 + positive(g)*r2)", Weights: starts{"g": 0.5}}

func init() {
	season := kernels.Columns{Kernel: kernels.Periodic{Period: 2, Learn: true}, Indices: []int{1}}
	maps.Copy(layers, map[string]conformer{
		"Nyström, formula": {hn.Nystrom{Kernel: cauchyFormula, Landmarks: 4}, "log g,weights"},
		"Nyström, composed": {
			hn.Nystrom{Landmarks: 4, Kernel: kernels.Sum{
				kernels.Product{kernels.Amplitude{}, season}, kernels.RationalQuadratic{Learn: kernels.Shared},
			}},
			"0.0.log amplitude,0.1.log length,0.1.log period,1.log gamma,weights",
		},
		"RFF, composed": {hn.RFF{Kernel: kernels.Sum{kernels.SpectralMixture{Components: 1}, kernels.RBF{}}, Features: 9}, ""},
	})
	settings = append(settings, cauchyFormula, kernels.RationalQuadratic{}, kernels.Periodic{},
		kernels.SpectralMixture{Components: 1}, kernels.Amplitude{}, kernels.Columns{Kernel: kernels.RBF{}},
		kernels.Sum{kernels.RBF{}}, kernels.Product{kernels.RBF{}})
	type change = struct{ in, to any }
	maps.Copy(changes, map[string]change{
		"kernels.Formula.Expr":    {to: "exp(-g*r)"},
		"kernels.Formula.Weights": {to: starts{"g": 2}},
		"SpectralMixture.Periods": {to: []float64{2}},
		"SpectralMixture.Lengths": {to: []float64{2}},
		"Columns.Kernel":          {to: kernels.Linear{}},
		"Columns.Names":           {to: []string{"class"}},
		"Columns.Indices":         {to: []int{1, 2}},
		"Columns.Scales":          {in: kernels.Columns{Kernel: kernels.RBF{}, Indices: []int{1}}, to: []float64{2}},
	})
}

func TestEachWayToJoinKernelsHasItsOwnKey(t *testing.T) {
	rbf, linear := kernels.RBF{}, kernels.Linear{}
	all := []kernels.Kernel{
		rbf, kernels.Sum{rbf}, kernels.Sum{rbf, linear}, kernels.Product{rbf, linear}, kernels.Sum{linear, rbf},
		kernels.Sum{rbf, kernels.Sum{linear}}, kernels.Sum{rbf, cauchy{1}}, kernels.Sum{rbf, cauchy{2}},
	}
	keys := map[string]bool{"": true}
	for _, k := range all {
		keys[reloaded(t, fit(t, tiny(hn.Nystrom{Kernel: k, Landmarks: 3}))).Key] = true
	}
	if len(keys) != len(all)+1 {
		t.Errorf("%d kernels have %d keys", len(all), len(keys)-1)
	}
}

func TestARunSharesNothingWithItsKernels(t *testing.T) {
	weights, indices := starts{"g": 1}, []int{0}
	build := func() kernels.Sum {
		return kernels.Sum{kernels.Columns{Kernel: kernels.Formula{Expr: "exp(-g*r2)", Weights: weights}, Indices: indices}}
	}
	sum := build()
	first := tiny(hn.Nystrom{Kernel: sum}).Then().From.(hn.Run)
	weights["g"], indices[0], sum[0] = 2, 1, nil
	weights, indices = starts{"g": 1}, []int{0}
	if got := first.Net[0].(hn.Nystrom).Kernel; !reflect.DeepEqual(got, build()) {
		t.Errorf("the run's kernel became %v", got)
	}
}

func TestAFormulaKernelTrainsAsItsBuiltInTwinDoes(t *testing.T) {
	for text, twin := range map[string]kernels.Kernel{
		"exp(-0.3*r2)": kernels.RBF{Gamma: 0.3}, "exp(-0.3*r)": kernels.Laplacian{Gamma: 0.3, Euclidean: true},
		"exp(0.3*(2*dot - sum(x*x) - sum(y*y)))": kernels.RBF{Gamma: 0.3},
		"exp(-0.3*sum(abs(x - y)))":              kernels.Laplacian{Gamma: 0.3}, "pow(0.3*dot + 1, 3)": kernels.Polynomial{Gamma: 0.3, Offset: 1},
	} {
		train := func(k kernels.Kernel) *mat.Dense {
			r := tiny(hn.Dense{Units: 6}, hn.Nystrom{Kernel: k, Landmarks: 5})
			r.Trainer = hn.SGD{Rate: 0.3}
			return must(fit(t, r).Tensor(0, "weights"))(t)
		}
		if !mat.EqualApprox(train(kernels.Formula{Expr: text}), train(twin), 1e-4) {
			t.Errorf("%s learns other weights than %v", text, twin)
		}
	}
}

// months has a season of 12, with noise of 0.1, at times whose long tail the default scaling would draw in.
func months() datasets.Matrix {
	rng := rand.New(rand.NewPCG(7, 8))
	x, y := mat.NewDense(400, 2, nil), mat.NewDense(400, 1, nil)
	for i := range 400 {
		month := 1000 + 20*math.Exp(0.8*rng.NormFloat64())
		x.SetRow(i, []float64{rng.Float64(), month})
		y.Set(i, 0, math.Sin(2*math.Pi*month/12)+0.1*rng.NormFloat64())
	}
	return datasets.Matrix{X: x, Y: y, Columns: []string{"other", "month"}}
}

func TestPeriodsAreInTheDataOwnUnits(t *testing.T) {
	onMonth := func(k kernels.Kernel) kernels.Kernel { return kernels.Columns{Kernel: k, Names: []string{"month"}} }
	given, found := onMonth(kernels.Periodic{Period: 12}), onMonth(kernels.Periodic{})
	formula := kernels.Columns{Kernel: kernels.Formula{Expr: "cos(2*pi*r/12)"}, Indices: []int{1}, OwnUnits: true}
	for name, l := range map[string]hn.Layer{
		"given":       hn.Nystrom{Kernel: given, Landmarks: 12},
		"found":       hn.Nystrom{Kernel: found, Landmarks: 12},
		"formula":     hn.Nystrom{Kernel: formula, Landmarks: 12},
		"RFF":         hn.RFF{Kernel: given, Features: 40},
		"in a branch": hn.Parallel{Branches: hn.Net{hn.Net{}, hn.Net{hn.RFF{Kernel: given, Features: 40}}}},
		"all columns": hn.RFF{Kernel: kernels.Periodic{Period: 12}, Features: 100},
	} {
		m := reloaded(t, fit(t, leastSquaresOn(months(), l)))
		wantNear(t, name+": the RMSE", lossRoot(t, m), 0.1, 0.04)
		if name == "found" {
			k := m.Layers[0].Layer.(hn.Nystrom).Kernel.(kernels.Columns).Kernel
			wantNear(t, "the period", k.(kernels.Periodic).Period, 12, 0.02)
		}
	}
}

// lossRoot is the RMSE of a model's own predictions for all of months' rows.
func lossRoot(t *testing.T, m *hn.Model) float64 {
	rows := months()
	var miss mat.Dense
	miss.Sub(must(m.Predict(rows.X))(t), rows.Y)
	return miss.Norm(2) / math.Sqrt(400)
}

func TestLengthsAreInTheDataOwnUnitsIfAsked(t *testing.T) {
	rows := months()
	k := kernels.Columns{Kernel: kernels.RBF{Gamma: 0.02}, OwnUnits: true}
	landmarks := mat.DenseCopyOf(rows.X).Slice(0, 5, 0, 2)
	m := fit(t, leastSquaresOn(rows, hn.Nystrom{Kernel: k, Given: landmarks}))
	z := must(m.Features(0, landmarks))(t)
	var gram mat.Dense
	gram.Mul(z, z.T())
	if want := must(kernels.Gram(k.Kernel, landmarks, nil))(t); !mat.EqualApprox(&gram, want, 1e-3) {
		t.Errorf("the features give %.4f, and the kernel on the raw rows %.4f", mat.Formatted(&gram), mat.Formatted(want))
	}
}

func TestMistakesInKernelsAreNamed(t *testing.T) {
	named := kernels.Columns{Kernel: kernels.RBF{}, Names: []string{"week"}}
	for want, layers := range map[string]hn.Net{
		"layer 0 (Nystrom): Formula: at character 9: ^ is not": {hn.Nystrom{Kernel: kernels.Formula{Expr: "1/(1 + r^2)"}}},
		`named "week"; there are ["other" "month"]`:            {hn.Nystrom{Kernel: named}},
		"give it Indices":                  {hn.Dense{Units: 2}, hn.Nystrom{Kernel: named}},
		"there are 2 inputs":               {hn.RFF{Kernel: kernels.Columns{Kernel: kernels.RBF{}, Indices: []int{2}}}},
		"NaN where the two rows are equal": {hn.Nystrom{Kernel: kernels.Formula{Expr: "sin(r)/r"}}},
		"Lengths from the data; give both": {hn.Dense{Units: 2}, hn.RFF{Kernel: kernels.SpectralMixture{}, PerColumn: true}},
		"leave out OwnUnits":               {hn.Dense{Units: 2}, hn.RFF{Kernel: kernels.Columns{Kernel: kernels.RBF{}, OwnUnits: true}}},
		"no known spectrum":                {hn.RFF{Kernel: cauchyFormula}},
		"set the layer's Learn":            {hn.RFF{Kernel: kernels.Periodic{Learn: true}}},
		"an Exact or PerMap layer":         {hn.Nystrom{Kernel: cauchyFormula, Exact: true}},
	} {
		_, err := hn.Fit(t.Context(), leastSquaresOn(months(), layers...))
		wantError(t, err, want)
	}
}
