package gp

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/kernels"
)

func double(t *testing.T) cpu.Double { return cpu.New(0).Double(t.Context()) }

func stream() *random.Stream { return random.New(1, "test") }

func smooth(x []float64) float64 { return math.Sin(2*x[0]) + x[len(x)-1]/2 }

// draw returns normal inputs, and a function of them with normal noise.
func draw(n, inputs int, noise float64, f func([]float64) float64) (x, y cpu.Dense) {
	rng := random.New(uint64(n*inputs), "rows")
	x, y = cpu.NewDense(n, inputs), cpu.NewDense(n, 1)
	for i := range n {
		for j := range inputs {
			x.Row(i)[j] = rng.Normal()
		}
		y.Data[i] = f(x.Row(i)) + noise*rng.Normal()
	}
	return x, y
}

func kernelOf(t *testing.T, public kernels.Kernel, x cpu.Dense) kernel.Kernel {
	t.Helper()
	k, err := kernel.Of(public)
	if err != nil {
		t.Fatal(err)
	}
	if Adapts(k) {
		k, err = k.Adapt(kernel.Sample{Rows: x.Slice(0, min(x.Rows, 100)).Mat()})
	}
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func fitRows(t *testing.T, p Problem, x, y cpu.Dense) *Process {
	t.Helper()
	p.Train, p.Device = RowsOf(x, y), cpu.New(0)
	process, err := Fit(double(t), p)
	if err != nil {
		t.Fatal(err)
	}
	return process
}

func predict(t *testing.T, p *Process, x cpu.Dense) Prediction {
	t.Helper()
	predicted, err := p.Predict(double(t), x)
	if err != nil {
		t.Fatal(err)
	}
	return predicted
}

// measure returns the RMSE of the first target, the share that the 95% intervals cover, and the mean log-likelihood.
func measure(t *testing.T, p *Process, x, y cpu.Dense) (rmse, coverage, logLikelihood float64) {
	t.Helper()
	predicted, n := predict(t, p, x), float64(x.Rows)
	for i := range x.Rows {
		miss := y.Row(i)[0] - predicted.Mean.Row(i)[0]
		variance := predicted.Variance.Row(i)[0] + predicted.Noise.Row(i)[0]
		rmse += miss * miss / n
		logLikelihood -= (miss*miss/variance + math.Log(2*math.Pi*variance)) / (2 * n)
		if miss*miss < 1.96*1.96*variance {
			coverage += 1 / n
		}
	}
	return math.Sqrt(rmse), coverage, logLikelihood
}

func noiseOf(p *Process, target int) float64 { return p.Learned(Labels{})["noise"].Data[target] }

func TestEachMethodFindsTheNoiseAndCovers(t *testing.T) {
	plane := func(x []float64) float64 { return 3 + x[0] - 2*x[1] }
	for _, c := range []struct {
		name            string
		rows, landmarks int
		kernel          kernels.Kernel
		f               func([]float64) float64
		method          Method
	}{
		{"one block", 500, 0, kernels.RBF{}, smooth, Exact},
		{"neighbours", wholeRows + 100, 0, kernels.RBF{}, smooth, Exact},
		{"landmarks of few rows", 600, 100, kernels.RBF{}, smooth, OnLandmarks},
		{"landmarks of many", flushRows + 500, 0, kernels.RBF{}, smooth, OnLandmarks},
		{"landmarks of any kernel", 500, 30, kernels.Polynomial{Offset: 1}, plane, OnLandmarks},
		{"weights", ExactRows + 500, 0, kernels.Linear{}, plane, AmongWeights},
	} {
		x, y := draw(c.rows, 3, 0.2, c.f)
		p := fitRows(t, Problem{Kernel: kernelOf(t, c.kernel, x), Landmarks: c.landmarks}, x, y)
		x, y = draw(2000, 3, 0.2, c.f)
		rmse, coverage, _ := measure(t, p, x, y)
		if p.Method() != c.method || !(rmse < 0.22 && math.Abs(coverage-0.95) < 0.025) ||
			!(math.Abs(noiseOf(p, 0)-0.2) < 0.02) {
			t.Errorf("%s: method %d, RMSE %v, coverage %v, noise %v", c.name, p.Method(), rmse, coverage, noiseOf(p, 0))
		}
	}
}

func TestAwkwardRowsGiveASoundModel(t *testing.T) {
	edit := func(n int, noise float64, change func(i int, x []float64)) [2]cpu.Dense {
		x, y := draw(n, 2, noise, smooth)
		for i := range n {
			change(i, x.Row(i))
		}
		return [2]cpu.Dense{x, y}
	}
	same := func(int, []float64) {}
	constant := edit(30, 0, same)
	clear(constant[1].Data)
	for name, rows := range map[string][2]cpu.Dense{
		"no noise":          edit(150, 0, same),
		"one row":           edit(1, 0.1, same),
		"five rows":         edit(5, 0.1, same),
		"a constant column": edit(50, 0.1, func(_ int, x []float64) { x[1] = 7 }),
		"constant inputs":   edit(50, 0.1, func(_ int, x []float64) { clear(x) }),
		"far away":          edit(100, 0.1, func(_ int, x []float64) { floats.AddConst(1e9, x) }),
		"unlike units":      edit(100, 0.1, func(_ int, x []float64) { x[0], x[1] = x[0]*1e-9, x[1]*1e9 }),
		"near copies":       edit(100, 0.1, func(i int, x []float64) { x[0], x[1] = float64(i%4), 1e-13*x[1] }),
		"a constant target": constant,
	} {
		x, y := rows[0], rows[1]
		linear := kernelOf(t, kernels.Linear{}, x)
		for i, problem := range []Problem{{}, {VaryingNoise: true}, {Landmarks: 20}, {Kernel: linear}} {
			p := fitRows(t, problem, x, y)
			rmse, coverage, logLikelihood := measure(t, p, x, y)
			_, spread := moments(y)
			if !(rmse <= 1.001*spread[0]+1e-9 && coverage > 0.85) || !finite([]float64{logLikelihood, p.LogEvidence()}) {
				t.Errorf("%s, problem %d: RMSE %v of %v, coverage %v, log-likelihood %v", name, i, rmse, spread,
					coverage, logLikelihood)
			}
			samples, err := p.Sample(double(t), x, cpu.Dense{}, 2, stream())
			if err != nil || !finite(samples[0].Data) {
				t.Errorf("%s, problem %d: the samples are not finite (%v)", name, i, err)
			}
		}
	}
}

func TestCopiedRowsLeaveTheNoiseHonest(t *testing.T) {
	x, y := draw(200, 2, 0.3, smooth)
	want := noiseOf(fitRows(t, Problem{}, x, y), 0)
	for name, copies := range map[string]func(i int) int{
		"all thrice":   func(int) int { return 3 },
		"a few, twice": func(i int) int { return 1 + i%5/4 },
	} {
		var rows []int32
		for i := range x.Rows {
			rows = append(rows, slices.Repeat([]int32{int32(i)}, copies(i))...)
		}
		got := noiseOf(fitRows(t, Problem{}, pickRows(x, rows), pickRows(y, rows)), 0)
		mustBeNear(t, name, []float64{got}, []float64{want}, 0.05)
	}
}

func TestEachTargetHasItsOwnNoise(t *testing.T) {
	x, quiet := draw(200, 2, 0.01, smooth)
	_, loud := draw(200, 2, 50, func(x []float64) float64 { return 1000 + 100*x[1] })
	p := fitRows(t, Problem{}, x, besides(quiet, loud))
	mustBeNear(t, "noise over the truth", []float64{noiseOf(p, 0) / 0.01, noiseOf(p, 1) / 50}, []float64{1, 1}, 0.2)
}

func TestVaryingNoiseFollowsTheNoise(t *testing.T) {
	rng := stream()
	fanning := func(x []float64) float64 { return smooth(x) + 0.1*math.Exp(x[0])*rng.Normal() }
	x, y := draw(400, 2, 0, fanning)
	newX, newY := draw(1000, 2, 0, fanning)
	_, _, even := measure(t, fitRows(t, Problem{}, x, y), newX, newY)
	_, coverage, varying := measure(t, fitRows(t, Problem{VaryingNoise: true}, x, y), newX, newY)
	if !(varying > even+0.4 && math.Abs(coverage-0.95) < 0.03) {
		t.Errorf("the log-likelihood is %v against %v, and the coverage %v", varying, even, coverage)
	}
}

func TestProbabilitiesAreCalibrated(t *testing.T) {
	chance := func(x []float64) float64 { return 1 / (1 + math.Exp(-3*smooth(x))) }
	rng := stream()
	classes := func(n int) (x, y cpu.Dense) {
		x, _ = draw(n, 2, 0, smooth)
		y = cpu.NewDense(n, 2)
		for i := range n {
			y.Row(i)[int(rng.Float64()+chance(x.Row(i)))] = 1
		}
		return x, y
	}
	x, y := classes(500)
	newX, _ := classes(1000)
	for name, problem := range map[string]Problem{
		"on validation rows": {Classes: true, Validation: RowsOf(classes(400))},
		"leaving one out":    {Classes: true},
		"on landmarks":       {Classes: true, Landmarks: 60},
	} {
		logits, err := fitRows(t, problem, x, y).Logits(double(t), newX)
		if err != nil {
			t.Fatal(err)
		}
		var misses []float64
		for i := range newX.Rows {
			misses = append(misses, math.Abs(1/(1+math.Exp(logits.Row(i)[0]-logits.Row(i)[1]))-chance(newX.Row(i))))
		}
		if mean := stat.Mean(misses, nil); !(mean < 0.06) {
			t.Errorf("%s: a probability is off by %v on average", name, mean)
		}
	}
}

func TestInterruptionsThreadsAndFilesChangeNoBit(t *testing.T) {
	x, y := draw(flushRows+100, 2, 0.2, smooth)
	for name, c := range map[string]struct {
		rows    int
		problem Problem
	}{
		"exact":      {700, Problem{VaryingNoise: true, Kernel: kernelOf(t, kernels.RBF{}, x)}},
		"any kernel": {200, Problem{Kernel: kernelOf(t, kernels.Laplacian{}, x)}},
		"landmarks":  {400, Problem{Landmarks: 50}},
		"weights":    {x.Rows, Problem{Kernel: kernelOf(t, kernels.Linear{}, x)}},
	} {
		want := fitRows(t, c.problem, x.Slice(0, c.rows), y.Slice(0, c.rows))
		p := c.problem
		p.Train, p.Device, p.Journal = RowsOf(x.Slice(0, c.rows), y.Slice(0, c.rows)), cpu.New(3), &Journal{}
		var got *Process
		calls, solving := 0, 0
		for ; got == nil; calls++ {
			ctx, cancel := context.WithCancel(t.Context())
			steps := 0
			p.Report = func(at Progress) error {
				steps++
				if at.Task == Solving && at.Rows > solving || steps == 7 {
					solving = max(solving, at.Rows)
					cancel()
				}
				return nil
			}
			var err error
			got, err = Fit(cpu.New(3).Double(ctx), p)
			cancel()
			if err != nil && !errors.Is(err, context.Canceled) || calls > 100 {
				t.Fatalf("%s, call %d: %v", name, calls, err)
			}
			p.Journal, err = ReadJournal(p.Journal.Values())
			if err != nil {
				t.Fatal(err)
			}
		}
		opened, err := Open(p.Kernel, Sizes{2, 1, 2}, got.Tensors(Labels{}).Get)
		if err != nil {
			t.Fatal(err)
		}
		if calls < 2 || !reflect.DeepEqual(got.Tensors(Labels{}), want.Tensors(Labels{})) ||
			!reflect.DeepEqual(predict(t, opened, x.Slice(0, 50)), predict(t, want, x.Slice(0, 50))) {
			t.Errorf("%s: after %d calls the process is another", name, calls)
		}
	}
}

func TestOpenRefusesTensorsThatDoNotFit(t *testing.T) {
	x, y := draw(60, 2, 0.2, smooth)
	p := fitRows(t, Problem{Landmarks: 10, VaryingNoise: true, Inputs: RowsOf(x, y)}, x, y)
	for name, tensor := range p.Tensors(Labels{}) {
		if !strings.HasPrefix(name, posteriorPrefix) {
			continue
		}
		damaged := p.Tensors(Labels{})
		damaged[name] = tensorOf(cpu.NewDense(tensor.Rows, tensor.Cols+1))
		if _, err := Open(kernel.Kernel{}, Sizes{2, 1, 2}, damaged.Get); !errors.Is(err, safetensors.ErrDamaged) {
			t.Errorf("with a wider %s the error is %v", name, err)
		}
	}
}
