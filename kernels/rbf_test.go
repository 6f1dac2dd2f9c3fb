package kernels_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/hybridnet-go/lab/kernels"
)

func TestRBF(t *testing.T) {
	x, y := []float64{1, 2}, []float64{2, 0} // ‖x−y‖² = 5
	for k, gamma := range map[kernels.RBF]float64{{}: 1, {Gamma: 0.1}: 0.1, {Scale: 2}: 2, {Gamma: 0.1, Scale: 3}: 0.3} {
		if got, want := k.Eval(x, y), math.Exp(-5*gamma); !(math.Abs(got-want) <= 1e-15) || k.Eval(y, x) != got ||
			k.Eval(x, x) != 1 {
			t.Errorf("%+v: k(x, y) = %v, k(y, x) = %v and k(x, x) = %v; want %v twice, and 1", k, got, k.Eval(y, x),
				k.Eval(x, x), want)
		}
	}
}

func ExampleRBF() {
	k := kernels.RBF{Gamma: 0.5}
	fmt.Printf("%.4f\n", k.Eval([]float64{0, 0}, []float64{1, 1}))
	// Output: 0.3679
}
