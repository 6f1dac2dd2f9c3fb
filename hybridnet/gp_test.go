package hybridnet_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

func init() {
	settings = append(settings, hn.GP{})
	changes["GP.Kernel"] = struct{ in, to any }{to: kernels.Sum{kernels.Linear{}, kernels.RBF{}}}
}

func noisySine(x float64, rng *rand.Rand) float64 {
	return 50 + 10*math.Sin(6*x) + rng.NormFloat64()
}

func byGP(src datasets.Source, head hn.GP, layers ...hn.Layer) hn.Run {
	return hn.Run{Data: src, Head: head, Net: layers}
}

// deep is a deep kernel of a few steps.
func deep(src datasets.Source, head hn.GP) hn.Run {
	r := byGP(src, head, hn.Dense{Units: 8, Activation: hn.Tanh}, hn.Dense{Units: 2})
	r.Epochs, r.Batch = 3, 25
	return r
}

// processes have every way of solving between them.
func processes() map[string]hn.Run {
	rows, linear := drawn(70, noisySine), hn.GP{Kernel: kernels.Linear{}}
	plain := tiny(hn.Dense{Units: 4, Activation: hn.Tanh})
	return map[string]hn.Run{
		"exact":           byGP(rows, hn.GP{VaryingNoise: true}),
		"landmarks":       byGP(rows, hn.GP{Landmarks: 12}),
		"weights":         byGP(rows, linear, hn.RFF{Features: 16}),
		"any kernel":      byGP(rows, hn.GP{Kernel: kernels.Sum{cauchy{Width: 1}, kernels.Linear{}}}),
		"several targets": byGP(curves(50), hn.GP{}),
		"classes":         byGP(tiny().Data, hn.GP{}),
		"deep":            deep(rows, hn.GP{}),
		"deep, any":       deep(rows, hn.GP{Kernel: kernels.RationalQuadratic{}}),
		"deep classes":    deep(tiny().Data, linear),
		"no held-out row": deep(whole(rows), hn.GP{Kernel: kernels.RBF{}}),
		"later":           with(plain.Then(), func(r *hn.Run) { r.Head = hn.GP{} }),
	}
}

// The tensors must be all that it takes to write the textbook's formulas down, in the data's own units.
func TestProcessIsWhatItsTensorsSay(t *testing.T) {
	rows := drawn(60, noisySine)
	var x mat.Dense
	x.Apply(func(_, _ int, v float64) float64 { return 1000 + 30*v }, rows.X)
	rows.X = &x
	m := fit(t, byGP(whole(rows), hn.GP{Kernel: kernels.RBF{}}))
	value := func(name string) float64 { return must(m.Tensor(hn.Output, name))(t).At(0, 0) }
	length, amplitude, noise := value("lengths"), value("amplitude"), value("noise")
	covariance := func(a, b float64) float64 { return amplitude * amplitude * math.Exp(-(a-b)*(a-b)/(2*length*length)) }

	const at = 1033
	xs, y := mat.Col(nil, 0, &x), mat.Col(nil, 0, rows.Y)
	k, against := mat.NewSymDense(len(xs), nil), mat.NewVecDense(len(xs), nil)
	for i, a := range xs {
		for j, b := range xs {
			k.SetSym(i, j, covariance(a, b))
		}
		against.SetVec(i, covariance(a, at))
	}
	for i := range xs {
		k.SetSym(i, i, k.At(i, i)+noise*noise)
	}
	mean := stat.Mean(y, nil)
	floats.AddConst(-mean, y)
	var solved, alpha mat.VecDense
	check(t, alpha.SolveVec(k, mat.NewVecDense(len(y), y)))
	logDet, _ := mat.LogDet(k)
	evidence := -(floats.Dot(y, alpha.RawVector().Data) + logDet + 60*math.Log(2*math.Pi)) / 2
	check(t, solved.SolveVec(k, against))
	variance := covariance(at, at) - mat.Dot(&solved, against)

	wantNear(t, "the evidence", m.Evidence, evidence, 1e-3)
	wantNear(t, "the mean", must(m.Predict(column(at)))(t).At(0, 0), mean+floats.Dot(solved.RawVector().Data, y), 1e-3)
	wantNear(t, "the function's deviation", must(m.FunctionDeviation(column(at)))(t).At(0, 0), math.Sqrt(variance), 1e-3)
	wantNear(t, "the deviation", must(m.Deviation(column(at)))(t).At(0, 0), math.Sqrt(variance+noise*noise), 1e-3)
	wantNear(t, "the noise", noise, 1, 0.25)
	search := must(m.Tensor(hn.Output, "search"))(t)
	wantNear(t, "the search's best", slices.Max(mat.Col(nil, 1, search)), m.Evidence/60, 0.01)
	if !strings.Contains(m.Chosen, "exact on 60 rows, kernel RBF, lengths") {
		t.Errorf("it says %q", m.Chosen)
	}
}

