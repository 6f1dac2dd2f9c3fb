package hybridnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// drawnRegression returns a Matrix whose rows are drawn one by one, with the target last.
func drawnRegression(rows int, draw func(r *rand.Rand) []float64) datasets.Matrix {
	r, m := rand.New(rand.NewPCG(3, 4)), datasets.Matrix{}
	y := mat.NewDense(rows, 1, nil)
	for i := range rows {
		row := draw(r)
		m.Rows = append(m.Rows, row[:len(row)-1])
		y.Set(i, 0, row[len(row)-1])
	}
	m.Y = y
	return m
}

func leastSquaresOn(src datasets.Source, net ...hn.Layer) hn.Run {
	return hn.Run{Data: src, Net: append(hn.Net{}, net...), Trainer: hn.Ridge{}}
}

func wantExplained(t *testing.T, what string, m *hn.Model, share float64) {
	t.Helper()
	if !(m.Test.RMSE <= share*m.Baseline.RMSE) {
		t.Errorf("%s: the RMSE is %v, and the mean's is %v", what, m.Test.RMSE, m.Baseline.RMSE)
	}
}

func TestALineIsFittedWhateverItsInputsLookLike(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) float64{
		"normal":      (*rand.Rand).NormFloat64,
		"exponential": (*rand.Rand).ExpFloat64,
		"log-normal":  func(r *rand.Rand) float64 { return math.Exp(2 * r.NormFloat64()) },
		"mostly zero": func(r *rand.Rand) float64 { return float64(r.IntN(10)/9) * r.ExpFloat64() },
	} {
		src := drawnRegression(1000, func(r *rand.Rand) []float64 {
			a, b, c := draw(r), draw(r), draw(r)
			return []float64{a, b, c, 5*a - b + c/5}
		})
		train := rowsOf(t, src).Train
		values := must(fit(t, leastSquaresOn(src)).Predict(train.X))(t)
		deviation := stat.StdDev(mat.Col(nil, 0, train.Y), nil)
		wantNear(t, name, math.Sqrt(squaredError(values, train.Y)), 0, deviation/1000)
	}
}

// durations has two Unix times in milliseconds, which float32 would round to two minutes, and their difference.
func durations() datasets.Matrix {
	return drawnRegression(400, func(r *rand.Rand) []float64 {
		start, duration := 1.7e12+float64(r.IntN(1e5)), float64(r.IntN(6e4))
		return []float64{start, start + duration, duration}
	})
}

func TestCloseValuesKeepTheirDigits(t *testing.T) {
	src := durations()
	rows := rowsOf(t, src)
	if got, want := rows.Test.X.At(0, 1), src.Rows[rows.Test.Rows[0]][1]; got != want {
		t.Errorf("Load gives %v for %v", got, want)
	}
	given := mat.DenseCopyOf(rows.Train.X).Slice(0, 40, 0, 2)
	for name, r := range map[string]hn.Run{
		"a line":          leastSquaresOn(src),
		"ranks":           leastSquaresOn(datasets.Split{Source: src, Scaling: datasets.Quantile}, hn.RFF{Features: 64}),
		"landmarks":       leastSquaresOn(src, hn.Nystrom{Landmarks: 40}),
		"given landmarks": leastSquaresOn(src, hn.Nystrom{Given: given}),
	} {
		m := reloaded(t, fit(t, r))
		wantExplained(t, name, m, 0.2)
		wantNear(t, name, math.Sqrt(squaredError(must(m.Predict(rows.Test.X))(t), rows.Test.Y)), m.Test.RMSE, 0.1)
		wantNear(t, name, must(m.Evaluate(t.Context(), r.Data))(t).Score.RMSE, m.Test.RMSE, 0.1)
		if name == "given landmarks" && !mat.Equal(must(m.Tensor(0, "landmarks"))(t), given) {
			t.Error("the landmarks are not those that were given")
		}
	}
}

func TestADigitThatFloat32LacksMakesANewRun(t *testing.T) {
	changed := durations()
	changed.Rows[7][0]++
	if fit(t, leastSquaresOn(changed)).Key == fit(t, leastSquaresOn(durations())).Key {
		t.Error("the keys are equal")
	}
}

