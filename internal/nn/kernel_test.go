package nn

import (
	"math"
	"slices"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

const gamma = 0.125 // about 1 over the squared distance between two normal rows

// kernelError returns the root mean square of z(x)·z(y) − exp(−γ‖x−y‖²) over pairs of rows.
func kernelError(t *testing.T, m maker, rows []float32, landmarks ...float32) float64 {
	d, n := cpu.New(1), len(rows)/width
	z := read(t, d, build(t, d, []maker{m}, landmarks...).Apply(d, compute.Upload(d, n, width, rows)))
	features, squares := len(z)/n, 0.0
	for i := range n {
		for j := range n {
			var dot, d2 float64
			for f := range features {
				dot += float64(z[i*features+f]) * float64(z[j*features+f])
			}
			for c := range width {
				d2 += math.Pow(float64(rows[i*width+c]-rows[j*width+c]), 2)
			}
			squares += math.Pow(dot-math.Exp(-gamma*d2), 2)
		}
	}
	return math.Sqrt(squares) / float64(n)
}

// One feature's estimate has variance 1 + k⁴/2 − k², which is from ½ to 1.
func TestFourierFeaturesConvergeAtTheMonteCarloRate(t *testing.T) {
	rows := normal("rows", 40*width)
	for _, features := range []int{64, 1024, 16384} {
		if scaled := kernelError(t, fourierOf(features, gamma),
			rows) * math.Sqrt(float64(features)); !(scaled > 0.4 && scaled < 1.5) {
			t.Errorf("with %d features the error is %v/√D", features, scaled)
		}
	}
	for _, wrong := range []float64{gamma / 2, 2 * gamma} {
		if scaled := kernelError(t, fourierOf(16384, wrong), rows) * 128; scaled < 10 {
			t.Errorf("a variance off by two would pass: the error is %v/√D", scaled)
		}
	}
}

func TestNystromIsExactOnItsLandmarks(t *testing.T) {
	rows, far := normal("rows", 12*width), normal("rows", 12*width)
	for i := range far {
		far[i] += 1000
	}
	for name, landmarks := range map[string][]float32{
		"distinct": rows, "repeated": slices.Repeat(rows, 3), "all the same": slices.Repeat(rows[:width],
			5), "far from the origin": far,
	} {
		if got := kernelError(t, nystromOf(len(landmarks)/width, gamma), landmarks, landmarks...); !(got < 1e-5) {
			t.Errorf("%s: the error is %v", name, got)
		}
	}
}

func TestNystromConverges(t *testing.T) {
	rows, last := normal("rows", 40*width), 1.0
	for _, landmarks := range []int{4, 16, 64, 256} {
		got := kernelError(t, nystromOf(landmarks, gamma), rows)
		if !(got < last/2) {
			t.Errorf("with %d landmarks the error is %v, and with a quarter as many %v", landmarks, got, last)
		}
		last = got
	}
}