func TestProcessFitsANoiselessSine(t *testing.T) {
	m := fit(t, byGP(drawn(200, func(x float64, _ *rand.Rand) float64 { return math.Sin(12 * x) }), hn.GP{}))
	wantNear(t, "the RMSE", m.Test.RMSE, 0, 0.005)
}

func TestBandWidensInAGap(t *testing.T) {
	rows := drawn(150, noisySine)
	for i := range 150 { // by one period of the sine, so that a layer can fold one side onto the other
		x := rows.X.At(i, 0)
		rows.X.(*mat.Dense).Set(i, 0, x+math.Copysign(math.Pi/6, x))
	}
	folded := byGP(rows, hn.GP{}, hn.Formula{Expr: "w*sin(6*x)", Weights: map[string]float64{"w": 1}})
	folded.Epochs = 2
	for name, r := range map[string]hn.Run{
		"plain":   byGP(rows, hn.GP{}),
		"weights": byGP(rows, hn.GP{Kernel: kernels.Linear{}}, hn.RFF{Features: 100}),
		"deep":    with(deep(rows, hn.GP{}), func(r *hn.Run) { r.Epochs = 20 }),
		"folded":  folded,
	} {
		m, x := reloaded(t, fit(t, r)), column(-1, 0, 1)
		whole, own := must(m.Deviation(x))(t), must(m.FunctionDeviation(x))(t)
		if !(whole.At(1, 0) > 1.5*whole.At(0, 0) || name == "folded") || !(own.At(1, 0) > 2*own.At(2, 0)) {
			t.Errorf("%s: the deviations are %.3g, and the function's %.3g", name, whole.RawMatrix().Data, own.RawMatrix().Data)
		}
		noise := must(m.Tensor(hn.Output, "noise"))(t).At(0, 0)
		wantNear(t, name+": the deviation", whole.At(1, 0), math.Hypot(own.At(1, 0), noise), 1e-3)

		var drawn []float64
		for _, f := range must(m.Samples(x, 4000, 1))(t) {
			drawn = append(drawn, f.At(1, 0))
		}
		mean, deviation := stat.MeanStdDev(drawn, nil)
		wantNear(t, name+": the samples' mean", mean, must(m.Predict(x))(t).At(1, 0), 0.06*deviation)
		wantNear(t, name+": the samples' deviation", deviation/own.At(1, 0), 1, 0.05)
	}
}

func TestDeepKernelLearnsAStep(t *testing.T) {
	rows := drawn(200, func(x float64, rng *rand.Rand) float64 { return math.Copysign(1, x) + 0.05*rng.NormFloat64() })
	r := byGP(rows, hn.GP{}, hn.Dense{Units: 16, Activation: hn.Tanh}, hn.Dense{Units: 2, Activation: hn.Tanh})
	r.Epochs, r.Batch, r.Trainer = 60, 48, hn.Adam{Rate: 0.03}
	plain, m := fit(t, byGP(rows, hn.GP{})), fit(t, r)
	if !(m.Evidence > plain.Evidence+30 && m.Test.LogLikelihood > plain.Test.LogLikelihood) {
		t.Errorf("the evidence is %v against %v, and the scores %+v against %+v", m.Evidence, plain.Evidence, m.Test, plain.Test)
	}
	validation := rowsOf(t, rows).Validation
	misses := mat.Col(nil, 0, must(m.Predict(validation.X))(t))
	floats.Sub(misses, mat.Col(nil, 0, validation.Y))
	rmse := floats.Norm(misses, 2) / math.Sqrt(float64(len(misses)))
	wantNear(t, "the validation RMSE, which is the last solving's", reloaded(t, m).Validation.RMSE, rmse, 1e-6)
}

func TestSumOfKernelsExtrapolatesASeason(t *testing.T) {
	truth := func(month float64) float64 { return 100 + 0.8*month + 12*math.Sin(2*math.Pi*month/12) }
	rng, x, y := rand.New(rand.NewPCG(1, 2)), mat.NewDense(72, 1, nil), mat.NewDense(72, 1, nil)
	for i := range 72 {
		x.Set(i, 0, float64(i))
		y.Set(i, 0, truth(float64(i))+rng.NormFloat64())
	}
	head := hn.GP{Kernel: kernels.Sum{kernels.Linear{}, kernels.Periodic{}}}
	m := reloaded(t, fit(t, byGP(whole(datasets.Matrix{X: x, Y: y}), head)))
	wantNear(t, "the period", must(m.Tensor(hn.Output, "1.0.period"))(t).At(0, 0), 12, 0.05)
	for _, month := range []float64{99, 105} {
		wantNear(t, "a forecast", must(m.Predict(column(month)))(t).At(0, 0), truth(month), 1.5)
	}
}

