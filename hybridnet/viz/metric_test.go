package viz

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// oneOfFour has a target that follows only its third column.
func oneOfFour() datasets.Matrix {
	rng, x, y := rand.New(rand.NewPCG(1, 2)), mat.NewDense(200, 4, nil), mat.NewDense(200, 1, nil)
	x.Apply(func(int, int, float64) float64 { return float64(rng.IntN(256)) }, x)
	y.Apply(func(i, _ int, _ float64) float64 { return math.Sin(x.At(i, 2) / 40) }, y)
	return datasets.Matrix{X: x, Y: y, Columns: []string{"a", "b", "signal", "d"}}
}

func TestMetricPutsTheInputThatMattersFirst(t *testing.T) {
	on := func(src datasets.Source, learn kernels.Learning) hybridnet.Run {
		return hybridnet.Run{Data: src, Head: hybridnet.KernelRidge{Learn: learn}}
	}
	src := oneOfFour()
	for _, r := range []hybridnet.Run{
		on(src, kernels.PerInput), on(src, kernels.FullMatrix), hybridnet.Ensemble(on(src, ""), on(src, kernels.PerInput)),
	} {
		f := Metric(trained(t, r))
		checkSays(t, f, "signal")
		var share float64
		_, first, _ := strings.Cut(f.text, "signal")
		_, err := fmt.Sscan(first, &share)
		if err != nil || share < 0.9 || share > 1 || strings.Count(first, "\n") < 3 {
			t.Errorf("the third column is not first, with nearly all of the metric:\n%s", f.text)
		}
	}
	src.Columns, src.Image = nil, datasets.Shape{Height: 2, Width: 2, Channels: 1}
	contains(t, Metric(trained(t, on(src, kernels.PerInput))).text, "pixel 2 down and 1 across")
	contains(t, fmt.Sprint(Metric(trained(t, on(src, ""))).Err), "learned no metric")
}
