package hybridnet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func ExampleFitter_Look() {
	store, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(store)
	run := hybridnet.Run{Data: datasets.Titanic, Net: hybridnet.Net{}, Trainer: hybridnet.RMSprop{}, Epochs: 5}

	_, err = hybridnet.Fitter{Store: store, Pause: 2}.Fit(context.Background(), run)
	fmt.Println(err)

	m, err := hybridnet.Fitter{Store: store}.Look(run)
	fmt.Println(len(m.History), errors.Is(err, hybridnet.ErrUnfinished))
	// Output:
	// hybridnet: paused after 2 of 5 epochs; fit the run again to go on
	// 2 true
}

func ExampleRun_Edit() {
	deep := hybridnet.Run{Data: datasets.Spambase}.Then(hybridnet.Dense{}, hybridnet.RFF{})
	for _, stage := range deep.Edit(func(stage *hybridnet.Run) { stage.Epochs = 3 }).Stages() {
		fmt.Println(stage.Epochs)
	}
	// Output:
	// 3
	// 3
}
