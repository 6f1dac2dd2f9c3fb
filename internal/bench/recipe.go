package main

import "github.com/hybridnet-go/lab/hybridnet"

func quickest() hybridnet.Run { return hybridnet.Run{Data: fashion, Epochs: 1} }

var thesisRecipe = rffPeer.with("epochs", 10).with("rate", 1e-3).with("scale", 1)
