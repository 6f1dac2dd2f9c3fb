package hybridnet_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// curve samples f, with normal noise, at n points from 0 to 1.
func curve(n int, noise float64, f func(x float64) float64) datasets.Matrix {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(n, 1, nil), mat.NewDense(n, 1, nil)
	for i := range n {
		x.Set(i, 0, rng.Float64())
		y.Set(i, 0, f(x.At(i, 0))+noise*rng.NormFloat64())
	}
	return datasets.Matrix{X: x, Y: y}
}

// bands labels n points of the square from −1 to 1 by whether the whole part of f is odd.
func bands(n int, f func(a, b float64) float64) datasets.Matrix {
	rng := rand.New(rand.NewPCG(3, 4))
	m := datasets.Matrix{X: mat.NewDense(n, 2, nil)}
	for i := range n {
		a, b := 2*rng.Float64()-1, 2*rng.Float64()-1
		m.X.(*mat.Dense).SetRow(i, []float64{a, b})
		m.Labels = append(m.Labels, int(f(a, b))%2)
	}
	return m
}

func rings(n int) datasets.Matrix {
	return bands(n, func(a, b float64) float64 { return 4 * math.Hypot(a, b) })
}

// open is a quick run that leaves its settings to the data.
func open(src datasets.Source) hn.Run { return hn.Run{Data: src, Net: hn.Net{hn.RFF{Features: 64}}} }

func TestALinearRegressionIsLeastSquares(t *testing.T) {
	line := curve(600, 2, func(x float64) float64 { return 100 + 7*x })
	m, rows := fit(t, hn.Run{Data: line, Net: hn.Net{}}), rowsOf(t, line)
	y := mat.Col(nil, 0, rows.Train.Y)
	intercept, slope := stat.LinearRegression(mat.Col(nil, 0, rows.Train.X), y, nil, false)
	got := must(m.Predict(mat.NewDense(2, 1, []float64{0, 1})))(t)
	wantNear(t, "the value at 0", got.At(0, 0), intercept, 1e-3*stat.StdDev(y, nil))
	wantNear(t, "the value at 1", got.At(1, 0), intercept+slope, 1e-3*stat.StdDev(y, nil))
}

// Least squares on nearly as many inputs as rows fits the noise, and does far worse than the mean.
func TestAWideLinearRegressionIsShrunk(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	x, y := mat.NewDense(140, 90, nil), mat.NewDense(140, 1, nil)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	y.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, y)
	m := fit(t, hn.Run{Data: datasets.Matrix{X: x, Y: y}, Net: hn.Net{}})
	if !(m.Test.RMSE < 1.3*m.Baseline.RMSE) {
		t.Errorf("the RMSE is %v and the mean's %v, with %s", m.Test.RMSE, m.Baseline.RMSE, m.Chosen)
	}
}

func TestDefaultsFitWavesAndRings(t *testing.T) {
	const noise = 0.05
	// The ripple is lost on any kernel that is just fine enough for the wave.
	wave := curve(900, noise, func(x float64) float64 { return math.Sin(6*x) + 0.5*math.Sin(90*x) })
	board := bands(1500, func(a, b float64) float64 { return math.Floor(2*a) + math.Floor(2*b) + 10 })
	for name, net := range map[string]hn.Net{"default": nil, "RFF": {hn.RFF{}}, "Nyström": {hn.Nystrom{Landmarks: 128}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if m := fit(t, hn.Run{Data: wave, Net: net}); !(m.Test.RMSE < 1.4*noise) {
				t.Errorf("on the wave the RMSE is %.3f, with %s", m.Test.RMSE, m.Chosen)
			}
			shape := map[bool]datasets.Matrix{true: rings(1500), false: board}[net == nil]
			if m := fit(t, hn.Run{Data: shape, Net: net}); !(m.Test.Accuracy >= 0.93) {
				t.Errorf("the accuracy is %.3f, with %s", m.Test.Accuracy, m.Chosen)
			}
		})
	}
}

func TestTheChosenRunGivesTheSameModel(t *testing.T) {
	m := fit(t, with(open(rings(300)), func(r *hn.Run) { r.Net = append(hn.Net{hn.Dense{Units: 8}}, r.Net...) }))
	again := fit(t, m.Run)
	if m.Chosen == "" || again.Chosen != "" || !same(again.Test, m.Test) || !reflect.DeepEqual(tensors(t, again), tensors(t, m)) {
		t.Errorf("%q gives %v, and its run %v", m.Chosen, m.Test, again.Test)
	}
	loaded := reloaded(t, m)
	if loaded.Chosen != m.Chosen || loaded.Run.Trainer != m.Run.Trainer || loaded.Run.Epochs != len(m.History) {
		t.Errorf("the file has %q and %+v", loaded.Chosen, loaded.Run)
	}
	if next := m.Then(hn.RFF{}); next.Trainer != nil || next.Epochs != 0 {
		t.Errorf("the next stage inherits %+v and %d epochs", next.Trainer, next.Epochs)
	}
}

func TestNamedSettingsAreNotChosen(t *testing.T) {
	for _, k := range []kernels.RBF{{Scale: 1}, {Gamma: 0.01}} {
		m := fit(t, hn.Run{Data: rings(300), Net: hn.Net{hn.RFF{Kernel: k, Features: 32}}, Epochs: 30})
		if got := m.Run.Net[0].(hn.RFF).Kernel; got != k || len(m.History) != 30 || strings.Contains(m.Chosen, "Scale") {
			t.Errorf("%+v became %+v, in %d epochs, with %s", k, got, len(m.History), m.Chosen)
		}
	}
	m := fit(t, with(open(rings(300)), func(r *hn.Run) { r.Trainer = hn.Adam{} }))
	if m.Chosen != "" || m.Run.Trainer.(hn.Adam).Rate != 0.001 || m.Run.Net[0].(hn.RFF).Kernel != (kernels.RBF{Scale: 1}) {
		t.Errorf("a named trainer gives %+v", m.Run)
	}
}

