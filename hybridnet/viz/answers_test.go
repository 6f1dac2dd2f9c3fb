package viz

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// blurred has three classes that overlap.
func blurred() datasets.Matrix {
	src := halves()
	for i := range src.Labels {
		src.Labels[i] = (i + i*i%97) / 166
	}
	src.Classes = []string{"low", "middle", hostile}
	return src
}

// slope is a regression on twice the second input.
func slope() datasets.Matrix {
	y := mat.NewDense(400, 1, mat.Col(nil, 1, halves().X))
	y.Scale(2, y)
	return datasets.Matrix{X: halves().X, Y: y, Columns: halves().Columns}
}

func TestRankingByHand(t *testing.T) {
	// From the top: a positive, a tie of one of each, a negative, a positive.
	r, _ := rank([]float64{1, 3, 9, 2, 3}, []int{1, 0, 1, 0, 1}, 1)
	if !slices.Equal(r.roc.x, []float64{0, 0, 0.5, 1, 1}) || !slices.Equal(r.roc.y, []float64{0, 1. / 3, 2. / 3, 2. / 3, 1}) {
		t.Errorf("the curve is %v, %v", r.roc.x, r.roc.y)
	}
	near(t, "AUC", r.auc, 3.5/6, 1e-12)
	near(t, "AP", r.ap, (1+2./3+3./5)/3, 1e-12)
	if _, ok := rank([]float64{1, 2}, []int{1, 1}, 1); ok {
		t.Error("rows of one class were ranked")
	}
}

// The model's scores are computed another way, which is checked against scikit-learn.
func TestTheAreasUnderTheCurvesAreTheModelsScores(t *testing.T) {
	for _, src := range []datasets.Source{datasets.Titanic, blurred()} {
		m := solved(t, src)
		_, test, _ := m.Predictions()
		_, rankings := rankingsOf(test, 1)
		mean := meanRanking(rankings)
		near(t, "AUC", mean.auc, m.Test.AUC, 1e-9)
		near(t, "AP", mean.ap, m.Test.AveragePrecision, 1e-9)
		near(t, "the area under the ROC curve", integrate.Trapezoidal(mean.roc.x, mean.roc.y), m.Test.AUC, 0.002)
		near(t, "the area under the precision", integrate.Trapezoidal(mean.precision.x, mean.precision.y),
			m.Test.AveragePrecision, 0.002)
	}
}

func TestCalibrationByHand(t *testing.T) {
	p := &hybridnet.Predictions{Labels: []int{1, 0, 1, 0}, Values: mat.NewDense(4, 2, []float64{0, 1, .1, .9, .75, .25, .75, .25})}
	bins, ece := calibrate(p, true, 1)
	if want := []bin{{2, 0.5, 1}, {2, 1.9, 1}}; !slices.Equal(bins, want) {
		t.Errorf("got %v, want %v", bins, want)
	}
	near(t, "ECE", ece, (0.5+0.9)/4, 1e-12)
	bins, _ = calibrate(p, false, 1)
	if bins[0] != (bin{2, 1.5, 1}) {
		t.Errorf("by the predicted class, the first bin is %v", bins[0])
	}
	// The ends of Wilson's interval are the shares from which the observed one is 1.96 deviations away.
	middle, reach := bin{rows: 20, hits: 3}.wilson()
	for _, end := range []float64{middle - reach, middle + reach} {
		near(t, "z", math.Abs(end-0.15)/math.Sqrt(end*(1-end)/20), 1.96, 1e-3)
	}
}

func TestPerClassByHand(t *testing.T) {
	all := confusion{[]string{"a", "b", "c"}, [][]int{{1, 3, 0}, {0, 2, 0}, {0, 1, 0}}, []int{4, 2, 1}}.perClass()
	for i, want := range [][]float64{{1, 0.25, 0.4}, {1. / 3, 1, 0.5}, {math.NaN(), 0, 0}} {
		if !floats.Same(all[i].scores[:], want) {
			t.Errorf("class %d has %v, want %v", i, all[i].scores, want)
		}
	}
}

func TestTheWorstMistakeIsFirst(t *testing.T) {
	p := &hybridnet.Predictions{Labels: []int{0, 0, 1, 1}, Values: mat.NewDense(4, 2, []float64{.4, .6, .9, .1, .99, .01, .7, .3})}
	if got := worstFirst(&hybridnet.Model{}, p); !slices.Equal(got, []int{2, 3, 0}) {
		t.Errorf("got %v", got)
	}
}

func reloaded(t *testing.T, m *hybridnet.Model) *hybridnet.Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := hybridnet.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func checkSays(t *testing.T, f *Figure, want string) {
	t.Helper()
	checkInside(t, f)
	if texts := strings.Join(textsOf(f), "\n"); f.Err != nil || !strings.Contains(texts, want) {
		t.Errorf("want %q, got %v and\n%s", want, f.Err, texts)
	}
}

// A loaded model does not hold its Matrix.
func TestFiguresOfAnswersNeedNoData(t *testing.T) {
	two, three := reloaded(t, solved(t, halves())), reloaded(t, solved(t, blurred()))
	checkSays(t, ROC(two), "high (AUC 1.0000, AP 1.0000)")
	checkSays(t, ROC(three), "middle (AUC")
	checkSays(t, ROC(three, solved(t, blurred(), hybridnet.RFF{Features: 8})), "Mean over the classes")
	checkSays(t, Calibration(two), "Predicted probability of high")
	checkSays(t, Calibration(two, three), "Probability of the predicted class")
	checkSays(t, PerClass(two), "high (20)")
	checkSays(t, Predicted(reloaded(t, solved(t, slope()))), "R² 1.0000")
}

func TestAWrongKindOfModelIsRefused(t *testing.T) {
	classifier, regression, empty := solved(t, halves(), hybridnet.Dense{Units: 1}), solved(t, slope()), awkward()["no epoch"][0]
	for f, want := range map[*Figure]string{
		ROC():                               "no models",
		ROC(classifier, regression):         "is a regression",
		Calibration(regression, classifier): "draw them apart",
		Calibration(classifier, regression): "is a regression",
		PerClass(empty):                     "no weights",
		Mistakes(classifier):                "not images",
		Predicted(classifier):               "is a classifier",
		Predicted(nil):                      "nil",
		Importance(nil):                     "nil",
		Embedding(classifier, 0):            "wider layer",
		Embedding(classifier, 7):            "no layer 7",
		Gram(reloaded(t, regression), 0):    "Matrix",
	} {
		if f.Err == nil || !strings.Contains(f.Err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, f.Err)
		}
	}
	src := datasets.File{Path: filepath.Join(t.TempDir(), "rows.csv")}
	write := func(n int) {
		if err := os.WriteFile(src.Path, []byte("x,y\n"+strings.Repeat("1.5,a\n2.5,b\n", n)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(20)
	m := reloaded(t, solved(t, src))
	write(30)
	if err := Importance(m).Err; err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("with other rows, got %v", err)
	}
}
