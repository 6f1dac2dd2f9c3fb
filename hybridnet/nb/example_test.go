package nb_test

import (
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/nb"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

func shallow(rate float64) hybridnet.Run {
	return hybridnet.Run{
		Data:    datasets.Spambase,
		Net:     hybridnet.Net{hybridnet.Dense{Units: 256}, hybridnet.RFF{Features: 512}},
		Trainer: hybridnet.RMSprop{Rate: rate},
	}
}

func ExampleFit() {
	nb.Fit(shallow(1e-3)) // trains, with live curves

	deep := shallow(1e-3).Then(hybridnet.Dense{Units: 256}, hybridnet.RFF{Features: 512})
	nb.Show(viz.Confusion(nb.Fit(deep))) // the first stage comes from the store
}

func ExampleFitAll() {
	models := nb.FitAll(shallow(1e-3), shallow(3e-3))
	nb.Show(viz.Curves(models...).Save("rates.pdf"))
}

func ExampleStudy() {
	r := nb.Study(study.Grid{Repeats: 3, Run: func(t *study.Trial) hybridnet.Run {
		return shallow(t.Log("rate", 1e-4, 1e-2))
	}})
	nb.Show(viz.Against(r, "rate"))
}

func ExampleShow() {
	nb.Show("Some text, then", mat.NewDense(2, 2, []float64{1, 0.25, 0.25, 1}))
	// Output:
	// Some text, then
	// 2×2 matrix
	//       0     1
	// 0     1  0.25
	// 1  0.25     1
}
