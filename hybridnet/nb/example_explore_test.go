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

func bell(t *study.Trial) *viz.Figure {
	c, gamma := viz.Chart{X: "distance", Y: "RBF"}, t.Log("γ", 0.01, 100)
	for d := 0.0; d <= 2; d += 0.125 {
		c.Add("k", d, math.Exp(-gamma*d*d))
	}
	return viz.Lines(c)
}

// Outside JupyterLab, the result for the starting values is printed once.
func ExampleExplore() {
	nb.Explore(bell, "γ", 1)
	// Output:
	// %%
	// nb.Show(nb.At(bell, "γ", 1))
	// // There are no controls here: they need JupyterLab, as `hybridnet lab` starts it.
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
