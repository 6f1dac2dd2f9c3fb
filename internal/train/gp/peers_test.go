package gp

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/kernels"
)

// peer is what another library computes. The gradients are of the log evidence, and may be absent.
type peer struct {
	Evidence, ByLogNoise   float64
	ByLogLengths, ByInputs []float64
	Mean, Covariance       []float64
}

// fixtures are made by testdata/make.py.
type fixtures struct {
	X, Y, New, Lengths  []float64
	Noise, MostEvidence float64
	Peers               map[string][]peer // by shape
	Linear              peer
}

func readFixtures(t *testing.T) (f fixtures, x, y, fresh cpu.Dense) {
	t.Helper()
	text, err := os.ReadFile("testdata/peers.json")
	if err == nil {
		err = json.Unmarshal(text, &f)
	}
	if err != nil {
		t.Fatal(err)
	}
	rows := func(values []float64) cpu.Dense { return cpu.DenseOf(mat.NewDense(len(values)/3, 3, values)) }
	return f, rows(f.X), column(f.Y), rows(f.New)
}

// mustBeNear compares values to within a share of the largest that is wanted.
func mustBeNear(t *testing.T, what string, got, want []float64, share float64) {
	t.Helper()
	if len(got) != len(want) || !finite(got) ||
		!(floats.Distance(got, want, math.Inf(1)) <= share*floats.Norm(want, math.Inf(1))) {
		t.Errorf("%s: got %.8g, want %.8g", what, got, want)
	}
}

func mustPredictLike(t *testing.T, name string, p *Process, x cpu.Dense, want peer, share float64) {
	t.Helper()
	got := predict(t, p, x)
	mustBeNear(t, name+" evidence", []float64{p.LogEvidence()}, []float64{want.Evidence}, share)
	mustBeNear(t, name+" means", got.Mean.Data, want.Mean, share)
	var variances []float64
	for i := range x.Rows {
		variances = append(variances, want.Covariance[i*x.Rows+i])
	}
	mustBeNear(t, name+" variances", got.Variance.Data, variances, share)

	const functions = 40000
	samples, err := p.Sample(double(t), x, cpu.Dense{}, functions, stream())
	if err != nil {
		t.Fatal(err)
	}
	for i, mean := range want.Mean {
		floats.AddConst(-mean, samples[0].Row(i))
	}
	var covariance mat.Dense
	covariance.Mul(samples[0].Mat(), samples[0].Mat().T())
	covariance.Scale(1.0/functions, &covariance)
	mustBeNear(t, name+" samples' covariance", covariance.RawMatrix().Data, want.Covariance, 0.03+share)
}

func TestAgreesWithScikitLearnAndGPyTorch(t *testing.T) {
	f, x, y, fresh := readFixtures(t)
	n := float64(x.Rows)
	if len(f.Peers["scikit-learn"]) != 4 || len(f.Peers["GPyTorch"]) != 4 {
		t.Fatal("the fixtures lack a kernel")
	}
	for name, peers := range f.Peers {
		for shape, want := range peers {
			c, o := radial{compute.Shape(shape), f.Lengths}, plainObservations(x, y)
			b, gradient := newBlock(o), make([]float64, 5)
			b.dx = cpu.NewDense(x.Rows, x.Cols)
			got, _ := evidence{b}.at(double(t), c, []float64{math.Log(f.Noise), 0, 0, 0, 0}, gradient)
			mustBeNear(t, name+" evidence", []float64{got * n}, []float64{want.Evidence}, 1e-6)
			floats.Scale(n, gradient)
			if want.ByInputs != nil {
				floats.Scale(-n, b.dx.Data)
				mustBeNear(t, name+" gradient by the inputs", b.dx.Data, want.ByInputs, 1e-6)
			} else {
				slopes := append([]float64{-want.ByLogNoise, floats.Sum(want.ByLogLengths)}, want.ByLogLengths...)
				mustBeNear(t, name+" gradient", gradient, slopes, 1e-6)
			}

			p := &part{means: []float64{0}, scales: []float64{1}, covariance: c, weights: []float64{0}, noise: f.Noise}
			if err := p.solveExactly(double(t), o); err != nil {
				t.Fatal(err)
			}
			mustPredictLike(t, name, &Process{parts: []*part{p}}, fresh, want, 1e-6)
		}
	}
}

func TestFindsAsMuchEvidenceAsScikitLearn(t *testing.T) {
	f, x, y, _ := readFixtures(t)
	p := fitRows(t, Problem{Kernel: kernelOf(t, kernels.Matern{Nu: 2.5}, x)}, x, y)
	if gap := f.MostEvidence - p.LogEvidence(); !(gap > -1e-3 && gap < 0.2) { // the prior costs a little
		t.Errorf("the log evidence is %v, and scikit-learn's %v", p.LogEvidence(), f.MostEvidence)
	}
}

