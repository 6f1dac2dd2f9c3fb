package hybridnet_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

func TestWhatCannotWorkIsRefusedWithTheReason(t *testing.T) {
	chi, rough := hn.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 3}, hn.Custom{Function: stairs{}}
	flat := hn.Nystrom{Kernel: ownKernel{}, Landmarks: 3} // with no Grad
	by := func(trainer hn.Trainer, r hn.Run) hn.Run { return with(r, func(r *hn.Run) { r.Trainer = trainer }) }
	on := func(src datasets.Source, edit func(*hn.Run)) hn.Run {
		return with(with(tiny(positive), func(r *hn.Run) { r.Data = src }), edit)
	}
	regression, trained := datasets.Matrix{X: normals(50, 4), Y: normals(50, 1)}, fit(t, tiny(positive, hn.RFF{Features: 4}))
	byClass := func(r *hn.Run) { r.Net = hn.Net{hn.Nystrom{Landmarks: 3, Sampling: kernels.ByClass}} }
	device := newSpy(t)
	for words, r := range map[string]hn.Run{ // the words are parted by |
		"layer 1 (Custom)|Adam|Backward|SPSA": tiny(positive, rough),
		"layer 1 (Nystrom)|Grad":              tiny(positive, flat),
		"layer 0 (Nystrom)|Grad":              tiny(hn.Nystrom{Kernel: ownKernel{}, Landmarks: 3, Learn: true}),
		"layer 1 (Parallel)|Backward":         tiny(positive, hn.Parallel{Branches: hn.Net{positive, rough}}),
		"layer 0|negative|MinMax":             tiny(chi),
		"layer 1|negative|ReLU":               tiny(hn.Dense{Units: 3}, chi),
		"layer 2|negative":                    tiny(positive, hn.RFF{Features: 3}, hn.Parallel{Branches: hn.Net{chi}}),
		"stage 2|layer 2|negative":            with(tiny(chi), func(r *hn.Run) { r.From = trained }),
		"Ridge|output layer":                  by(hn.Ridge{}, tiny(positive).Retrain(0)),
		"Ridge|Alpha":                         by(hn.Ridge{Alpha: -1}, tiny(positive)),
		"SPSA|RateDecay":                      by(hn.SPSA{RateDecay: 2}, tiny(positive)),
		"SPSA|Size|NaN":                       by(hn.SPSA{Size: math.NaN()}, tiny(positive)),
		"SPSA|Perturbations":                  by(hn.SPSA{Perturbations: -1}, tiny(positive)),
		"RFF|ArcCosine|Nystrom":               tiny(hn.RFF{Kernel: kernels.ArcCosine{}}),
		"Orthogonal|cauchy":                   tiny(hn.RFF{Kernel: cauchy{1}, Orthogonal: true}),
		"Fastfood|Laplacian|RFF":              tiny(hn.Fastfood{Kernel: kernels.Laplacian{}}),
		"Frequencies|3×2|4 inputs":            tiny(hn.RFF{Frequencies: normals(3, 2)}),
		"Frequencies|empty":                   tiny(hn.RFF{Frequencies: &mat.Dense{}}),
		"Frequency drew|Inf":                  tiny(hn.RFF{Kernel: cauchy{}, Features: 3}),
		"landmarks|2 columns|has 4":           tiny(hn.Nystrom{Given: normals(3, 2)}),
		"Given|Inf":                           tiny(hn.Nystrom{Given: mat.NewDense(1, 4, []float64{0, 0, math.Inf(1), 0})}),
		"set Exact":                           tiny(hn.Nystrom{Refresh: 2}),
		"Learn or Redraw":                     tiny(hn.Nystrom{Learn: true, Redraw: 1}),
		"Carry|unless Redraw":                 tiny(hn.Nystrom{Carry: true}),
		"no Branches":                         tiny(hn.Parallel{}),
		"branch 1 (RFF)|Features":             tiny(hn.Parallel{Branches: hn.Net{positive, hn.RFF{Features: -1}}}),
		"branch 1 has 3|Sum":                  tiny(hn.Parallel{Branches: hn.Net{positive, hn.RFF{Features: 3}}, Sum: true}),
		"Function is nil":                     tiny(hn.Custom{}),
		"Size|0 outputs":                      tiny(hn.Custom{Function: noOutputs{}}),
		"ClassWeights|cat":                    on(tiny().Data, func(r *hn.Run) { r.ClassWeights = map[string]float64{"cat": 2} }),
		"ClassWeights|-1":                     on(tiny().Data, func(r *hn.Run) { r.ClassWeights = map[string]float64{"0": -1} }),
		"weight 0": on(tiny().Data,
			func(r *hn.Run) { r.ClassWeights = map[string]float64{"0": 0, "1": 0, "2": 0} }),
		"Smoothing|1":           on(tiny().Data, func(r *hn.Run) { r.Smoothing = 1 }),
		"Watch|RMSE|classifier": on(tiny().Data, func(r *hn.Run) { r.Watch = hn.RMSE }),
		"Watch|regression":      on(regression, func(r *hn.Run) { r.Watch = hn.AUC }),
		"regression|Balanced":   on(regression, func(r *hn.Run) { r.Balanced = true }),
		"regression|by class":   on(regression, byClass),
		"by class|Sampling":     by(hn.Ridge{}, on(regression, byClass)),
		"own Scaling": on(datasets.Split{Source: tiny().Data, Scaling: datasets.Log},
			func(r *hn.Run) { r.From = trained }),
	} {
		device.steps = 0
		_, err := hn.Fit(t.Context(), r)
		wantError(t, err, strings.Split(words, "|")...)
		if device.steps > 0 {
			t.Errorf("%s: training began", words)
		}
	}

	// Each of these is next to one of those, and works.
	for _, r := range []hn.Run{
		tiny(rough, positive), tiny(flat), by(hn.SPSA{}, tiny(positive, rough, flat)), by(hn.Ridge{}, tiny(positive, rough, flat)),
		tiny(positive, hn.Dropout{Rate: 0.1}, chi), on(datasets.Split{Source: tiny().Data, Scaling: datasets.MinMax},
			func(r *hn.Run) { r.Net[0] = chi }),
	} {
		if m := fit(t, r); !(m.Test.Loss < 5) {
			t.Errorf("%+v: %+v", r.Net, m.Test)
		}
	}
}

func TestNegativeInputToATrainedChiSquaredCountsAsZero(t *testing.T) {
	x := normals(50, 4)
	x.MulElem(x, x)
	m := fit(t, with(tiny(hn.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 5}), func(r *hn.Run) {
		r.Data = datasets.Split{Source: datasets.Matrix{X: x, Labels: blobs(50, 4, 0).Labels}, Scaling: datasets.Unscaled}
	}))
	p := must(m.Predict(mat.NewDense(2, 4, []float64{-3, 1, -0.5, 2, 0, 1, 0, 2})))(t)
	wantValues(t, "the probabilities", mat.NewDense(1, 3, p.RawRowView(0)), p.RawRowView(1), 0)
}
