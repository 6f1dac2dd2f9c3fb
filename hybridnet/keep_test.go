package hybridnet_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// writeRows writes a matrix of two columns as CSV, and returns its path.
func writeRows(t *testing.T, dir, name string, m datasets.Matrix) string {
	t.Helper()
	text := []byte("a,b,y\n")
	for i, label := range m.Labels {
		text = fmt.Appendf(text, "%.6f,%.6f,%c\n", m.X.At(i, 0), m.X.At(i, 1), 'p'+label)
	}
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

// rare has one row in so many of class 0, whose mean lies 1.5 deviations from the other's.
func rare(n, every int) datasets.Matrix {
	rng, x := rand.New(rand.NewPCG(uint64(n), 7)), mat.NewDense(n, 2, nil)
	m := datasets.Matrix{X: x}
	for i := range n {
		label := min(i%every, 1)
		x.SetRow(i, []float64{1.5*float64(label) + rng.NormFloat64(), rng.NormFloat64()})
		m.Labels = append(m.Labels, label)
	}
	return m
}

func TestAHugeLossHasDiverged(t *testing.T) {
	for name, r := range map[string]hn.Run{
		"classes": {Data: datasets.Spambase, Net: hn.Net{}, Trainer: hn.SGD{Rate: 1e9}, Epochs: 3},
		"values": {
			Data: curve(300, 1, func(x float64) float64 { return x }), Net: hn.Net{}, Trainer: hn.SGD{Rate: 1.2},
			Schedule: hn.Constant{}, Epochs: 8,
		},
	} {
		m, err := hn.Fit(t.Context(), r)
		if !errors.Is(err, hn.ErrDiverged) || m.Stop != hn.Diverged {
			t.Errorf("%s: got %v and %s", name, err, account(m))
		}
		wantError(t, err, "the loss reached", "Rate")
	}
}

func TestClassWeightsPickTheEpochByBalancedAccuracy(t *testing.T) {
	for _, weigh := range []func(*hn.Run){
		func(r *hn.Run) { r.Balanced = true },
		func(r *hn.Run) { r.ClassWeights = map[string]float64{"0": 19} },
	} {
		m := fit(t, with(open(datasets.Split{Source: rare(3000, 20), Test: 0.4}), weigh))
		// The best that can be had is Φ(0.75) = 0.773, and always answering "1" has 0.5.
		if m.Run.Watch != hn.BalancedAccuracy || !(m.Test.BalancedAccuracy > 0.7) {
			t.Errorf("it watches %s, and scores %+v", m.Run.Watch, m.Test)
		}
	}
}

func TestTheStartCompetesWithTheEpochs(t *testing.T) {
	first := fit(t, hn.Run{
		Data: datasets.Spambase, Net: hn.Net{hn.Dense{Units: 4}}, Trainer: hn.Adam{Rate: 0.01}, Epochs: 10, Watch: hn.Loss,
	})
	for name, r := range map[string]hn.Run{
		"Continue": with(first.Continue(2), func(r *hn.Run) { r.L2 = 10 }),
		"Retrain":  with(first.Retrain(0), func(r *hn.Run) { r.L2, r.Epochs = 10, 2 }),
		"Ridge":    with(first.Retrain(hn.Output), func(r *hn.Run) { r.Trainer = hn.Ridge{Alpha: 1e9} }),
	} {
		t.Run(name, func(t *testing.T) {
			f := hn.Fitter{Store: t.TempDir(), Pause: 1}
			_, _ = f.Fit(t.Context(), r) // the start must outlast a checkpoint
			f.Pause = 0
			m := reloaded(t, must(f.Fit(t.Context(), r))(t))
			if m.Best != -1 || len(m.History) != m.Run.Epochs || !reflect.DeepEqual(tensors(t, m), tensors(t, first)) {
				t.Fatalf("it kept epoch %d of %d, or other weights", m.Best, len(m.History))
			}
			validation, _, err := m.Predictions()
			check(t, err)
			if !same(m.Validation, first.Validation) || !same(validation.Score, first.Validation) || !same(m.Test, first.Test) {
				t.Errorf("its scores are %v and %v", m.Validation, m.Test)
			}
		})
	}
	brief := fit(t, with(first.Run, func(r *hn.Run) { r.Epochs = 1 }))
	if m := fit(t, brief.Continue(3)); m.Best < 0 || !same(m.Validation, m.History[m.Best].Validation) ||
		!(m.Validation.Loss < brief.Validation.Loss) {
		t.Errorf("a better epoch was not kept: %s", account(m))
	}
}

func TestANoteSaysThatItWasStillImproving(t *testing.T) {
	r := hn.Run{Data: datasets.Titanic, Net: hn.Net{}, Trainer: hn.Adam{}}
	wantNote(t, fit(t, r), "still improving")
	r.Trainer = hn.Adam{Rate: 0.1}
	if notes := fit(t, r).Notes; strings.Contains(strings.Join(notes, ""), "improving") {
		t.Errorf("a run that has converged has the notes %q", notes)
	}
}

func TestRidgeRefusesToIgnoreLearn(t *testing.T) {
	for _, l := range []hn.Layer{
		hn.RFF{Features: 8, Learn: true},
		hn.Nystrom{Landmarks: 4, Kernel: kernels.RBF{Learn: kernels.Shared}},
		hn.Parallel{Branches: hn.Net{hn.Fastfood{Features: 8, Learn: true}}},
	} {
		r := brief(hn.Ridge{}, l)
		_, err := hn.Fit(t.Context(), r)
		wantError(t, err, "layer 0", "Learn", "Ridge")
		_, err = r.Resolve()
		wantError(t, err, "Learn")
		fit(t, with(r.Retrain(), func(r *hn.Run) { r.Trainer = hn.Adam{} })) // as a start it is sound
	}
}

// averagePrecision is the mean, over a class's rows, of its share among the rows that score as high.
func averagePrecision(p *hn.Predictions, class int) float64 {
	var sum, found float64
	scores := mat.Col(nil, class, p.Values)
	for i, label := range p.Labels {
		if label != class {
			continue
		}
		var above, right float64
		for j, other := range p.Labels {
			if scores[j] >= scores[i] {
				above++
				if other == class {
					right++
				}
			}
		}
		sum, found = sum+right/above, found+1
	}
	return sum / found
}

func TestAveragePrecisionIsOfTheRarerOrNamedClass(t *testing.T) {
	dir := t.TempDir()
	path := writeRows(t, dir, "rows.csv", rare(600, 4))
	other := rare(200, 4)
	for i, label := range other.Labels {
		other.Labels[i] = 1 - label
	}
	for named, want := range map[string]string{"": "p", "q": "q"} {
		m := reloaded(t,
			fit(t, hn.Run{Data: datasets.File{Path: path, Positive: named}, Net: hn.Net{}, Trainer: hn.Adam{Rate: 0.1}, Epochs: 3}))
		if m.Positive != want {
			t.Fatalf("the positive class is %q, not %q", m.Positive, want)
		}
		class := slices.Index(m.Classes, want)
		_, test, err := m.Predictions()
		check(t, err)
		wantNear(t, "the test rows'", m.Test.AveragePrecision, averagePrecision(test, class), 1e-6)
		p := must(m.Evaluate(t.Context(), datasets.File{Path: writeRows(t, dir, "other.csv", other)}))(t)
		wantNear(t, "that of a file with the other class rare", p.Score.AveragePrecision, averagePrecision(p, class), 1e-6)
	}
}
