package viz

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func TestPrincipalComponentsAreThoseOfAFullDecomposition(t *testing.T) {
	for _, width := range []int{3, 60} {
		random, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(50, width, nil)
		x.Apply(func(_, j int, _ float64) float64 { return 7 + random.NormFloat64()*(1+float64(j)/20) }, x)
		var full stat.PC
		full.PrincipalComponents(x, nil)
		variances := full.VarsTo(nil)
		plane, shares, err := principal(x)
		if err != nil {
			t.Fatal(err)
		}
		for j := range 2 {
			mean, variance := stat.MeanVariance(mat.Col(nil, j, plane), nil)
			near(t, "a component's mean", mean, 0, 1e-9)
			near(t, "its variance", variance, variances[j], 1e-6)
			near(t, "its share", shares[j], variances[j]/floats.Sum(variances), 1e-6)
		}
	}
	if plane, shares, err := principal(mat.NewDense(5, 4, nil)); err != nil || plane.Norm(2) != 0 || shares != [2]float64{} {
		t.Errorf("a dead layer gives %v, %v, %v", plane, shares, err)
	}
}

func TestEmbeddingUsesALayersOwnTwoOutputs(t *testing.T) {
	m := solved(t, blurred(), hybridnet.Dense{Units: 2}, hybridnet.RFF{Features: 8})
	checkSays(t, Embedding(m, 0), "Output 1")
	checkSays(t, Embedding(m, 1), "Principal component 1")
	checkSays(t, Gram(m, hybridnet.Output), "Layer 2")
}

func TestGramIsInTheOrderOfTheClasses(t *testing.T) {
	r := representation{outputs: mat.NewDense(3, 2, []float64{1, 2, 3, 0, 0, -1}), truth: []float64{1, 0, 1}}
	if got := r.gram(); !mat.Equal(got, mat.NewDense(3, 3, []float64{9, 3, 0, 3, 5, -2, 0, -2, 1})) {
		t.Errorf("got\n%v", mat.Formatted(got))
	}
}

// If y = w·x exactly, shuffling an input adds 2 w² Var(x) to the mean squared error.
func TestImportanceOfALinearModel(t *testing.T) {
	random, x, w := rand.New(rand.NewPCG(1, 2)), mat.NewDense(3000, 3, nil), []float64{1, 0, -3}
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	var y mat.Dense
	y.Mul(x, mat.NewVecDense(3, w))
	m := solved(t, datasets.Matrix{X: x, Y: &y, Columns: []string{"some", "none", "most"}})
	d, err := dataOf(m)
	if err != nil {
		t.Fatal(err)
	}
	groups, _ := inputGroups(d)
	rows := evenly(len(d.Validation.Rows), 1000)
	rises, err := shuffled(groups, rowsOf(d.Validation.X, rows),
		func(x *mat.Dense) (float64, error) { return errorOn(m, x, d.Validation, rows) })
	if err != nil {
		t.Fatal(err)
	}
	for j, r := range rises {
		near(t, "the rise", r.mean, math.Abs(w[j])*math.Sqrt(2*stat.Variance(mat.Col(nil, j, d.Validation.X), nil)),
			0.01+0.05*math.Abs(w[j]))
	}
	if texts := textsOf(Importance(m)); !slices.Equal(slices.DeleteFunc(texts,
		func(s string) bool { return !slices.Contains([]string{"some", "none", "most"}, s) }), []string{"none", "some", "most"}) {
		t.Errorf("from the bottom, the columns are %q", texts)
	}
}

func TestFiguresOfImages(t *testing.T) {
	// The class is in one pixel, the second down and the fifth across, but for every tenth image.
	random, x, labels := rand.New(rand.NewPCG(1, 2)), mat.NewDense(600, 3*16, nil), make([]int, 600)
	x.Apply(func(int, int, float64) float64 { return float64(random.IntN(256)) }, x)
	for i := range labels {
		if (x.At(i, 16+4) > 127) != (i%10 == 0) {
			labels[i] = 1
		}
	}
	m := solved(t, datasets.Matrix{X: x, Labels: labels, Image: datasets.Shape{Height: 3, Width: 16, Channels: 1}})
	f := Importance(m)
	checkSays(t, f, "4 pixels to a square")
	if !strings.Contains(f.String(), "square 1 down and 3 across") {
		t.Error(f)
	}
	checkSays(t, Mistakes(m), "in 60 test images")
	_, test, _ := m.Predictions()
	d, _ := dataOf(m)
	loss, _ := errorOn(m, mat.DenseCopyOf(d.Test.X), d.Test, evenly(60, 60))
	near(t, "the loss", loss, test.Score.Loss, 1e-6)
}