// No one harmonic of such a season stands out, and the highest may be any of them.
func TestPeriodicFindsASharpSeason(t *testing.T) {
	for seed := range uint64(6) {
		for _, wave := range []float64{0, 8} {
			rng, text := rand.New(rand.NewPCG(seed, 2)), "month,sales\n"
			for i := range 120 {
				sales := 100 + 0.8*float64(i) + wave*math.Sin(2*math.Pi*float64(i)/12) + 2.5*rng.NormFloat64()
				if i%12 == 11 {
					sales += 40
				}
				text += fmt.Sprintf("%d-%02d,%.2f\n", 2014+i/12, i%12+1, sales)
			}
			file := datasets.File{Path: filepath.Join(t.TempDir(), "sales.csv"), Time: "month"}
			check(t, os.WriteFile(file.Path, []byte(text), 0o600))
			m := fit(t, byGP(file, hn.GP{Kernel: kernels.Sum{kernels.Linear{}, kernels.Periodic{}}}))
			wantNear(t, "the period in days", must(m.Tensor(hn.Output, "1.0.period"))(t).At(0, 0)/86400, 365.25, 2)
			wantNear(t, "the forecast's error", m.Test.RMSE, 2.5, 2.5)

			_, err := hn.Fit(t.Context(), byGP(file, hn.GP{Kernel: kernels.Periodic{Period: 12}}))
			wantError(t, err, "Period is 12", "seconds")
		}
	}
}

func TestProcessHeedsWeights(t *testing.T) {
	rows := drawn(120, noisySine)
	spoilt, y := rows, mat.DenseCopyOf(rows.Y)
	spoilt.Y, spoilt.Weights = y, slices.Repeat([]float64{3}, 120)
	for i := 0; i < 120; i += 4 {
		y.Set(i, 0, 90)
		spoilt.Weights[i] = 0
	}
	for name, r := range map[string]hn.Run{
		"exact":   byGP(whole(spoilt), hn.GP{}),
		"weights": byGP(whole(spoilt), hn.GP{Kernel: kernels.Linear{}}, hn.RFF{Features: 40}),
		"deep":    deep(whole(spoilt), hn.GP{}),
	} {
		m := fit(t, r)
		wantNear(t, name+": the mean", must(m.Predict(column(0)))(t).At(0, 0), 50, 1)
		wantNear(t, name+": the noise", must(m.Tensor(hn.Output, "noise"))(t).At(0, 0), 1, 0.25)
	}

	r := byGP(datasets.Titanic, hn.GP{})
	even := fit(t, r)
	r.Balanced = true
	share := func(m *hn.Model) float64 {
		return stat.Mean(mat.Col(nil, 1, must(m.Predict(rowsOf(t, r.Data).Train.X))(t)), nil)
	}
	wantNear(t, "the mean probability", share(even), 711.0/2201, 0.03)
	wantNear(t, "the balanced one", share(fit(t, r)), 0.45, 0.05)
}

func TestProcessesRepeatAndResumeAndReload(t *testing.T) {
	for name, r := range processes() {
		t.Run(name, func(t *testing.T) {
			f, want := hn.Fitter{Store: t.TempDir(), Threads: 1}, must(hn.Fitter{Threads: 3}.Fit(t.Context(), r))(t)
			var got *hn.Model
			for looks, err := 0, context.Canceled; err != nil; looks += 3 + looks/2 {
				ctx, cancel := context.WithCancel(t.Context())
				got, err = f.Fit(&fuse{ctx, cancel, looks}, r)
				cancel()
				if err != nil && !errors.Is(err, context.Canceled) {
					t.Fatalf("after %d looks: %v", looks, err)
				}
			}
			x, opened := rowsOf(t, want.Run.Data).Train.X, reloaded(t, want)
			for _, m := range []*hn.Model{got, must(f.Fit(t.Context(), r))(t)} {
				wantSame(t, m, want)
			}
			for _, m := range []*hn.Model{got, opened} {
				if !mat.Equal(must(m.Features(hn.Output, x))(t), must(want.Features(hn.Output, x))(t)) ||
					!same(m.Validation, want.Validation) || m.Evidence != want.Evidence || m.Chosen != want.Chosen {
					t.Errorf("it is %q, and not %q", m.Chosen, want.Chosen)
				}
			}
			warned := strings.Contains(strings.Join(opened.Notes, ""), "holds training rows")
			if warned == strings.Contains(want.Chosen, "among") {
				t.Errorf("the notes of %q are %q", want.Chosen, opened.Notes)
			}
		})
	}
}

