package hybridnet_test

import (
	"errors"
	"flag"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

var fullSize = flag.Bool("full", false, "try every method at its default size on every table, which takes minutes")

// methods returns each kernel in each map that takes it, and each trainer on each map.
// The dense layer keeps its default width, on which the pace of learning depends.
func methods(features, landmarks int) map[string]hn.Run {
	maps := func(name string) map[string]hn.Net {
		k, below := everyKernel[name], hn.Dense{}
		if k.nonNegative {
			below.Activation = hn.ReLU
		}
		return map[string]hn.Net{
			"RFF":      {below, hn.RFF{Kernel: k.Kernel, Features: features}},
			"Fastfood": {below, hn.Fastfood{Kernel: k.Kernel, Features: features}},
			"Nyström":  {below, hn.Nystrom{Kernel: k.Kernel, Landmarks: landmarks}},
			"exact":    {below, hn.Nystrom{Kernel: k.Kernel, Landmarks: landmarks, Exact: true}},
		}
	}
	all := map[string]hn.Run{}
	for kernel := range everyKernel {
		for name, net := range maps(kernel) {
			if _, err := (hn.Run{Data: datasets.Titanic, Net: net}).Resolve(); err == nil && kernel != "own" {
				all[name+", "+kernel+" by RMSprop"] = hn.Run{Net: net, Trainer: hn.RMSprop{}}
				if *fullSize || name == "RFF" || name == "Nyström" && kernel == "negative offset" { // the trials take longer
					all[name+", "+kernel] = hn.Run{Net: net}
				}
			}
		}
	}
	for by, trainer := range trainers {
		for name, net := range maps("RBF") {
			all[name+" by "+by] = hn.Run{Net: net, Trainer: trainer}
		}
	}
	return all
}

func TestDefaultsLearnOnAwkwardTables(t *testing.T) {
	redundant := blobs(300, 5, 5)
	x := redundant.X.(*mat.Dense)
	x.SetCol(3, make([]float64, 300))
	x.SetCol(4, mat.Col(nil, 0, x))
	all := methods(128, 32)
	if *fullSize {
		all = methods(0, 0)
	}
	for table, c := range map[string]struct {
		src   datasets.Source
		least float64 // accuracy
		quick string  // what the names of the methods to try have in them, without -full
	}{
		"Titanic":                         {datasets.Titanic, 0.72, "RBF"}, // the majority has .677, and the best is .79
		"constant and duplicated columns": {redundant, 0.6, "RBF"},         // chance is a third
		"fewer rows than landmarks":       {datasets.Split{Source: blobs(100, 3, 5), Test: 0.5, Validation: 0.5}, 0.5, ""},
	} {
		for name, r := range all {
			r.Data = c.src
			if !*fullSize && !strings.Contains(name, c.quick) {
				continue
			}
			t.Run(table+"/"+name, func(t *testing.T) {
				t.Parallel()
				if m := fit(t, r); !(m.Test.Accuracy >= c.least && m.Test.Loss < 5) {
					t.Errorf("the accuracy is %.3f and the loss %.3f; the baseline has %.3f", m.Test.Accuracy, m.Test.Loss,
						m.Baseline.Accuracy)
				}
			})
		}
	}
}

// Whatever overflows, training must end in a model.
func TestAbsurdRatesEndInAModel(t *testing.T) {
	all := []hn.Layer{hn.Nystrom{Kernel: kernels.Polynomial{}, Landmarks: 4, Sampling: kernels.Leverage, Redraw: 1, Carry: true}}
	for _, c := range layers {
		all = append(all, c.layer)
	}
	for _, l := range all {
		for _, trainer := range []hn.Trainer{hn.SGD{Rate: 1e37}, hn.Adam{Rate: 1e12}, hn.SPSA{Rate: 1e20, Perturbations: 1}} {
			m, err := hn.Fit(t.Context(), with(tiny(hn.Dense{Units: 4}, l), func(r *hn.Run) { r.Trainer = trainer }))
			if m == nil || errors.Is(err, hn.ErrDiverged) != (m.Stop == hn.Diverged) || err == nil && math.IsNaN(m.Test.Loss) {
				t.Errorf("%+v on %+v gives %v and %s", trainer, l, err, account(m))
			}
		}
	}
}