func TestTrialsSeeNoTestRow(t *testing.T) {
	dir := t.TempDir()
	train := writeRows(t, dir, "train.csv", rings(300))
	fitWith := func(test datasets.Matrix) *hn.Model {
		return fit(t, open(datasets.File{Path: train, TestPath: writeRows(t, dir, "test.csv", test)}))
	}
	fine, coarse := fitWith(rings(400)), fitWith(bands(500, func(a, _ float64) float64 { return a + 1 }))
	if fine.Chosen != coarse.Chosen || !reflect.DeepEqual(tensors(t, fine), tensors(t, coarse)) {
		t.Errorf("other test rows change %q to %q, or the weights", fine.Chosen, coarse.Chosen)
	}
}

func TestAChosenRunGoesOnWithoutTrials(t *testing.T) {
	r, f := open(rings(300)), hn.Fitter{Store: t.TempDir(), Pause: 2}
	want := fit(t, r)
	if _, err := f.Fit(t.Context(), r); !errors.Is(err, hn.ErrUnfinished) {
		t.Fatal(err)
	}
	if m, _ := f.Look(r); m.Run.Epochs != want.Run.Epochs || len(m.History) != 2 {
		t.Errorf("the store has %d of %d epochs", len(m.History), m.Run.Epochs)
	}
	f.Pause, f.Progress = 0, func(p hn.Progress) {
		if strings.Contains(p.Status, "trial") {
			t.Error(p.Status)
		}
	}
	wantSame(t, must(f.Fit(t.Context(), r))(t), want)
}

func TestTrialsCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	trials := 0
	m, err := hn.Fitter{Progress: func(p hn.Progress) {
		if strings.Contains(p.Status, "trial") {
			trials++
			cancel()
		}
	}}.Fit(ctx, open(rings(300)))
	if m != nil || !errors.Is(err, context.Canceled) || trials != 1 {
		t.Errorf("after %d trials it gives %v and %v", trials, m, err)
	}
}

func TestATrendIsCarriedForward(t *testing.T) {
	const noise = 0.5
	rng, text := rand.New(rand.NewPCG(7, 8)), []byte("day,y\n")
	for i := range 400 {
		day := time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC)
		text = fmt.Appendf(text, "%s,%.3f\n", day.Format(time.DateOnly), float64(i)/4+noise*rng.NormFloat64())
	}
	path := filepath.Join(t.TempDir(), "trend.csv")
	check(t, os.WriteFile(path, text, 0o600))
	m := fit(t, hn.Run{Data: datasets.File{Path: path, Time: "day"}, Net: hn.Net{hn.Dense{Units: 64}, hn.RFF{Features: 256}}})
	// The last training value misses the test rows by over 20.
	if !(m.Test.RMSE < 4*noise) {
		t.Errorf("the RMSE is %.3g, with %s", m.Test.RMSE, m.Chosen)
	}
}

func TestLargeUnitsDoNotPickTheEpochForOtherTargets(t *testing.T) {
	const noise = 0.05
	rows := curve(500, noise, func(x float64) float64 { return math.Sin(6 * x) })
	rng, y := rand.New(rand.NewPCG(9, 10)), mat.NewDense(500, 2, nil)
	for i := range 500 {
		y.SetRow(i, []float64{rows.Y.At(i, 0), 1e4 * rng.NormFloat64()})
	}
	rows.Y = y
	m := fit(t, with(open(rows), func(r *hn.Run) { r.Trainer, r.Epochs = hn.Adam{Rate: 0.1}, 60 }))
	p := must(m.Predict(mat.NewDense(1, 1, []float64{0.25})))(t)
	wantNear(t, "the small target", p.At(0, 0), math.Sin(1.5), 3*noise)
	if m.Run.Watch != hn.Loss || m.Continue(1).Watch != "" {
		t.Errorf("it watches %s", m.Run.Watch)
	}
}

func TestLargeMapsAreTriedNarrower(t *testing.T) {
	wave := curve(400, 0, func(x float64) float64 { return math.Sin(40 * x) })
	maps := hn.Net{hn.Nystrom{Landmarks: 300}, hn.RFF{Features: 300}}
	for name, l := range map[string]hn.Layer{
		"Nyström": hn.Nystrom{Landmarks: 1100, Exact: true},
		"summed":  hn.Parallel{Branches: maps, Sum: true},
	} {
		m := fit(t, hn.Run{Data: wave, Net: hn.Net{l}, Epochs: 100})
		if !(m.Test.RMSE < 0.1) {
			t.Errorf("%s: the RMSE is %.3g, with %s", name, m.Test.RMSE, m.Chosen)
		}
	}
}

func TestEveryLayerCanBeTried(t *testing.T) {
	for name, c := range layers {
		r := with(tiny(hn.Dense{Units: 70, Activation: hn.Sigmoid}, hn.Dense{Units: 4, Activation: hn.Sigmoid}, c.layer),
			func(r *hn.Run) {
				r.Trainer = nil
			})
		if m, err := hn.Fit(t.Context(), r); err != nil || !strings.Contains(m.Chosen, "trials") {
			t.Errorf("%s: there were no trials, or %v", name, err)
		}
	}
}
