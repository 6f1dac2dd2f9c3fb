package viz_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

func linear(src datasets.Source) *hybridnet.Model {
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{Data: src, Net: hybridnet.Net{}, Trainer: hybridnet.Ridge{}})
	if err != nil {
		log.Fatal(err)
	}
	return m
}

func ExampleROC() {
	f := viz.ROC(fit(0.01), linear(datasets.Titanic))
	f.Plots = f.Plots[1:] // precision and recall alone
	fmt.Println(f.Plots[0].Y.Label.Text, save(f, "precision.pdf"))
	// Output: Precision <nil>
}

func ExampleCalibration() {
	fmt.Println(save(viz.Calibration(linear(datasets.Titanic)), "calibration.svg"))
	// Output: <nil>
}

func ExamplePerClass() {
	fmt.Println(viz.PerClass(linear(datasets.Titanic)))
	// Output:
	// [figure: no hidden layer on Titanic]
	// class  test rows  precision  recall      F1
	// no           149     0.7714  0.9060  0.8333
	// yes           71     0.6889  0.4366  0.5345
}

func ExamplePredicted() {
	x, y := mat.NewDense(100, 1, nil), mat.NewDense(100, 1, nil)
	for i := range 100 {
		x.Set(i, 0, float64(i))
		y.Set(i, 0, float64(i*i))
	}
	f := viz.Predicted(linear(datasets.Matrix{X: x, Y: y, Targets: []string{"area"}}))
	fmt.Println(f.Plots[0].X.Label.Text, save(f, "area.pdf"))
	// Output: Actual area <nil>
}

func ExampleFitted() {
	x, y := mat.NewDense(100, 1, nil), mat.NewDense(100, 1, nil)
	for i := range 100 {
		x.Set(i, 0, float64(i))
		y.Set(i, 0, float64(i+i%7))
	}
	f := viz.Fitted(linear(datasets.Matrix{X: x, Y: y, Columns: []string{"day"}}))
	f.Plots[0].X.Max = 150 // to see it extrapolate
	fmt.Println(f.Plots[0].X.Label.Text, save(f, "fit.pdf"))
	// Output: day <nil>
}

func ExampleMistakes() {
	m := linear(stripes())
	fmt.Println(m.Test.Accuracy < 1, save(viz.Mistakes(m), "mistakes.png"))
	// Output: true <nil>
}

func ExampleEmbedding() {
	f := viz.Embedding(fit(0.01), 0)
	fmt.Println(f.Plots[0].Title.Text, save(f, "dense.pdf"))
	// Output: Layer 0: Dense, 8 outputs <nil>
}

func ExampleGram() {
	f := viz.Gram(fit(0.01), 1)
	fmt.Println(f.Plots[0].X.Label.Text, save(f, "kernel.svg"))
	// Output: Inner products of 200 test rows, by class <nil>
}

func ExampleImportance() {
	f := viz.Importance(linear(datasets.Titanic))
	fmt.Println(f.Plots[0].X.Label.Text, save(f, "columns.pdf"))
	// Output: Rise in validation loss when the column is shuffled <nil>
}

func ExampleValidationROC() {
	m := linear(datasets.Titanic)
	f := viz.ValidationROC(m) // choose a threshold here, and give it to m.WithThreshold
	fmt.Println(m.Positive, len(f.Plots), save(f, "thresholds.pdf"))
	// Output: yes 2 <nil>
}

func ExampleValidationCalibration() {
	fmt.Println(save(viz.ValidationCalibration(linear(datasets.Titanic)), "calibration.pdf"))
	// Output: <nil>
}
