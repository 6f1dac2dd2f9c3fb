package kernels_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

// spiral returns 200 points in the plane.
func spiral() *mat.Dense {
	x := mat.NewDense(200, 2, nil)
	for i := range 200 {
		r := float64(i) / 20
		x.SetRow(i, []float64{r * math.Cos(r), r * math.Sin(r)})
	}
	return x
}

func ExampleKernel() {
	x, y := []float64{1, 0}, []float64{1, 1}
	for _, k := range []kernels.Kernel{
		kernels.Laplacian{Gamma: 0.5}, kernels.Matern{Nu: 2.5, Gamma: 0.5}, kernels.Linear{},
		kernels.Polynomial{Degree: 2, Offset: 1, Gamma: 0.5},
		kernels.ArcCosine{}, kernels.ChiSquared{Gamma: 2}, kernels.AdditiveChiSquared{},
	} {
		fmt.Printf("%T %.4f\n", k, k.Eval(x, y))
	}
	// Output:
	// kernels.Laplacian 0.6065
	// kernels.Matern 0.8286
	// kernels.Linear 1.0000
	// kernels.Polynomial 2.2500
	// kernels.ArcCosine 0.7500
	// kernels.ChiSquared 0.1353
	// kernels.AdditiveChiSquared 1.0000
}

func ExampleGram() {
	k, err := kernels.Gram(kernels.Laplacian{Gamma: math.Ln2}, mat.NewDense(3, 1, []float64{0, 1, 3}), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", mat.Formatted(k))
	// Output:
	// ⎡1.000  0.500  0.125⎤
	// ⎢0.500  1.000  0.250⎥
	// ⎣0.125  0.250  1.000⎦
}

func ExampleMul() {
	a := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	product, err := kernels.Mul(a, a.T())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(product))
	// Output:
	// ⎡14  32⎤
	// ⎣32  77⎦
}

func ExampleRFF() {
	x := spiral()
	m, err := kernels.RFF{Kernel: kernels.RBF{Gamma: 0.1}, Features: 4096, Pairs: true, Orthogonal: true}.Fit(x)
	if err != nil {
		log.Fatal(err)
	}
	z, err := m.Transform(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("z(x)·z(y) = %.1f and k(x, y) = %.1f\n", mat.Dot(z.RowView(0), z.RowView(30)),
		m.Kernel.Eval(x.RawRowView(0), x.RawRowView(30)))
	// Output: z(x)·z(y) = 0.8 and k(x, y) = 0.8
}

func ExampleFastfood() {
	m, err := kernels.Fastfood{Kernel: kernels.Matern{}, Features: 200}.Fit(spiral())
	if err != nil {
		log.Fatal(err)
	}
	g, err := m.Tensor("G")
	if err != nil {
		log.Fatal(err)
	}
	stacks, size := g.Dims()
	fmt.Println(stacks, "stacks of", size)
	// Output: 4 stacks of 64
}

func ExampleNystrom() {
	x := spiral()
	for _, landmarks := range []int{3, 30} {
		m, err := kernels.Nystrom{Landmarks: landmarks, Sampling: kernels.KMeans}.Fit(x)
		if err != nil {
			log.Fatal(err)
		}
		miss, err := m.RelativeError(x)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(landmarks, "landmarks are within 1%:", miss < 0.01)
	}
	// Output:
	// 3 landmarks are within 1%: false
	// 30 landmarks are within 1%: true
}

func ExampleSampling() {
	x := mat.NewDense(6, 1, []float64{1, 1, 1, 1, 1, 9})
	m, err := kernels.Nystrom{Landmarks: 2, Sampling: kernels.ByClass, Labels: []int{0, 0, 0, 0, 0, 1}}.Fit(x)
	if err != nil {
		log.Fatal(err)
	}
	landmarks, err := m.Tensor("landmarks")
	fmt.Println(mat.Min(landmarks), mat.Max(landmarks), err)
	// Output: 1 9 <nil>
}

// wide is the kernel exp(−‖x−y‖²/50), as a user would write it.
type wide struct{}

func (wide) Eval(x, y []float64) float64 {
	return math.Exp(-math.Pow(floats.Distance(x, y, 2), 2) / 50)
}

func (wide) Frequency(w []float64, rng *rand.Rand) {
	for i := range w {
		w[i] = rng.NormFloat64() / 5
	}
}

func ExampleSpectral() {
	m, err := kernels.RFF{Kernel: wide{}}.Fit(spiral())
	if err != nil {
		log.Fatal(err)
	}
	e, err := m.RelativeError(spiral())
	fmt.Println("within a tenth of the kernel:", e < 0.1, err)
	// Output: within a tenth of the kernel: true <nil>
}

func (k wide) Grad(dx, x, y []float64) {
	floats.Scale(-k.Eval(x, y)/25, floats.SubTo(dx, x, y))
}

// With Grad, a net can learn below a Nystrom layer of this kernel.
func ExampleDifferentiable() {
	var k kernels.Differentiable = wide{}
	dx := make([]float64, 2)
	k.Grad(dx, []float64{1, 2}, []float64{4, 6})
	fmt.Printf("%.4f\n", dx)
	// Output: [0.0728 0.0970]
}

func ExampleRFF_givenFrequencies() {
	m, err := kernels.RFF{Frequencies: mat.NewDense(1, 1, []float64{math.Pi}), Pairs: true}.Fit(mat.NewDense(1, 1, nil))
	if err != nil {
		log.Fatal(err)
	}
	z, err := m.Transform(mat.NewDense(1, 1, []float64{1.0 / 3}))
	fmt.Printf("the cosine and sine of 60°: %.3f %v\n", z.RawRowView(0), err)
	// Output: the cosine and sine of 60°: [0.500 0.866] <nil>
}

func ExampleNystrom_givenLandmarks() {
	x := spiral()
	m, err := kernels.Nystrom{Given: x.Slice(0, 20, 0, 2), Rank: 3}.Fit(x)
	if err != nil {
		log.Fatal(err)
	}
	z, err := m.Transform(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(z.Dims())
	// Output: 200 3
}
