package nb_test

import (
	"context"
	"os"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/nb"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

func ExampleLook() {
	store, _ := os.MkdirTemp("", "store")
	defer os.RemoveAll(store)
	_ = os.Setenv("HYBRIDNET_STORE", store)
	defer os.Unsetenv("HYBRIDNET_STORE")

	// Another process has got this far.
	linear := hybridnet.Run{Name: "linear", Data: datasets.Titanic, Net: hybridnet.Net{}, Trainer: hybridnet.RMSprop{}, Epochs: 5}
	_, _ = hybridnet.Fitter{Store: store, Pause: 2}.Fit(context.Background(), linear)

	more := linear.Continue(10)
	more.Name = "longer"
	nb.Look(linear, more, study.Grid{Run: func(t *study.Trial) hybridnet.Run { return shallow(study.Choice(t, "rate", 1e-3)) }})
	// Output:
	// 0 of 2 runs done
	// run     state       epochs  metric    validation
	// linear  unfinished     2/5  accuracy      0.6768
	// longer  in stage 1     2/5  accuracy           –
	//
	// 0 of 1 run done
	// run         state      epochs  metric    validation
	// rate 0.001  not begun    0/20  accuracy           –
}