func squaredError(values, truth mat.Matrix) float64 {
	var miss mat.Dense
	miss.Sub(values, truth)
	rows, _ := miss.Dims()
	return math.Pow(mat.Norm(&miss, 2), 2) / float64(rows)
}

func TestPredictionsOfALargeTargetHaveTheReportedError(t *testing.T) {
	src := drawnRegression(300, func(r *rand.Rand) []float64 {
		x := r.NormFloat64()
		return []float64{x, 1.7e9 + 100*x + r.NormFloat64()}
	})
	m := reloaded(t, fit(t, leastSquaresOn(src)))
	_, stored, err := m.Predictions()
	check(t, err)
	wantExplained(t, "the model", m, 0.02)
	for _, p := range []*hn.Predictions{stored, must(m.Evaluate(t.Context(), src))(t)} {
		wantNear(t, "the RMSE", math.Sqrt(squaredError(p.Values, p.Y)), m.Test.RMSE, 1e-4)
		if !mat.Equal(p.Y, rowsOf(t, src).Test.Y) {
			t.Error("the targets are not the data's")
		}
	}
}

func TestABareSourceContinuesAModelOfAnyScaling(t *testing.T) {
	src := curves(60)
	plain := datasets.Split{Source: src, Scaling: datasets.Standard}
	next := fit(t, leastSquaresOn(plain, hn.RFF{Features: 8})).Then()
	next.Data, next.Trainer = src, hn.Ridge{}
	if got := fit(t, next).Run.Data.String(); got != "matrix (standard)" {
		t.Errorf("the second stage is on %s", got)
	}
	next = fit(t, leastSquaresOn(src, hn.RFF{Features: 8})).Then()
	next.Data = plain
	_, err := next.Resolve()
	wantError(t, err, "own Scaling")
}

// dailyFile has a date, a number and a target for each of some days, and is split by time.
func dailyFile(t *testing.T, days int, row func(day float64, r *rand.Rand) (x, y float64)) datasets.File {
	r, text := rand.New(rand.NewPCG(5, 6)), []byte("date,x,y\n")
	for i := range days {
		x, y := row(float64(i), r)
		text = fmt.Appendf(text, "%s,%.4f,%.4f\n", time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), x, y)
	}
	f := fileOf(t, string(text))
	f.Time = "date"
	return f
}

func TestASeriesIsForecastFromItsDates(t *testing.T) {
	for name, signal := range map[string]func(day float64) float64{
		"seasons":           func(day float64) float64 { return 8 * math.Cos(2*math.Pi*day/365.25) },
		"weekends":          func(day float64) float64 { return 5 * math.Floor(math.Mod(day, 7)/5) },
		"seasons and trend": func(day float64) float64 { return day/50 + 3*math.Sin(2*math.Pi*day/365.25) },
	} {
		f := dailyFile(t, 730, func(day float64, r *rand.Rand) (x, y float64) {
			return r.Float64(), signal(day) + 0.3*r.NormFloat64()
		})
		wantNear(t, name, fit(t, leastSquaresOn(f)).Test.RMSE, 0.3, 0.08)
	}
}

func TestPredictTakesAMarkForMissing(t *testing.T) {
	f := dailyFile(t, 300, func(day float64, r *rand.Rand) (x, y float64) {
		x = r.Float64()
		if int(day)%10 == 0 {
			return -999, x
		}
		return x, x
	})
	f.Time, f.Ignore = "", []string{"date"}
	m := reloaded(t, fit(t, leastSquaresOn(f)))
	got := must(m.Predict(mat.NewDense(3, 1, []float64{-999, math.NaN(), 0.9})))(t)
	wantNear(t, "a mark", got.At(0, 0), got.At(1, 0), 0)
	wantNear(t, "a number", got.At(2, 0), 0.9, 0.01)
}

func TestAPlanCarriesCloseValuesInFull(t *testing.T) {
	r := leastSquaresOn(durations())
	arrived := must(sent(t, r).Runs())(t)
	wantSame(t, fit(t, arrived[0]), fit(t, r))
}