func TestLinearKernelIsBayesianRidge(t *testing.T) {
	f, x, y, fresh := readFixtures(t)
	p := fitRows(t, Problem{Kernel: kernelOf(t, kernels.Linear{}, x)}, x, y)
	mustPredictLike(t, "linear", p, fresh, f.Linear, 0.02) // likewise
}

// With every row a landmark, the approximation is the exact process but for float32.
func TestLandmarksOnEveryRowAreExact(t *testing.T) {
	f, x, y, fresh := readFixtures(t)
	for shape, want := range f.Peers["scikit-learn"] {
		o := plainObservations(x, y)
		p := &part{means: []float64{0}, scales: []float64{1}, weights: []float64{0}, noise: f.Noise}
		p.covariance = radial{compute.Shape(shape), f.Lengths}
		work := &fit{Problem: Problem{Device: cpu.New(1), Journal: &Journal{}}, d: double(t)}
		if err := work.solveOnLandmarks(p, o, o.pass()); err != nil {
			t.Fatal(err)
		}
		mustPredictLike(t, "landmarks", &Process{parts: []*part{p}}, fresh, want, 2e-3)
	}
}

// Merging the rows that share their inputs must leave the evidence as it is.
func TestRepeatedMeasurementsCountInFull(t *testing.T) {
	x, y := draw(60, 2, 0.2, smooth)
	for i := 30; i < 60; i++ {
		copy(x.Row(i), x.Row(i%7))
	}
	rows, apart := RowsOf(x, y), plainObservations(x, y)
	for i := range apart.weights {
		apart.weights[i] = 0.3 + float64(i%4)
	}
	rows.Weights = apart.weights
	merged, _, err := gather(double(t), rows, 60, nil)
	if err != nil || merged.x.Rows != 30 {
		t.Fatalf("%d rows are left (%v)", merged.x.Rows, err)
	}
	c, parameters := radial{compute.Matern52, []float64{1, 2}}, []float64{-2, 0.1, 0.2, -0.3}
	results := func(o observations) []float64 {
		gradient := make([]float64, len(parameters))
		value, _ := evidence{newBlock(o)}.at(double(t), c, parameters, gradient)
		return append(gradient, value)
	}
	o := merged.observe(&part{means: []float64{0}, scales: []float64{1}})
	mustBeNear(t, "gradient and evidence", results(o), results(apart), 1e-7)
}

func TestGradientsAreTheEvidencesSlopes(t *testing.T) {
	x, _ := draw(130, 2, 0, smooth)
	y, _ := draw(130, 3, 0, smooth)
	sum := func(k kernel.Kernel) covariance { return newGeneral(k, x.Cols) }
	for name, c := range map[string]covariance{
		"Manhattan":  sum(kernelOf(t, kernels.Laplacian{}, x)),
		"polynomial": sum(kernelOf(t, kernels.Polynomial{Offset: 1}, x)),
		"radial":     radial{compute.Matern32, []float64{1, 2}},
		"affine":     affine{},
	} {
		parameters := []float64{-1, 0.2, -0.4}
		if name == "radial" {
			parameters = append(parameters, 0.3)
		}
		o := plainObservations(x, y)
		e := evidence{newBlock(o.pick(stream().Perm(20))), newBlock(o)}
		e[1].dx = cpu.NewDense(x.Rows, x.Cols)
		gradient := make([]float64, len(parameters))
		e.at(double(t), c, parameters, gradient)
		loss := func(values []float64) float64 {
			x.Data[0], x.Data[len(x.Data)-1] = values[0], values[1]
			value, _ := e.at(double(t), c, values[2:], nil)
			return -value
		}
		at := append([]float64{x.Data[0], x.Data[len(x.Data)-1]}, parameters...)
		want := fd.Gradient(nil, loss, at, &fd.Settings{Formula: fd.Central, Step: 1e-6})
		mustBeNear(t, name+" by the parameters", gradient, want[2:], 1e-5)
		mustBeNear(t, name+" by the inputs", []float64{e[1].dx.Data[0], e[1].dx.Data[len(x.Data)-1]}, want[:2], 1e-4)
	}
}

func TestLeavingOneOutIsSolvingWithoutIt(t *testing.T) {
	x, y := draw(260, 2, 0.1, smooth)
	solved := func(from int) *part {
		p := &part{means: []float64{0}, scales: []float64{1}, weights: []float64{0}, noise: 0.05}
		p.covariance = radial{compute.Matern32, []float64{1, 2}}
		if err := p.solveExactly(double(t), plainObservations(x.Slice(0, from), y.Slice(0, from))); err != nil {
			t.Fatal(err)
		}
		return p
	}
	means, variances, err := solved(260).leaveOneOut(double(t), plainObservations(x, y))
	if err != nil {
		t.Fatal(err)
	}
	without := solved(259)
	want := predict(t, &Process{parts: []*part{without}}, x.Slice(259, 260))
	variance := (want.Variance.Data[0] + want.Noise.Data[0]) / without.amplitude
	mustBeNear(t, "mean and variance", []float64{means.Data[259], variances[259]},
		[]float64{want.Mean.Data[0], variance}, 1e-9)
}
