package hybridnet_test

import (
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

func ExampleFastfood() {
	r := shallow
	r.Net = hybridnet.Net{hybridnet.Dense{Units: 16}, hybridnet.Fastfood{Features: 128, Learn: true}}
	l := mustFit(r).Layers[1]
	fmt.Println(l.Tensors, l.Learned, "learned")
	// Output: [S G B permutation phases] 384 learned
}

func ExampleParallel() {
	r := shallow
	r.Net = hybridnet.Net{hybridnet.Parallel{Sum: true, Branches: hybridnet.Net{
		hybridnet.RFF{Kernel: kernels.Laplacian{}, Features: 16, Pairs: true},
		hybridnet.Nystrom{Kernel: kernels.Polynomial{Offset: 1}, Landmarks: 16},
	}}}
	l := mustFit(r).Layers[0]
	fmt.Println(l.Outputs, l.Tensors)
	// Output: 16 [0.frequencies 1.weights weights landmarks]
}

// A bandwidth for each input shows which inputs matter.
func ExampleRFF_learnedBandwidths() {
	x, y := mat.NewDense(400, 2, nil), mat.NewVecDense(400, nil)
	for i := range 400 {
		x.SetRow(i, []float64{float64(i % 20), float64(i / 20)})
		y.SetVec(i, math.Sin(x.At(i, 1)/2))
	}
	m := mustFit(hybridnet.Run{
		Data:    datasets.Matrix{X: x, Y: y},
		Net:     hybridnet.Net{hybridnet.RFF{Kernel: kernels.RBF{Learn: kernels.PerInput}, Features: 64}},
		Trainer: hybridnet.Adam{Rate: 0.02}, Batch: 32,
	})
	logGamma, err := m.Tensor(0, "log gamma")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the input that matters is", floats.MaxIdx(logGamma.RawRowView(0)))
	// Output: the input that matters is 1
}

func ExampleNystrom_redraw() {
	r := shallow
	r.Net = hybridnet.Net{hybridnet.Nystrom{Landmarks: 12, Sampling: kernels.KMeans, Redraw: 1, Carry: true}}
	m := mustFit(r)
	fmt.Println("better than the majority class:", m.Test.Accuracy > m.Baseline.Accuracy)
	// Output: better than the majority class: true
}

func ExampleSPSA() {
	r := shallow
	r.Trainer = hybridnet.SPSA{Rate: 0.03, Perturbations: 2, PerExample: true}
	m := mustFit(r)
	fmt.Println("better than the majority class:", m.Test.Accuracy > m.Baseline.Accuracy)
	// Output: better than the majority class: true
}

// Spall's own form and gains.
func ExampleSPSA_textbook() {
	r := shallow
	r.Trainer, r.Schedule = hybridnet.SPSA{Plain: true, Rate: 1, RateDecay: 0.602, SizeDecay: 0.101, Offset: 5},
		hybridnet.Constant{}
	m := mustFit(r)
	fmt.Println("the loss falls:", m.History[len(m.History)-1].Train.Loss < m.History[0].Train.Loss)
	// Output: the loss falls: true
}

// Kernel ridge regression, on rows that the program holds.
func ExampleRidge() {
	x, y := mat.NewVecDense(200, nil), mat.NewVecDense(200, nil)
	for i := range 200 {
		x.SetVec(i, float64(i)/40)
		y.SetVec(i, 100+10*math.Sin(x.AtVec(i)))
	}
	m := mustFit(hybridnet.Run{
		Data:    datasets.Matrix{X: x, Y: y},
		Net:     hybridnet.Net{hybridnet.Nystrom{Landmarks: 20, Exact: true}},
		Trainer: hybridnet.Ridge{Alpha: 1e-4},
	})
	p, err := m.Predict(mat.NewDense(1, 1, []float64{math.Pi / 2}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f, with an RMSE of %.1f\n", p.At(0, 0), m.Test.RMSE)
	// Output: 110.0, with an RMSE of 0.0
}

func ExampleRun_classWeights() {
	r := shallow
	r.ClassWeights, r.Smoothing, r.Watch = map[string]float64{"yes": 50}, 0.01, hybridnet.Loss
	p, err := mustFit(r).Predict(mat.NewDense(1, 3, []float64{2, 0, 1})) // a man in the third class
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("even he is now expected to survive:", p.At(0, 1) > 0.5)
	// Output: even he is now expected to survive: true
}

func ExampleRun_balanced() {
	r := hybridnet.Run{
		Data: datasets.Titanic, Net: hybridnet.Net{}, Trainer: hybridnet.Adam{Rate: 0.05}, Watch: hybridnet.BalancedAccuracy,
	}
	man := mat.NewDense(1, 3, []float64{2, 0, 1})
	before, _ := mustFit(r).Predict(man)
	r.Balanced = true
	after, err := mustFit(r).Predict(man)
	fmt.Println("the rarer class gains:", after.At(0, 1) > before.At(0, 1), err)
	// Output: the rarer class gains: true <nil>
}

// swish is a layer of one's own: yᵢ = xᵢ·σ(xᵢ). Its Backward has a mistake.
type swish struct{}

func (swish) Size(inputs int) (outputs, weights int) { return inputs, 0 }

func (swish) Forward(y, x, _ []float64) {
	for i := range y {
		y[i] = x[i] / (1 + math.Exp(-x[i]))
	}
}

func (swish) Backward(dx, _, dy, x, _ []float64) {
	for i := range dx {
		s := 1 / (1 + math.Exp(-x[i]))
		dx[i] = -dy[i] * (s + x[i]*s*(1-s))
	}
}

func ExampleCheck() {
	fmt.Println(hybridnet.Check(swish{}, 3))
	// Output: hybridnet: hybridnet_test.swish: Backward gives dx[2] = 0.481225 where finite differences give -0.481225, at a value of 0.268 (3 of 3 are wrong); all of dx is -1 times what it should be
}

// rational is a kernel of one's own.
type rational struct{ Width float64 }

func (k rational) Eval(x, y []float64) float64 { return 1 / (1 + floats.Distance(x, y, 2)/k.Width) }

func ExampleRegister() {
	if err := hybridnet.Register("rational/v1", rational{}); err != nil {
		log.Fatal(err)
	}
	r := shallow
	r.Net = hybridnet.Net{hybridnet.Nystrom{Kernel: rational{Width: 2}, Landmarks: 8}}
	fmt.Println("the run has a key, so it can be stored:", mustFit(r).Key != "")
	// Output: the run has a key, so it can be stored: true
}

func ExampleCustom() {
	r := shallow
	r.Net = hybridnet.Net{hybridnet.Dense{Units: 8}, hybridnet.Custom{Function: swish{}}}
	r.Trainer = hybridnet.SPSA{} // which never calls Backward here
	printLayers(mustFit(r))
	// Output:
	// 0 hybridnet.Dense: 8 outputs, stage 1, frozen false
	// 1 hybridnet.Custom: 8 outputs, stage 1, frozen false
	// 2 hybridnet.Dense: 2 outputs, stage 1, frozen false
}
