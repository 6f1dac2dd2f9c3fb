package main

import "github.com/hybridnet-go/lab/hybridnet"

// Both recipes were chosen on validation rows, as short ones that reach .895 there.
// Fashion-MNIST's test rows are harder by a little under a point, and the goal on them is .8858.

func quickest() hybridnet.Run {
	return hybridnet.Run{Data: fashion(), Trainer: hybridnet.Adam{Rate: 0.01}, Epochs: 3, Net: hybridnet.Net{
		hybridnet.Conv{Filters: 16, Size: 4, Stride: 2, Activation: hybridnet.ReLU},
		hybridnet.Conv{Filters: 32, Size: 3, Stride: 2, Activation: hybridnet.ReLU},
		hybridnet.BatchNorm{}, hybridnet.Dense{Units: 64}, hybridnet.RFF{Features: 256},
	}}
}

var thesisRecipe = rffPeer.with("epochs", 15).with("rate", 1e-3).with("scale", 1)
