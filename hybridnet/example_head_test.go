package hybridnet_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// noisyLine has y = 10 + 2x for x from 0 to 1, plus what noise gives.
func noisyLine(noise func(x float64, rng *rand.Rand) float64) datasets.Matrix {
	const rows = 5000
	rng := rand.New(rand.NewPCG(1, 2))
	xs, ys := mat.NewDense(rows, 1, nil), mat.NewDense(rows, 1, nil)
	for i := range rows {
		x := rng.Float64()
		xs.Set(i, 0, x)
		ys.Set(i, 0, 10+2*x+noise(x, rng))
	}
	return datasets.Matrix{X: xs, Y: ys}
}

func ExampleHuber() {
	spoilt := noisyLine(func(_ float64, rng *rand.Rand) float64 {
		if rng.IntN(10) == 0 {
			return 20
		}
		return 0
	})
	for _, head := range []hybridnet.Head{nil, hybridnet.Huber{}, hybridnet.LossFormula{Expr: "abs(z - y)"}} {
		m, err := hybridnet.Fit(context.Background(), hybridnet.Run{Data: spoilt, Net: hybridnet.Net{}, Head: head})
		if err != nil {
			log.Fatal(err)
		}
		y, err := m.Predict(mat.NewDense(1, 1, []float64{0.5}))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.0f\n", y.At(0, 0))
	}
	// Output:
	// 13
	// 11
	// 11
}

func ExampleModel_Interval() {
	data := noisyLine(func(_ float64, rng *rand.Rand) float64 { return rng.NormFloat64() })
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{Data: data, Net: hybridnet.Net{}})
	if err != nil {
		log.Fatal(err)
	}
	low, high, err := m.Interval(mat.NewDense(1, 1, []float64{0.5}), 0.95)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("from %.0f to %.0f\n", low.At(0, 0), high.At(0, 0))
	// Output: from 9 to 13
}

func ExampleMeanVariance() {
	data := noisyLine(func(x float64, rng *rand.Rand) float64 { return 4 * x * rng.NormFloat64() })
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{
		Data: data, Net: hybridnet.Net{hybridnet.Dense{Units: 16, Activation: hybridnet.Tanh}},
		Head: hybridnet.MeanVariance{},
	})
	if err != nil {
		log.Fatal(err)
	}
	deviations, err := m.Deviation(mat.NewDense(3, 1, []float64{0.25, 0.5, 0.75}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", deviations.RawMatrix().Data)
	// Output: [1 2 3]
}

func ExampleQuantiles() {
	data := noisyLine(func(_ float64, rng *rand.Rand) float64 { return 10 * rng.Float64() })
	run := hybridnet.Run{Data: data, Net: hybridnet.Net{}, Head: hybridnet.Quantiles{0.1, 0.5, 0.9}}
	m, err := hybridnet.Fit(context.Background(), run)
	if err != nil {
		log.Fatal(err)
	}
	top, err := m.Quantile(mat.NewDense(1, 1, []float64{0.5}), 0.9)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", top.At(0, 0))
	// Output: 20
}
