package hybridnet_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	hn "github.com/hybridnet-go/lab/hybridnet"
)

// ridgeOutputs solves the normal equations of Σ wᵢ‖zᵢ·W + b − tᵢ‖² + α‖W‖² in float64, and applies the result to other rows.
func ridgeOutputs(t *testing.T, z, targets, other *mat.Dense, weights []float64, alpha float64) *mat.Dense {
	withOnes := func(z *mat.Dense) *mat.Dense {
		a := z.Grow(0, 1).(*mat.Dense)
		a.SetCol(z.RawMatrix().Cols, slices.Repeat([]float64{1}, z.RawMatrix().Rows))
		return a
	}
	a := withOnes(z)
	var weighted, square, right, w, outputs mat.Dense
	weighted.Apply(func(i, _ int, v float64) float64 { return weights[i] * v }, a)
	square.Mul(weighted.T(), a)
	right.Mul(weighted.T(), targets)
	for i := range z.RawMatrix().Cols {
		square.Set(i, i, square.At(i, i)+alpha)
	}
	check(t, w.Solve(&square, &right))
	outputs.Mul(withOnes(other), &w)
	return &outputs
}

func TestRidgeAgainstTheNormalEquations(t *testing.T) {
	for name, c := range map[string]struct {
		rows, features int
		regression     bool
		weights        map[string]float64
	}{
		"classes":                 {rows: 100, features: 20},
		"weighted classes":        {rows: 800, features: 20, weights: map[string]float64{"0": 5, "2": 0.5}},
		"more features than rows": {rows: 60, features: 270, regression: true},
		"many rows":               {rows: 13000, features: 4, regression: true},
	} {
		t.Run(name, func(t *testing.T) {
			const alpha = 0.25
			src := blobs(c.rows, 4, 2)
			if c.regression {
				src = curves(c.rows)
			}
			m := fit(t, hn.Run{
				Data: src, Net: hn.Net{hn.RFF{Features: c.features}}, Trainer: hn.Ridge{Alpha: alpha}, ClassWeights: c.weights,
			})
			rows := rowsOf(t, src)
			targets, weights := rows.Train.Y, make([]float64, len(rows.Train.Rows))
			floats.AddConst(1, weights)
			if !c.regression {
				targets = mat.NewDense(len(weights), 3, nil)
			}
			for i, label := range rows.Train.Labels {
				targets.Set(i, label, 1)
				if w, ok := c.weights[fmt.Sprint(label)]; ok {
					weights[i] = w
				}
			}
			floats.Scale(1/stat.Mean(weights, nil), weights)
			want := ridgeOutputs(t, must(m.Features(0, rows.Train.X))(t), targets, must(m.Features(0, rows.Test.X))(t),
				weights, alpha)
			got := must(m.Predict(rows.Test.X))(t)
			if !c.regression { // the logits are the fit times some number
				got = must(m.Features(hn.Output, rows.Test.X))(t)
				got.Scale(mat.Norm(want, 2)/mat.Norm(got, 2), got)
			}
			wantValues(t, "the outputs", got, want.RawMatrix().Data, 3e-4)
		})
	}
}

func TestRidgeScalesItsLogitsToTheLeastValidationLoss(t *testing.T) {
	r := hn.Run{Data: blobs(1000, 4, 1.5), Net: hn.Net{}, Trainer: hn.Ridge{}}
	m, rows := fit(t, r), rowsOf(t, r.Data).Validation
	logits := must(m.Features(hn.Output, rows.X))(t)
	for _, factor := range []float64{0.85, 1.15} {
		var loss float64
		for i, label := range rows.Labels {
			z := floats.ScaleTo(make([]float64, 3), factor, logits.RawRowView(i))
			loss += (floats.LogSumExp(z) - z[label]) / float64(len(rows.Labels))
		}
		if loss <= m.History[0].Validation.Loss {
			t.Errorf("%v times the logits give a loss of %v, against %v", factor, loss, m.History[0].Validation.Loss)
		}
	}
}

func TestRidgeGoesOnFromAnyChunk(t *testing.T) {
	r := hn.Run{Data: curves(13000), Net: hn.Net{hn.RFF{Features: 8}}, Trainer: hn.Ridge{}}
	want := fit(t, r)
	counted := &fuse{Context: t.Context(), left: math.MaxInt}
	must(hn.Fitter{Threads: 1}.Fit(counted, r))(t)
	looks, begun := math.MaxInt-counted.left, 0
	for after := 1; after < looks; after += max(1, looks/12) {
		f := hn.Fitter{Store: t.TempDir(), Threads: 1}
		ctx, cancel := context.WithCancel(t.Context())
		m, err := f.Fit(&fuse{ctx, cancel, after}, r)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled after %d of %d looks, it ends with %v", after, looks, err)
		}
		if m != nil && len(m.History) == 0 {
			begun++
		}
		wantSame(t, fitWith(t, f, r), want)
	}
	if begun < 2 {
		t.Errorf("only %d fits were cut short within their pass", begun)
	}
}
