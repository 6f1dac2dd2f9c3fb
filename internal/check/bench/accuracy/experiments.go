package main

import (
	"fmt"
	"path/filepath"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

type recipe = func(datasets.Source) hn.Run

func builtIn(s datasets.Source) func() (datasets.Source, error) {
	return func() (datasets.Source, error) { return s, nil }
}

func shallow(t hn.Trainer, epochs int, net ...hn.Layer) recipe {
	return func(s datasets.Source) hn.Run { return hn.Run{Data: s, Net: net, Trainer: t, Epochs: epochs} }
}

func experiments(tables string) []experiment {
	fashion, spambase := builtIn(datasets.FashionMNIST), builtIn(datasets.Split{
		Source: datasets.Spambase, Scaling: datasets.Standard,
	})
	rings := func() (datasets.Source, error) { return abalone(filepath.Join(tables, "abalone.csv")) }
	telescope := func() (datasets.Source, error) { return magic(filepath.Join(tables, "magic04.data")) }
	narrow, few := hn.Dense{Units: 64}, hn.RFF{Features: 512}
	all := []experiment{
		{"abalone/default", rings, 10, shallow(nil, 0)},
		{"abalone/ridge", rings, 10, shallow(hn.Ridge{}, 0, hn.RFF{})},
		{"maps/RFF, RMSprop, 15", fashion, 1, shallow(hn.RMSprop{}, 15)},
		{"maps/RFF, Adam, 15", fashion, 1, shallow(hn.Adam{}, 15)},
		{"maps/Fastfood, RMSprop, 15", fashion, 1, shallow(hn.RMSprop{}, 15, hn.Dense{}, hn.Fastfood{})},
		{"maps/Fastfood, Adam, 15", fashion, 1, shallow(hn.Adam{}, 15, hn.Dense{}, hn.Fastfood{})},
		{"maps/Fastfood, Adam, 25", fashion, 1, shallow(hn.Adam{}, 25, hn.Dense{}, hn.Fastfood{})},
	}
	for _, form := range []string{"weights", "per-example"} {
		t := hn.SPSA{PerExample: form != "weights"}
		all = append(all,
			experiment{"spsa/" + form + "/spambase", spambase, 10, shallow(t, 60, narrow, few)},
			experiment{"spsa/" + form + "/fashion", fashion, 1, shallow(t, 20, narrow, few)},
			experiment{"spsa/" + form + "/nystrom", spambase, 1, shallow(t, 60, narrow, hn.Nystrom{})},
			experiment{"spsa/" + form + "/full size", spambase, 1, shallow(t, 60)},
		)
	}
	for _, l := range everyMap() {
		all = append(all, experiment{
			fmt.Sprintf("magic/%s", l.name), telescope, 1, shallow(hn.RMSprop{}, 5,
				hn.Dense{Units: 64, Activation: hn.ReLU}, l.Layer),
		})
	}
	for _, t := range []hn.Trainer{hn.SGD{}, hn.Adam{}, hn.SPSA{}, hn.SPSA{PerExample: true}, hn.Ridge{}} {
		for _, l := range []hn.Layer{few, hn.Fastfood{Features: 512}, hn.Nystrom{}} {
			name := fmt.Sprintf("magic/%T %T", l, t)
			if t == (hn.SPSA{PerExample: true}) {
				name += " per example"
			}
			all = append(all, experiment{name, telescope, 1, shallow(t, 5, narrow, l)})
		}
	}
	return all
}

type named struct {
	name string
	hn.Layer
}

// everyMap lists each kernel with each map that takes it.
func everyMap() (all []named) {
	for i, k := range []kernels.Kernel{
		kernels.RBF{}, kernels.Matern{}, kernels.Laplacian{Euclidean: true}, kernels.Laplacian{},
		kernels.Linear{}, kernels.Polynomial{}, kernels.ArcCosine{}, kernels.ArcCosine{Degree: 1},
		kernels.ArcCosine{Degree: 2},
		kernels.ChiSquared{}, kernels.ChiSquared{Tanh: true}, kernels.AdditiveChiSquared{},
	} {
		for _, l := range []hn.Layer{
			hn.RFF{Kernel: k}, hn.Fastfood{Kernel: k}, hn.Nystrom{Kernel: k}, hn.Nystrom{Kernel: k, Exact: true},
		} {
			if _, err := (hn.Run{Data: datasets.Titanic, Net: hn.Net{l}}).Resolve(); err != nil {
				continue
			}
			name := fmt.Sprintf("%T %T #%d", l, k, i)
			if n, ok := l.(hn.Nystrom); ok && n.Exact {
				name += " exact"
			}
			all = append(all, named{name, l})
		}
	}
	return all
}
