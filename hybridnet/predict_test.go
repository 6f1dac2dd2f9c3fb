package hybridnet_test

import (
	"math"
	"os"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func TestPredictionsAgree(t *testing.T) {
	eachRun(t, func(t *testing.T, r hn.Run) {
		m, rows := fit(t, r), rowsOf(t, r.Data)
		validation, test, err := m.Predictions()
		check(t, err)
		for p, part := range map[*hn.Predictions]datasets.Part{
			validation: rows.Validation, test: rows.Test, must(m.Evaluate(t.Context(), r.Data))(t): rows.Test,
		} {
			if !mat.EqualApprox(p.Values, must(m.Predict(part.X))(t), 1e-6) || !slices.Equal(p.Labels, part.Labels) ||
				!slices.Equal(p.Rows, part.Rows) {
				t.Errorf("the predictions for %d rows are not Predict's", len(part.Rows))
			}
			wantNear(t, "their loss", p.Score.Loss, lossOn(t, m, part), 1e-6)
		}
	})
}

func TestRowsArePredictedAsIfAlone(t *testing.T) {
	eachRun(t, func(t *testing.T, r hn.Run) {
		m, x := fit(t, r), mat.DenseCopyOf(rowsOf(t, r.Data).Train.X)
		all := must(m.Predict(x))(t)
		for i := 0; i < x.RawMatrix().Rows; i += 88 {
			if one := must(m.Predict(x.RowView(i).T()))(t); !slices.Equal(one.RawRowView(0), all.RawRowView(i)) {
				t.Fatalf("row %d gives %v alone and %v among others", i, one.RawRowView(0), all.RawRowView(i))
			}
		}
	})
}

func TestConcurrentUse(t *testing.T) {
	f, r := hn.Fitter{Store: t.TempDir()}, runs["Then"]
	trained, x := must(f.Fit(t.Context(), r))(t), rowsOf(t, r.Data).Test.X
	m := must(f.Fit(t.Context(), r))(t) // whose weights are not read yet
	var all sync.WaitGroup
	for layer := range m.Layers {
		want, probabilities := must(trained.Features(layer, x))(t), must(trained.Predict(x))(t)
		all.Go(func() {
			for range 10 {
				if got, err := m.Features(layer, x); err != nil || !mat.Equal(got, want) {
					t.Errorf("layer %d's features differ (%v)", layer, err)
				}
				if got, err := m.Predict(x); err != nil || !mat.Equal(got, probabilities) {
					t.Errorf("the predictions differ (%v)", err)
				}
			}
		})
	}
	all.Wait()
}

func TestChangingWhatAModelGivesChangesNothing(t *testing.T) {
	m, x := fit(t, hybrid()), rowsOf(t, datasets.Titanic).Test.X
	must(m.Tensor(0, "weights"))(t).Zero()
	m.Layers[0].Tensors[0], m.Layers[1].Layer, m.Run.Net[0], m.Classes[0], m.History[0] = "", nil, nil, "", hn.Epoch{}
	want := fit(t, hybrid())
	wantSame(t, reloaded(t, m), want)
	if !mat.Equal(must(m.Predict(x))(t), must(want.Predict(x))(t)) {
		t.Error("the predictions changed")
	}
}

func TestChangingAModelsBranchesChangesNothing(t *testing.T) {
	r := tiny(hn.Parallel{Branches: hn.Net{hn.Dense{Units: 3}}})
	m := fit(t, r)
	m.Layers[0].Layer.(hn.Parallel).Branches[0] = positive
	m.Run.Net[0].(hn.Parallel).Branches[0] = positive
	if x := normals(3, 4); !mat.Equal(must(m.Predict(x))(t), must(fit(t, r).Predict(x))(t)) {
		t.Error("the predictions changed")
	}
}

func TestMissingValueIsTheTrainingMean(t *testing.T) {
	spam := datasets.Split{Source: datasets.Spambase, Scaling: datasets.Standard}
	m, train := fit(t, with(hybrid(), func(r *hn.Run) { r.Data = spam })), mat.DenseCopyOf(rowsOf(t, spam).Train.X)
	rows, cols := train.Dims()
	x := mat.NewDense(2, cols, nil)
	x.Set(0, 5, math.NaN())
	x.Set(1, 5, mat.Sum(train.ColView(5))/float64(rows))
	p := must(m.Predict(x))(t)
	wantNear(t, "the probability", p.At(0, 0), p.At(1, 0), 1e-6)
}

func TestHugeInputIsNeverASilentNaN(t *testing.T) {
	for _, layer := range []hn.Layer{hn.RFF{Features: 9}, hn.Nystrom{Landmarks: 9}} {
		m, x := fit(t, with(small(hn.Dense{Units: 5}, layer), func(r *hn.Run) { r.Data = datasets.Spambase })),
			mat.NewDense(2, 57, nil)
		for j := range 57 {
			x.Set(1, j, 1e37)
		}
		if p, err := m.Predict(x); err != nil {
			wantError(t, err, "row 1")
		} else {
			wantNear(t, "the sum of two rows' probabilities", mat.Sum(p), 2, 1e-6)
		}
	}
}

func TestMisuseOfAModel(t *testing.T) {
	f := hn.Fitter{Store: t.TempDir()}
	m, gone := must(f.Fit(t.Context(), hybrid()))(t), must(f.Fit(t.Context(), hybrid()))(t)
	check(t, os.RemoveAll(f.Store))
	row := func(values ...float64) mat.Matrix {
		return mat.NewDense(2, len(values), append(make([]float64, len(values)), values...))
	}
	second := func(_ any, err error) error { return err }
	for _, c := range []struct {
		err  error
		want []string
	}{
		{second(m.Predict(nil)), []string{"nil"}},
		{second(m.Predict((*mat.Dense)(nil))), []string{"nil"}},
		{second(m.Predict(&mat.Dense{})), []string{"0×0"}},
		{second(m.Predict(row(0, 0))), []string{"2×2", "3 values"}},
		{second(m.Predict(row(4, 0, 0))), []string{"row 1", "column 0", "0 to 3"}},
		{second(m.Predict(row(0, 0.5, 0))), []string{"row 1", "column 1", m.Columns[1].Name}},
		{second(m.Predict(row(0, 0, math.Inf(1)))), []string{"row 1", "column 2", "Inf"}},
		{second(m.Features(3, row(0, 0, 0))), []string{"layer 3", "0 to 2"}},
		{second(m.Tensor(-2, "weights")), []string{"layer -2"}},
		{second(m.Tensor(1, "weights")), []string{"RFF", "frequencies"}},
		{second(m.Evaluate(t.Context(), datasets.Spambase)), []string{"Spambase", "Titanic"}},
		{second(m.Evaluate(t.Context(), nil)), []string{"source"}},
		{second(gone.Predict(row(0, 0, 0))), []string{f.Store}},
		{second((*hn.Model)(nil).Predict(row(0, 0, 0))), []string{"model is nil"}},
		{new(hn.Model).Save(f.Store), []string{"no weights"}},
	} {
		wantError(t, c.err, c.want...)
	}
}
