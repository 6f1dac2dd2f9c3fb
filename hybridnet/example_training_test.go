package hybridnet_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func ExampleTrainer() {
	for _, trainer := range []hybridnet.Trainer{
		hybridnet.SGD{Rate: 0.1, Momentum: 0.9}, hybridnet.RMSprop{Rate: 0.01}, hybridnet.Adam{Rate: 0.01},
	} {
		run := shallow
		run.Trainer = trainer
		m := mustFit(run)
		fmt.Printf("%T beats the baseline: %v\n", trainer, m.Test.Loss < m.Baseline.Loss)
	}
	// Output:
	// hybridnet.SGD beats the baseline: true
	// hybridnet.RMSprop beats the baseline: true
	// hybridnet.Adam beats the baseline: true
}

func ExampleSchedule() {
	run := shallow
	fmt.Printf("%#v\n", mustFit(run).Run.Schedule)
	run.Schedule = hybridnet.Decay{K: 0.5} // the rate is halved after two epochs
	fmt.Printf("%#v\n", mustFit(run).Run.Schedule)
	// Output:
	// hybridnet.Cosine{}
	// hybridnet.Decay{K:0.5}
}

func ExampleDropout() {
	run := shallow
	run.Net = hybridnet.Net{hybridnet.Dense{Units: 16}, hybridnet.Dropout{Rate: 0.5}}
	m, row := mustFit(run), mat.NewDense(1, 3, []float64{0, 0, 0})
	before, _ := m.Features(0, row)
	after, err := m.Features(1, row)
	fmt.Println("prediction drops nothing:", mat.Equal(before, after), err)
	// Output: prediction drops nothing: true <nil>
}

func ExampleNystrom_exact() {
	run := shallow
	run.Net = hybridnet.Net{hybridnet.Dense{Units: 4}, hybridnet.Nystrom{Landmarks: 6, Exact: true}}
	fmt.Println(mustFit(run).Layers[1].Learned, "of its numbers are learned")
	// Output: 0 of its numbers are learned
}

func ExamplePrecision() {
	run := shallow
	run.Precision = hybridnet.BF16 // a device that lacks it computes in float32, and the model has a note
	m := mustFit(run)
	fmt.Println("beats the baseline:", m.Test.Loss < m.Baseline.Loss)
	// Output: beats the baseline: true
}

func ExampleRun_regression() {
	x, y := mat.NewDense(100, 1, nil), mat.NewDense(100, 1, nil)
	for i := range 100 {
		x.Set(i, 0, float64(i))
		y.Set(i, 0, 3*float64(i)+20)
	}
	m := mustFit(hybridnet.Run{Data: datasets.Matrix{X: x, Y: y}, Net: hybridnet.Net{}, Trainer: hybridnet.Ridge{Alpha: 1e-6}})
	value, err := m.Predict(mat.NewDense(1, 1, []float64{10}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f, with an RMSE of %.1f\n", value.At(0, 0), m.Test.RMSE)
	// Output: 50.0, with an RMSE of 0.0
}

func ExampleProgress() {
	done := 0
	f := hybridnet.Fitter{Progress: func(p hybridnet.Progress) {
		if len(p.History) > done {
			done = len(p.History)
			fmt.Printf("%d/%d ", done, p.Run.Epochs)
		}
	}}
	if _, err := f.Fit(context.Background(), shallow); err != nil {
		log.Fatal(err)
	}
	// Output: 1/5 2/5 3/5 4/5 5/5
}

func ExampleScore_Of() {
	m := mustFit(shallow)
	for _, metric := range []hybridnet.Metric{hybridnet.Accuracy, hybridnet.BalancedAccuracy, hybridnet.AUC} {
		fmt.Printf("the baseline's %s is %.2f\n", metric, m.Baseline.Of(metric))
	}
	// Output:
	// the baseline's accuracy is 0.68
	// the baseline's balanced accuracy is 0.50
	// the baseline's AUC is 0.50
}

func ExampleModel_Then() {
	first := mustFit(shallow) // or from Load
	m := mustFit(first.Then(hybridnet.Dense{Units: 4}))
	before, _ := first.Tensor(0, "weights")
	after, err := m.Tensor(0, "weights")
	fmt.Println("the first layer is as it was:", mat.Equal(before, after), err)
	// Output: the first layer is as it was: true <nil>
}
