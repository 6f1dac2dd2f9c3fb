package describe

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

type Copy struct{}

func (Copy) Size(inputs int) (outputs, weights int) { return inputs, 0 }
func (Copy) Forward(y, x, _ []float64)              { copy(y, x) }

func TestLabels(t *testing.T) {
	type run = hybridnet.Run
	dense, rff := hybridnet.Dense{Units: 8}, hybridnet.RFF{Features: 16}
	net := func(layers ...hybridnet.Layer) run { return run{Data: datasets.Spambase, Net: layers} }
	base := net(dense, rff)
	with := func(edit func(*run)) run {
		r := base
		edit(&r)
		return r
	}
	by := func(trainer hybridnet.Trainer) run { return with(func(r *run) { r.Trainer = trainer }) }
	beside := func(l hybridnet.Layer) run { return net(hybridnet.Parallel{Branches: hybridnet.Net{rff, l}}) }
	formula := func(text string) hybridnet.Layer { return hybridnet.Formula{Expr: text} }
	two := []kernels.Kernel{kernels.RBF{}, kernels.Linear{}}
	values := datasets.Matrix{X: mat.NewDense(20, 1, nil), Y: mat.NewDense(20, 1, nil)}
	headed := func(h hybridnet.Head) run { return run{Data: values, Net: hybridnet.Net{dense}, Head: h} }
	gamma := func(g float64) run { return net(dense, hybridnet.RFF{Kernel: kernels.RBF{Gamma: g}, Features: 16}) }

	for _, c := range []struct {
		runs []run
		want []string
	}{
		{[]run{base}, []string{"Dense → RFF"}},
		{[]run{base, base}, []string{"Dense → RFF", "Dense → RFF (2)"}},
		{[]run{with(func(r *run) { r.Name = "mine" }), base.Reseed(3)}, []string{"mine", "seed 3"}},
		{[]run{base, with(func(r *run) { r.Batch = 32 })}, []string{"batch 128", "batch 32"}},
		{[]run{base, with(func(r *run) { r.Data = datasets.Titanic })}, []string{"Spambase", "Titanic"}},
		{
			[]run{base, with(func(r *run) { r.ClassWeights = map[string]float64{"spam": 2, "nonspam": 0.5} })},
			[]string{"Dense → RFF", "class weights {nonspam: 0.5, spam: 2}"},
		},
		{[]run{gamma(0.5), gamma(2)}, []string{"γ 0.5", "γ 2"}},
		{
			[]run{by(hybridnet.SGD{Rate: 0.1}), by(&hybridnet.SGD{Rate: 0.1, Momentum: 0.9}), by(hybridnet.Adam{})},
			[]string{"SGD, momentum 0", "SGD, momentum 0.9", "Adam"},
		},
		{[]run{base, net(dense, hybridnet.Nystrom{})}, []string{"Dense → RFF", "Dense → Nystrom"}},
		{
			[]run{net(dense, hybridnet.Dropout{Rate: 0.1}), net(dense, hybridnet.Dropout{Rate: 0.2})},
			[]string{"rate 0.1", "rate 0.2"},
		},
		{
			[]run{withSGD(net(hybridnet.Dropout{Rate: 0.1})), withSGD(net(hybridnet.Dropout{Rate: 0.2}))},
			[]string{"Dropout rate 0.1", "Dropout rate 0.2"},
		},
		{[]run{net(dense, dense), net(dense, hybridnet.Dense{Units: 4})}, []string{"Dense 2 units 8", "Dense 2 units 4"}},
		{[]run{base, base.Then(dense, rff)}, []string{"1 stage", "2 stages"}},
		{
			[]run{base.Then(dense, rff), net(dense, hybridnet.Nystrom{})},
			[]string{"2 stages, Dense → RFF → Dense → RFF", "1 stage, Dense → Nystrom"},
		},
		{[]run{base.Retrain(0), base.Retrain()}, []string{"stage 2 retrains layer 0", "stage 2 retrains layers 0, 1, 2"}},
		{
			[]run{by(hybridnet.SPSA{}), by(hybridnet.SPSA{PerExample: true}), by(hybridnet.Ridge{})},
			[]string{"SPSA", "SPSA, per example", "Ridge"},
		},
		{[]run{net(hybridnet.Nystrom{}), net(hybridnet.Nystrom{Exact: true})}, []string{"Nystrom", "exact"}},
		{
			[]run{net(hybridnet.RFF{}), net(hybridnet.RFF{Kernel: kernels.RBF{Learn: kernels.PerInput}})},
			[]string{"RFF", "learned γ (per input)"},
		},
		{[]run{net(rff), net(hybridnet.RFF{Frequencies: mat.NewDense(57, 16, nil)})}, []string{"RBF", "frequencies 57×16 matrix"}},
		{[]run{net(hybridnet.Custom{Function: Copy{}}), net(rff)}, []string{"Copy", "RFF"}},
		{[]run{beside(rff), beside(hybridnet.RFF{Features: 4})}, []string{"branch 1 features 16", "branch 1 features 4"}},
		{[]run{beside(rff), beside(hybridnet.Nystrom{})}, []string{"RFF + RFF", "RFF + Nystrom"}},
		{[]run{net(formula("sin(x)")), net(formula("x*x"))}, []string{"sin(x)", "x*x"}},
		{[]run{beside(hybridnet.Net{dense, rff}), beside(rff)}, []string{"RFF + (Dense → RFF)", "RFF + RFF"}},
		{
			[]run{net(hybridnet.Residual{dense}), net(hybridnet.Residual{hybridnet.Dense{Units: 4}})},
			[]string{"layer 0 units 8", "layer 0 units 4"},
		},
		{
			[]run{net(hybridnet.Residual{dense}), net(hybridnet.Residual{dense, hybridnet.ReLU})},
			[]string{"x + (Dense)", "x + (Dense → ReLU)"},
		},
		{[]run{headed(nil), headed(hybridnet.Huber{})}, []string{"Dense", "Dense → Huber"}},
		{[]run{headed(hybridnet.Huber{Delta: 1}), headed(&hybridnet.Huber{Delta: 2})}, []string{"δ 1", "δ 2"}},
		{
			[]run{headed(hybridnet.Quantiles{0.9}), headed(hybridnet.Quantiles{0.1, 0.9})},
			[]string{"Quantiles{0.9}", "Quantiles{0.1, 0.9}"},
		},
		{
			[]run{headed(hybridnet.LossFormula{Expr: "abs(z - y)"}), headed(hybridnet.LossFormula{Expr: "cosh(z - y)"})},
			[]string{"abs(z - y)", "cosh(z - y)"},
		},
		{
			[]run{net(hybridnet.Nystrom{Kernel: kernels.Sum(two)}), net(hybridnet.Nystrom{Kernel: kernels.Product(two)})},
			[]string{"Sum{RBF{}, Linear{}}", "Product{RBF{}, Linear{}}"},
		},
		{[]run{base.Then(rff), base.Then(rff).Reseed(1)}, []string{"seed 0", "seed 1"}},
		{[]run{base.Then(rff), base.Then(hybridnet.RFF{Features: 4})}, []string{"features 16", "stage 2 features 4"}},
	} {
		if got := Labels(c.runs); !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// Types that later work or a user may bring are described without being known here.
func TestValueOfAnyType(t *testing.T) {
	type loop struct{ Next *loop }
	type own struct {
		Zero    int
		Given   mat.Matrix
		Widths  []float64
		Many    []int
		Do      func()
		private int
	}
	v := own{Given: mat.NewDense(3, 2, nil), Widths: []float64{0.5, 1e-7}, Many: make([]int, 20), Do: func() {}, private: 1}
	if got, want := Value(&v), "own{Given: 3×2 matrix, Widths: [0.5, 1e-7], Many: 20 values, Do: func}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	l := &loop{}
	l.Next = l
	if got := Value(l); len(got) > 200 {
		t.Errorf("a value that points to itself gives %s", got)
	}
}

func TestTheLayersWithinOneAreNumberedAsTheirTensors(t *testing.T) {
	own, within := Layer(hybridnet.Parallel{Branches: hybridnet.Net{
		hybridnet.Formula{Expr: "c := a*x\nc", Weights: map[string]float64{"a": 1}},
		hybridnet.Residual{hybridnet.Dense{Units: 4}, hybridnet.ReLU},
	}})
	want := []string{
		`branch 0: Formula{Expr: "c := a*x\nc", Weights: {a: 1}}`,
		"branch 1: Residual", "branch 1.0: Dense{Units: 4}", "branch 1.1: ReLU",
	}
	if own != "Parallel{}" || !slices.Equal(within, want) {
		t.Errorf("got %s with %q", own, within)
	}
	long := hybridnet.Residual(slices.Repeat([]hybridnet.Layer{hybridnet.ReLU}, 9))
	if kind := kindOf(long); kind != "Residual" {
		t.Errorf("a long block is called %s", kind)
	}
}

func TestModelsAreCalledByWhatWasAskedFor(t *testing.T) {
	chosen := func(rate float64, l hybridnet.Layer) *hybridnet.Model {
		r := hybridnet.Run{Data: datasets.Spambase, Net: hybridnet.Net{l}, Trainer: hybridnet.Adam{Rate: rate}}
		return &hybridnet.Model{Run: r, Chosen: "Adam"}
	}
	first := chosen(0.1, hybridnet.RFF{})
	for want, other := range map[string]*hybridnet.Model{
		"RFF|Nystrom": chosen(0.2, hybridnet.Nystrom{}), "rate 0.1|rate 0.2": chosen(0.2, hybridnet.RFF{}),
	} {
		if got := strings.Join(ModelLabels([]*hybridnet.Model{first, other}), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	for _, c := range [][2]string{
		{Number(12345.6, 3), "12346"}, {Number(0.000012, 3), "1.2e-5"}, {Number(3e12, 3), "3e12"},
		{Score(0.93), "0.9300"}, {Score(math.NaN()), Missing}, {Score(2e30), "2e30"},
		{Count(-123456), "-123,456"}, {Count(1234567), "1,234,567"},
		{Duration(1240 * time.Millisecond), "1.2 s"}, {Duration(119700 * time.Millisecond), "2 min 00 s"},
		{Duration(61 * time.Minute), "1 h 01 min"}, {Duration(31 * time.Millisecond), "0.03 s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func withSGD(r hybridnet.Run) hybridnet.Run {
	r.Trainer = hybridnet.SGD{}
	return r
}
