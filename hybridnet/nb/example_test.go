package nb_test

import (
	"fmt"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/nb"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

func shallow(rate float64) hybridnet.Run {
	return hybridnet.Run{
		Data:    datasets.Spambase,
		Net:     hybridnet.Net{hybridnet.Dense{Units: 32}, hybridnet.RFF{Features: 64}},
		Trainer: hybridnet.RMSprop{Rate: rate},
	}
}

// aside gives a cell a store of its own, and sets aside its displays, which have times in them.
func aside(cell func()) {
	folder, _ := os.MkdirTemp("", "cell")
	defer os.RemoveAll(folder)
	_ = os.Setenv("HYBRIDNET_STORE", folder)
	defer os.Unsetenv("HYBRIDNET_STORE")
	displays, _ := os.Create(filepath.Join(folder, "displays"))
	defer displays.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = displays
	cell()
}

func ExampleFit() {
	var deep *hybridnet.Model
	aside(func() {
		nb.Fit(shallow(1e-3)) // trains, with live curves
		deep = nb.Fit(shallow(1e-3).Then(hybridnet.Dense{Units: 32}, hybridnet.RFF{Features: 64}))
	})
	fmt.Println(deep.Parent.FromStore, deep.FromStore)
	// Output: true false
}

func ExampleFitAll() {
	var models []*hybridnet.Model
	aside(func() { models = nb.FitAll(shallow(1e-3), shallow(3e-3)) })
	for _, m := range models {
		fmt.Println(m.Test.Accuracy > m.Baseline.Accuracy)
	}
	// Output:
	// true
	// true
}

func ExampleStudy() {
	grid := study.Grid{Points: 2, Repeats: 2, Run: func(t *study.Trial) hybridnet.Run {
		return shallow(t.Log("rate", 1e-4, 1e-2))
	}}
	var r *study.Results
	aside(func() { r = nb.Study(grid) })
	for _, trial := range r.By("rate") {
		fmt.Println(trial.Label(), len(trial.Rows))
	}
	// Output:
	// rate 0.0001 2
	// rate 0.01 2
}

func ExampleShow() {
	nb.Show("Some text, then", mat.NewDense(2, 2, []float64{1, 0.25, 0.25, 1}))
	// Output:
	// Some text, then
	// 2×2 matrix
	//       0     1
	// 0     1  0.25
	// 1  0.25     1
}