func TestPausedDeepKernelGoesOn(t *testing.T) {
	r, f := processes()["deep"], hn.Fitter{Store: t.TempDir(), Pause: 2}
	m, err := f.Fit(t.Context(), r)
	if !errors.Is(err, hn.ErrUnfinished) {
		t.Fatal(err)
	}
	_, err = m.Predict(column(0))
	wantError(t, err, "not solved")
	f.Pause = r.Epochs
	wantSame(t, must(f.Fit(t.Context(), r))(t), fit(t, r))
}

func TestStagesOnAProcess(t *testing.T) {
	first := fit(t, processes()["deep"])
	again := fit(t, first.Retrain(hn.Output))
	if changed(t, first, again, 0) != "" || len(again.History) != 1 || again.Run.Trainer != nil {
		t.Errorf("solving again trained the layers: %s", account(again))
	}
	wantNear(t, "the evidence", again.Evidence, first.Evidence, 1e-6)
	if more := fit(t, first.Continue(2)); changed(t, first, more, 0) == "" || len(more.History) != 2 {
		t.Errorf("going on did not train them: %s", account(more))
	}
	next := must(fit(t, processes()["exact"]).Then(hn.Dense{Units: 2}).Resolve())(t)
	if next.Epochs != 0 || next.Head == nil {
		t.Errorf("a later stage has %d epochs and the head %v", next.Epochs, next.Head)
	}
	if m := fit(t, with(first.Then(), func(r *hn.Run) { r.Head = nil })); !math.IsNaN(m.Evidence) {
		t.Errorf("a dense output layer has the evidence %v", m.Evidence)
	}
}

func TestProcessRefusals(t *testing.T) {
	rows := drawn(40, noisySine)
	edited := func(edit func(*hn.Run)) hn.Run { return with(deep(rows, hn.GP{}), edit) }
	for words, r := range map[string]hn.Run{
		"VaryingNoise is for a regression": byGP(datasets.Titanic, hn.GP{VaryingNoise: true}),
		"has no Landmarks":                 byGP(rows, hn.GP{Kernel: kernels.Linear{}, Landmarks: 5}),
		"not positive definite":            byGP(rows, hn.GP{Kernel: kernels.Formula{Expr: "r2"}}),
		"not negative":                     byGP(rows, hn.GP{Kernel: kernels.ChiSquared{}}),
		"at most 16384 inputs":             byGP(rows, hn.GP{}, hn.RFF{Features: 20000, Kernel: kernels.RBF{Scale: 1}}),
		"Smoothing":                        with(byGP(datasets.Titanic, hn.GP{}), func(r *hn.Run) { r.Smoothing = 0.1 }),
		"SPSA cannot train":                edited(func(r *hn.Run) { r.Trainer = hn.SPSA{} }),
		"Run.Batch is 1":                   edited(func(r *hn.Run) { r.Batch = 1 }),
		"costs its cube":                   edited(func(r *hn.Run) { r.Data, r.Batch = drawn(7000, noisySine), 5000 }),
		"diverged":                         edited(func(r *hn.Run) { r.Trainer, r.L2 = hn.SGD{Rate: 1e30}, 1 }),
	} {
		_, err := hn.Fit(t.Context(), r)
		wantError(t, err, words)
	}
	m := fit(t, byGP(rows, hn.GP{}))
	_, err := m.Samples(column(0), 0, 0)
	wantError(t, err, "give from 1 to")
	_, err = m.Samples(mat.NewDense(5001, 1, nil), 1, 0)
	wantError(t, err, "at most 5000")
	_, err = m.FunctionDeviation(nil)
	wantError(t, err, "nil")
	_, err = fit(t, processes()["classes"]).FunctionDeviation(column(0))
	wantError(t, err, "only a regression whose Head is a GP")
}

func TestGPUProcessAgreesWithCPU(t *testing.T) {
	f, all := gpu(t), processes()
	for _, name := range []string{"landmarks", "weights", "deep"} {
		r := all[name]
		if name == "deep" {
			r.Trainer = hn.SGD{Rate: 0.01}
		}
		got, want, x := fitWith(t, f, r), fit(t, r), column(-0.5, 0.1, 0.7)
		if !strings.HasPrefix(got.Device, "cuda:") ||
			!mat.EqualApprox(must(got.Features(hn.Output, x))(t), must(want.Features(hn.Output, x))(t), 0.01) {
			t.Errorf("%s: on %s it is %q, and not %q", name, got.Device, got.Chosen, want.Chosen)
		}
	}
}
