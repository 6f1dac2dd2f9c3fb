package hybridnet_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// curves is a regression of four columns, with two targets in very different units.
func curves(rows int) datasets.Matrix {
	x, y := normals(rows, 4), mat.NewDense(rows, 2, nil)
	for i := range rows {
		y.SetRow(i, []float64{5000 + 100*math.Sin(x.At(i, 0)), (x.At(i, 1) + x.At(i, 2)) / 100})
	}
	return datasets.Matrix{X: x, Y: y, Targets: []string{"large", "small"}}
}

// misses returns each target's mean squared error.
func misses(values, truth mat.Matrix) []float64 {
	var miss mat.Dense
	miss.Sub(values, truth)
	miss.MulElem(&miss, &miss)
	return []float64{stat.Mean(mat.Col(nil, 0, &miss), nil), stat.Mean(mat.Col(nil, 1, &miss), nil)}
}

func TestRegressionIsReportedInTheTargetsUnits(t *testing.T) {
	r := hn.Run{Data: curves(500), Net: hn.Net{hn.Dense{Units: 8}, hn.RFF{Features: 64}}, Trainer: hn.Adam{Rate: 0.03}, Batch: 32}
	trained, rows := fit(t, r), rowsOf(t, r.Data)
	m := reloaded(t, trained)
	wantSame(t, m, trained)
	values, variances, means := must(m.Predict(rows.Test.X))(t), make([]float64, 2), make([]float64, 2)
	for j := range 2 {
		means[j], variances[j] = stat.PopMeanVariance(mat.Col(nil, j, rows.Train.Y), nil)
	}
	squares := misses(values, rows.Test.Y)
	wantNear(t, "the RMSE", m.Test.RMSE, math.Sqrt(stat.Mean(squares, nil)), 1e-9)
	floats.Div(squares, variances)
	wantNear(t, "the loss", m.Test.Loss, stat.Mean(squares, nil), 1e-9)
	if floats.Max(squares) > 0.05 {
		t.Errorf("these shares of the targets' variances are left: %.3g", squares)
	}
	n := len(rows.Test.Rows)
	wantNear(t, "the baseline's RMSE", m.Baseline.RMSE,
		math.Sqrt(stat.Mean(misses(mat.NewDense(n, 2, slices.Repeat(means, n)), rows.Test.Y), nil)), 1e-9)
	if !slices.Equal(m.Targets, []string{"large", "small"}) || m.Classes != nil || m.Run.Watch != hn.Loss || m.Test.Accuracy != 0 {
		t.Errorf("the targets are %q and the classes %q; it watches %s; the score is %+v", m.Targets, m.Classes,
			m.Run.Watch, m.Test)
	}
	_, test, err := m.Predictions()
	check(t, err)
	for _, p := range []*hn.Predictions{test, must(m.Evaluate(t.Context(), r.Data))(t)} {
		if !mat.EqualApprox(p.Values, values, 1e-6) || !mat.EqualApprox(p.Y, rows.Test.Y, 1e-6) ||
			!slices.Equal(p.Rows, rows.Test.Rows) || p.Labels != nil || !same(p.Score, m.Test) {
			t.Errorf("the predictions are not Predict's: %+v", p.Score)
		}
	}
}

func TestConstantTargetIsPredicted(t *testing.T) {
	y := mat.NewVecDense(50, slices.Repeat([]float64{0.1}, 50))
	m := fit(t, hn.Run{Data: datasets.Matrix{X: normals(50, 4), Y: y}, Net: hn.Net{}, Trainer: hn.Ridge{}})
	wantNear(t, "the RMSE", m.Test.RMSE, 0, 1e-9)
}

// One step of SGD at rate 1 moves the output layer by the gradient of the loss. A sigmoid keeps the mean of its inputs from 0.
func TestLossesHaveTheirFormulasGradients(t *testing.T) {
	uneven := blobs(60, 4, 1)
	clear(uneven.Labels[:20])
	for name, r := range map[string]hn.Run{
		"weights":    {Data: uneven, ClassWeights: map[string]float64{"0": 0, "2": 3}},
		"balanced":   {Data: uneven, Balanced: true},
		"smoothed":   {Data: uneven, Smoothing: 0.3},
		"all three":  {Data: uneven, ClassWeights: map[string]float64{"1": 2}, Balanced: true, Smoothing: 0.1},
		"regression": {Data: curves(60)},
	} {
		r.Net, r.Trainer, r.Schedule, r.Epochs = hn.Net{positive}, hn.SGD{Rate: 1}, hn.Constant{}, 1
		m, rows := fit(t, r), rowsOf(t, r.Data)
		start := fit(t, still(r))
		p, want, total := must(start.Predict(rows.Train.X))(t), make([]float64, m.Layers[1].Outputs), 0.0
		for i, label := range rows.Train.Labels {
			weight, ok := r.ClassWeights[m.Classes[label]]
			if !ok {
				weight = 1
			}
			if r.Balanced {
				weight /= float64(len(slices.DeleteFunc(slices.Clone(rows.Train.Labels), func(l int) bool { return l != label })))
			}
			total += weight
			want[label] += weight * (1 - r.Smoothing)
			for c := range want {
				want[c] -= weight * (p.At(i, c) - r.Smoothing/3)
			}
		}
		for j := range m.Targets {
			truth := mat.Col(nil, j, rows.Train.Y)
			want[j], total = 2*(stat.Mean(truth, nil)-stat.Mean(mat.Col(nil, j, p), nil))/stat.PopStdDev(truth, nil), 2
		}
		floats.Scale(1/total, want)
		wantValues(t, name, must(m.Tensor(hn.Output, "bias"))(t), want, 1e-6)
		if m.Classes != nil {
			wantNear(t, name+": the reported loss, which is plain", m.History[0].Train.Loss, lossOn(t, start, rows.Train), 1e-6)
		}
	}
}
