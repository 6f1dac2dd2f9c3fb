package viz_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

func rateAndL2(t *study.Trial) hybridnet.Run {
	return hybridnet.Run{
		Data: datasets.Titanic, Net: hybridnet.Net{}, Epochs: 2,
		Trainer: hybridnet.Adam{Rate: t.Log("rate", 0.001, 0.1)}, L2: t.Log("L2", 1e-4, 1),
	}
}

// fitStudy uses a store that it then removes.
func fitStudy(s study.Study) *study.Results {
	store, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	r, err := study.Fitter{Store: store}.Fit(context.Background(), s)
	if err = errors.Join(err, os.RemoveAll(store)); err != nil {
		log.Fatal(err)
	}
	return r
}

func ExampleMeans() {
	r := fitStudy(study.Grid{Run: rateAndL2, Points: 2, Repeats: 2}).Where("L2", 1)
	fmt.Println(viz.Means(r, study.Epochs).Markdown())
	// Output:
	// **L2 1**
	//
	// | rate | epochs | n |
	// |---:|---:|---:|
	// | 0.001 | 2 ± 0 | 2 |
	// | 0.1 | 2 ± 0 | 2 |
	//
	// Each figure is the mean ± the standard deviation of n runs.
}

func ExampleDifferences() {
	t := viz.Differences(fitStudy(study.Grid{Run: rateAndL2, Points: 2, Repeats: 2}), "rate")
	fmt.Printf("%q\n%q\n", t.Header, t.Rows[0][:2])
	// Output:
	// ["L2" "rate" "test\naccuracy" "pairs"]
	// ["0.0001" "0.001 − 0.1"]
}

func ExampleAgainst() {
	r := fitStudy(study.Grid{Run: rateAndL2, Points: 2, Repeats: 2})
	f := viz.Against(r, "rate", study.Test(hybridnet.Loss))
	fmt.Println(f.Legend[0].Label, save(f, "rate.pdf"))
	// Output: L2 0.0001 (n = 2) <nil>
}

func ExampleBands() {
	f := viz.Bands(fitStudy(study.Grid{Run: rateAndL2, Points: 2, Repeats: 2}))
	fmt.Println(f.Legend[0].Label)
	fmt.Println(f.Legend[len(f.Legend)-1].Label)
	// Output:
	// rate 0.001, L2 0.0001
	// mean ± standard deviation, n = 2
}

func ExampleBestSoFar() {
	r := fitStudy(study.Search{Run: rateAndL2, Trials: 5})
	fmt.Println(viz.BestSoFar(r).Legend[0].Label)
	// Output: best so far
}

func ExampleTrials() {
	t := viz.Trials(fitStudy(study.Search{Run: rateAndL2, Trials: 5}))
	fmt.Printf("%d rows of %q\n", len(t.Rows), t.Header)
	// Output: 5 rows of ["trial" "rate" "L2" "validation\naccuracy" "state" "time"]
}

func ExampleMap() {
	f := viz.Map(fitStudy(study.Grid{Run: rateAndL2, Points: 2}), "rate", "L2")
	fmt.Println(f.Plots[0].Title.Text, save(f, "map.svg"))
	// Output: Validation accuracy <nil>
}
