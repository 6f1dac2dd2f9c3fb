package nb_test

import (
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/nb"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

func tuned(t *study.Trial) hybridnet.Run { return shallow(t.Log("rate", 1e-4, 1e-2)) }

func ExampleExplore() {
	nb.Explore(tuned, "rate", 0.003) // curves and a summary

	nb.Explore(func(t *study.Trial) *viz.Figure { return viz.Calibration(nb.Fit(tuned(t))) })
}

// Outside a notebook, the result for the starting values is printed once.
func ExampleExplore_figure() {
	nb.Explore(func(t *study.Trial) *viz.Figure {
		c, gamma := viz.Chart{X: "distance", Y: "RBF"}, t.Log("γ", 0.01, 100)
		for d := 0.0; d <= 2; d += 0.125 {
			c.Add("k", d, math.Exp(-gamma*d*d))
		}
		return viz.Lines(c)
	})
	// Output:
	// nb.At(f, "γ", 1) // f is the function that Explore was given
	// [figure]
	// RBF against distance
	//     first         last
	// k  1 at 0  0.0183 at 2
}

func ExampleAt() {
	fmt.Println(nb.At(tuned).Trainer.(hybridnet.RMSprop).Rate)
	fmt.Println(nb.At(tuned, "rate", 0.003).Trainer.(hybridnet.RMSprop).Rate)
	// Output:
	// 0.001
	// 0.003
}
