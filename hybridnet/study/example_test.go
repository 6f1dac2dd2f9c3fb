package study_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

func linear(trainer hybridnet.Trainer) hybridnet.Run {
	return hybridnet.Run{Data: datasets.Titanic, Net: hybridnet.Net{}, Trainer: trainer, Epochs: 3}
}

// fit uses a store that it then removes. A program keeps its store: study.Fitter{}.Fit(ctx, s).
func fit(s study.Study) *study.Results {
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

func trainers(t *study.Trial) hybridnet.Run {
	return linear(study.Choice[hybridnet.Trainer](t, "trainer", hybridnet.Adam{Rate: 0.1}, hybridnet.SGD{Rate: 1e-4}))
}

func ExampleGrid() {
	r := fit(study.Grid{Run: trainers, Repeats: 3, Resplit: true})
	for _, group := range r.By("trainer") {
		loss := group.Mean(study.Test(hybridnet.Loss))
		fmt.Printf("%s: %.1f, the mean of %d\n", group.Label(), loss.Mean, loss.N)
	}
	// Output:
	// Adam: 0.6, the mean of 3
	// SGD: 0.7, the mean of 3
}

func ExampleDifference() {
	r := fit(study.Grid{Run: trainers, Folds: 4})
	d, err := study.Difference(r.Where("trainer", "Adam"), r.Where("trainer", "SGD"), study.Test(hybridnet.Loss))
	fmt.Println(d.N, "pairs; Adam's loss is lower beyond noise:", d.High < 0, err)
	// Output: 4 pairs; Adam's loss is lower beyond noise: true <nil>
}

func ExampleSearch() {
	r := fit(study.Search{Trials: 10, Objective: hybridnet.Loss, Prune: study.Halving{}, Run: func(t *study.Trial) hybridnet.Run {
		rate := t.Log("rate", 1e-4, 1)
		if study.Choice(t, "trainer", "Adam", "SGD") == "Adam" {
			return linear(hybridnet.Adam{Rate: rate})
		}
		return linear(hybridnet.SGD{Rate: rate, Momentum: t.Uniform("momentum", 0, 0.95)})
	}})
	fmt.Printf("the best of %d trials has the validation loss %.1f\n", len(r.Rows), r.Best().Rows[0].Score)
	// Output: the best of 10 trials has the validation loss 0.5
}

func ExampleSearch_random() {
	r := fit(study.Search{Random: true, Trials: 3, Run: func(t *study.Trial) hybridnet.Run {
		return linear(hybridnet.Adam{Rate: t.Log("rate", 1e-4, 1)})
	}})
	fmt.Println(len(r.Rows), "trials, each drawn without regard to the others")
	// Output: 3 trials, each drawn without regard to the others
}

func ExampleSearch_Widen() {
	narrow := study.Search{Trials: 5, Objective: hybridnet.Loss, Run: func(t *study.Trial) hybridnet.Run {
		return linear(hybridnet.Adam{Rate: t.Log("rate", 1e-6, 1e-4)})
	}}
	r := fit(narrow.Widen("rate", 1e-6, 1, 5))
	fmt.Println(len(r.Rows), "trials; the best is beyond the first range:", r.Best().Rows[0].Values["rate"].Number > 1e-4)
	// Output: 10 trials; the best is beyond the first range: true
}

func ExampleHopeless() {
	r := fit(study.Grid{Run: trainers, Objective: hybridnet.Loss, Prune: study.Hopeless{}})
	for _, row := range r.Rows {
		fmt.Println(row.Values["trainer"].Label, row.State, "after", len(row.Model.History))
	}
	// Output:
	// Adam done after 3
	// SGD pruned after 1
}

func ExampleResults_Stage() {
	r := fit(study.Grid{Run: func(t *study.Trial) hybridnet.Run { return trainers(t).Continue(2) }})
	fmt.Println(r.Stage(1).Mean(study.Epochs), r.Mean(study.Total(study.Epochs)))
	// Output: 3 ± 0 (n = 2) 5 ± 0 (n = 2)
}

func ExampleFitter_Look() {
	r, err := study.Fitter{Store: "no-such-store"}.Look(study.Grid{Run: trainers})
	fmt.Println(err)
	fmt.Println(r.Rows[0].State)
	// Output:
	// study: unfinished: the store has 0 of its 2 runs
	// unfinished
}

func ExampleHalving() {
	r := fit(study.Grid{Points: 3, Objective: hybridnet.Loss, Prune: study.Halving{Rungs: 1},
		Run: func(t *study.Trial) hybridnet.Run {
			return linear(hybridnet.Adam{Rate: t.Log("rate", 1e-5, 0.1)})
		}})
	for _, row := range r.Rows {
		fmt.Println(row.State, "after", len(row.Model.History))
	}
	// Output:
	// pruned after 1
	// pruned after 1
	// done after 3
}

func ExampleMeasure() {
	weights := study.Measure{Name: "weights", Of: func(m *hybridnet.Model) float64 { return float64(m.Layers[0].Learned) }}
	r := fit(study.Grid{Run: func(t *study.Trial) hybridnet.Run {
		run := linear(hybridnet.Adam{})
		run.Net = hybridnet.Net{hybridnet.Dense{Units: t.Int("units", 1, 2)}}
		return run
	}})
	for _, group := range r.By("units") {
		fmt.Println(group.Label(), "has", group.Mean(weights).Mean, "weights") // eight inputs and a bias for each unit
	}
	// Output:
	// units 1 has 9 weights
	// units 2 has 18 weights
}

func ExampleResults_Best() {
	fmt.Println(fit(study.Grid{Run: trainers, Objective: hybridnet.Loss}).Best().Label())
	// Output: Adam
}

func ExampleResults_Save() {
	dir, err := os.MkdirTemp("", "results")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "runs.csv")
	fmt.Println(fit(study.Grid{Run: trainers, Repeats: 2}).Save(path))
	text, err := os.ReadFile(path)
	fmt.Println(bytes.Count(text, []byte("\n")), "lines, with the header;", err)
	// Output:
	// <nil>
	// 5 lines, with the header; <nil>
}
