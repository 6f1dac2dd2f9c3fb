package hybridnet_test

import (
	"fmt"
	"log"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// The members inherit the ensemble's data, and here its trainer and epochs too.
func ExampleEnsemble() {
	r := hybridnet.Ensemble(
		hybridnet.Run{Name: "linear", Net: hybridnet.Net{}},
		hybridnet.Run{
			Name: "net on logarithms", Data: datasets.Split{Scaling: datasets.Log},
			Net: hybridnet.Net{hybridnet.Dense{Units: 32, Activation: hybridnet.ReLU}},
		},
	)
	r.Data, r.Trainer, r.Epochs = datasets.Spambase, hybridnet.Adam{Rate: 0.01}, 8
	m := mustFit(r)
	for _, member := range m.Members {
		fmt.Printf("%s: weight %.1f, validation loss %.2f\n", member.Run.Name, member.Weight, member.Validation.Loss)
	}
	fmt.Printf("together: %.2f\n", m.Validation.Loss)
	// Output:
	// linear: weight 0.1, validation loss 0.22
	// net on logarithms: weight 0.9, validation loss 0.16
	// together: 0.16
}

// Fit would train these members, and blend them.
func ExampleAuto() {
	r, err := hybridnet.Auto(datasets.Spambase).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	for _, member := range r.Members {
		fmt.Println(member.Name)
	}
	// Output:
	// whole metric
	// column weights
	// ranks
	// net
	// on the net
	// on the net's columns
}
