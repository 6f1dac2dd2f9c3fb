package hybridnet_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// sineProcess fits a Gaussian process to sin x, measured from 0 to 10 with a noise of 0.1.
func sineProcess() *hybridnet.Model {
	const rows = 150
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(rows, 1, nil), mat.NewDense(rows, 1, nil)
	for i := range rows {
		x.Set(i, 0, 10*rng.Float64())
		y.Set(i, 0, math.Sin(x.At(i, 0))+0.1*rng.NormFloat64())
	}
	run := hybridnet.Run{Data: datasets.Matrix{X: x, Y: y}, Head: hybridnet.GP{}}
	m, err := hybridnet.Fit(context.Background(), run)
	if err != nil {
		log.Fatal(err)
	}
	return m
}

func ExampleGP() {
	m := sineProcess()
	noise, err := m.Tensor(hybridnet.Output, "noise")
	if err != nil {
		log.Fatal(err)
	}
	low, high, err := m.Interval(mat.NewDense(1, 1, []float64{math.Pi / 2}), 0.95)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("noise %.1f; at π/2 from %.1f to %.1f\n", noise.At(0, 0), low.At(0, 0), high.At(0, 0))
	// Output: noise 0.1; at π/2 from 0.8 to 1.2
}

func ExampleModel_FunctionDeviation() {
	deviations, err := sineProcess().FunctionDeviation(mat.NewDense(2, 1, []float64{5, 20}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f among the rows, and %.0f far from them\n", deviations.At(0, 0), deviations.At(1, 0))
	// Output: 0.02 among the rows, and 2 far from them
}

func ExampleModel_Samples() {
	functions, err := sineProcess().Samples(mat.NewDense(2, 1, []float64{math.Pi / 2, 3 * math.Pi / 2}), 3, 0)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range functions {
		fmt.Printf("%.0f\n", f.RawMatrix().Data)
	}
	// Output:
	// [1 -1]
	// [1 -1]
	// [1 -1]
}
