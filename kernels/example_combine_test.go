package kernels_test

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

func ExampleFormula() {
	cauchy := kernels.Formula{Expr: "1/(1 + positive(g)*r2)", Weights: map[string]float64{"g": 0.25}}
	k, _ := kernels.Gram(cauchy, mat.NewDense(3, 1, []float64{0, 2, 4}), nil)
	fmt.Printf("%.2f\n", k.RawRowView(0))

	intersection := kernels.Formula{Expr: "sum(min(x, y))"}
	fmt.Println(intersection.Eval([]float64{1, 5}, []float64{3, 2}))
	// Output:
	// [1.00 0.50 0.20]
	// 3
}

func ExampleSum() {
	trendAndOffset := kernels.Sum{kernels.Linear{}, kernels.Amplitude{Value: 10}}
	fmt.Println(trendAndOffset.Eval([]float64{2}, []float64{3}))
	// Output: 16
}

// A season whose shape drifts is a periodic kernel times a wide one.
func ExampleProduct() {
	k := kernels.Product{kernels.Amplitude{Value: 4}, kernels.Periodic{Period: 12}, kernels.RBF{Gamma: 0.001}}
	for _, month := range []float64{0, 6, 12, 24} {
		fmt.Printf("%.2f ", k.Eval([]float64{0}, []float64{month}))
	}
	// Output: 4.00 0.52 3.46 2.25
}

func ExampleAmplitude() {
	k := kernels.Product{kernels.Amplitude{Value: 9}, kernels.RBF{}}
	fmt.Println(k.Eval([]float64{1, 2}, []float64{1, 2}))
	// Output: 9
}

func ExampleColumns() {
	k := kernels.Columns{Kernel: kernels.Linear{}, Indices: []int{0, 2}}
	fmt.Println(k.Eval([]float64{1, 100, 2}, []float64{3, 100, 4}))
	// Output: 11
}

func ExamplePeriodic() {
	days := mat.NewDense(4, 1, []float64{0, 3.5, 7, 700})
	k, _ := kernels.Gram(kernels.Periodic{Period: 7}, days, nil)
	fmt.Printf("%.3f\n", k.RawRowView(0))
	// Output: [1.000 0.135 1.000 1.000]
}

func ExampleRationalQuadratic() {
	x, y := []float64{0}, []float64{2}
	for _, alpha := range []float64{1, 10, 1000} {
		fmt.Printf("%.3f ", kernels.RationalQuadratic{Alpha: alpha, Gamma: 0.25}.Eval(x, y))
	}
	fmt.Printf("%.3f\n", kernels.RBF{Gamma: 0.25}.Eval(x, y))
	// Output: 0.500 0.386 0.368 0.368
}

func ExampleSpectralMixture() {
	k := kernels.SpectralMixture{Periods: []float64{12}, Lengths: []float64{24}}
	for _, month := range []float64{0, 6, 12, 24} {
		fmt.Printf("%.2f ", k.Eval([]float64{0}, []float64{month}))
	}
	// Output: 1.00 -0.97 0.88 0.61
}
