package hybridnet_test

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

func ExampleKernelRidge() {
	// Of five inputs, only the second and the fourth say anything of the target.
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(400, 5, nil), mat.NewDense(400, 1, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	y.Apply(func(i, _ int, _ float64) float64 { return x.At(i, 1) * x.At(i, 3) }, y)

	m := mustFit(hybridnet.Run{
		Data: datasets.Matrix{X: x, Y: y},
		Head: hybridnet.KernelRidge{Learn: kernels.PerInput},
	})
	metric, _ := m.Tensor(hybridnet.Output, "metric")
	metric.Scale(1/mat.Sum(metric), metric)
	fmt.Printf("R² %.2f, the inputs' shares %.1f\n", m.Test.R2, metric.RawRowView(0))
	// Output: R² 1.00, the inputs' shares [0.0 0.5 0.0 0.5 0.0]
}
