package hybridnet_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// Each of these nets has a file in testdata with the weights to start from.
// testdata/pytorch.py reads those files and trains in float64; with the whole of
// the training rows as one batch, their order does not matter. To add a net, test
// with -update and then run the script.
var torchNets = map[string]hn.Net{
	"dense": {
		hn.Dense{Units: 4, Activation: hn.ReLU}, hn.Dense{Units: 3, Activation: hn.Tanh},
		hn.Dense{Units: 3, Activation: hn.Sigmoid},
	},
	"rff":     {hn.Dense{Units: 6}, hn.RFF{Features: 7}, hn.Dense{Units: 2}, hn.RFF{Features: 5}}, // the first two fold
	"nystrom": {hn.Dense{Units: 3}, hn.Nystrom{Landmarks: 4}, hn.Dense{Units: 3}, hn.Nystrom{Landmarks: 3}},
	"formulas": {
		hn.Dense{Units: 4}, snakeFormula, hn.Residual{hn.LayerNorm{}, hn.Dense{Units: 4, Activation: hn.GELU}}, gatedFormula,
		hn.SiLU,
	},
	"kernels": {hn.Dense{Units: 5}, hn.Nystrom{Landmarks: 4, Sampling: kernels.KMeans, Kernel: kernels.Sum{
		cauchyFormula, kernels.RationalQuadratic{Alpha: 2}, kernels.Product{
			kernels.Amplitude{}, kernels.Columns{Kernel: kernels.Periodic{Period: 9}, Indices: []int{0, 3}},
		},
	}}},
	"conv": {
		hn.Conv{Filters: 3, Padding: 1}, hn.BatchNorm{Activation: hn.ReLU}, hn.Pool{}, hn.Conv{
			Filters: 4, Size: 2, Stride: 2, Padding: 1,
		}, hn.Tanh,
		hn.L2Norm{}, hn.Nystrom{Landmarks: 4},
	},
	"maps": {
		hn.Conv{Filters: 2, Size: 2, Activation: hn.Sigmoid}, hn.Pool{Size: 3, Stride: 2, Average: true},
		hn.Nystrom{Landmarks: 3, PerMap: true}, hn.BatchNorm{},
	},
}

// The script has these by the same names. The fuzz is large because a bias under
// Nyström has no gradient but rounding errors, which a small one would magnify.
var torchTrainings = map[string]hn.Run{
	"gradient":        {Trainer: hn.SGD{Rate: 1}, Schedule: hn.Constant{}, Epochs: 1}, // the weights move by just that
	"momentum, decay": {Trainer: hn.SGD{Rate: 0.05, Momentum: 0.8}, Schedule: hn.Decay{K: 0.3}, Epochs: 10, L2: 0.02},
	"RMSprop, cosine": {Trainer: hn.RMSprop{Rate: 0.01, Rho: 0.8, Epsilon: 0.01}, Schedule: hn.Cosine{}, Epochs: 10, L2: 0.01},
	"Adam, constant":  {Trainer: hn.Adam{Rate: 0.02, Beta1: 0.7, Beta2: 0.95, Epsilon: 0.01}, Schedule: hn.Constant{}, Epochs: 10},
}

func torchRun(net string, r hn.Run) hn.Run {
	r.Data = datasets.Split{Source: datasets.Titanic, Test: 0.01, Validation: 0.02}
	if _, ok := torchNets[net][0].(hn.Conv); ok {
		r.Data = stripes(60, 3)
	}
	r.Net, r.Batch, r.Watch = torchNets[net], 1<<20, hn.Loss
	return r
}

func wantValues(t *testing.T, what string, got *mat.Dense, want []float64, tolerance float64) {
	t.Helper()
	if rows, cols := got.Dims(); len(want) != rows*cols || !mat.EqualApprox(got, mat.NewDense(rows, cols, want), tolerance) {
		t.Errorf("%s:\ngot  %.6f\nwant %.6f", what, got.RawMatrix().Data, want)
	}
}

func TestAgainstPyTorch(t *testing.T) {
	var nets map[string]struct {
		Probabilities []float64 // for the test rows, before training
		Trainings     map[string]struct {
			Train, Validation []float64            // losses
			Tensors           map[string][]float64 // at the best epoch
		}
	}
	readJSON(t, "testdata/pytorch.json", &nets)
	hn.IgnoreStarts(t)
	for net := range torchNets {
		t.Run(net+"/outputs", func(t *testing.T) {
			path := "testdata/" + net + ".safetensors"
			if *update {
				check(t, fit(t, torchRun(net, hn.Run{Trainer: hn.Adam{Rate: 0.2}, Epochs: 3})).Save(path))
			}
			m := must(hn.Load(path))(t)
			later := must(continuedOn(m, torchRun(net, hn.Run{}).Data).Resolve())(t) // it has the model's own split
			wantValues(t, "probabilities", must(m.Predict(rowsOf(t, later.Data).Test.X))(t), nets[net].Probabilities, 2e-6)
		})
		for name, r := range torchTrainings {
			t.Run(net+"/"+name, func(t *testing.T) {
				r = torchRun(net, r)
				r.From, r.Net = must(hn.Load("testdata/"+net+".safetensors"))(t).Retrain().From, nil
				m, want := fit(t, r), nets[net].Trainings[name]
				if len(want.Train) != len(m.History) || len(want.Tensors) == 0 {
					t.Fatal("run testdata/pytorch.py")
				}
				for i, e := range m.History {
					wantNear(t, fmt.Sprint("training loss ", i), e.Train.Loss, want.Train[i], 1e-5)
					wantNear(t, fmt.Sprint("validation loss ", i), e.Validation.Loss, want.Validation[i], 1e-5)
				}
				got := tensors(t, m)
				for name, values := range want.Tensors {
					wantValues(t, name, got[name], values, 2e-5)
				}
			})
		}
	}
}
