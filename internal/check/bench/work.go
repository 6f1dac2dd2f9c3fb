package main

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/madeup"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/kernels"
)

// The thesis's sizes.
const units, features, landmarks, batch = 1024, 2048, 256, 128

// work is something to time.
type work struct {
	run  func() hybridnet.Run
	task task
	peer settings // nil if no peer can do it
}

// settings tell a peer what to make and do.
type settings map[string]float64

func (s settings) with(name string, value float64) settings {
	s = maps.Clone(s)
	s[name] = value
	return s
}

var (
	rffPeer     = settings{"units": units, "features": features}
	nystromPeer = settings{"units": units, "landmarks": landmarks}

	dense = hybridnet.Dense{Units: units}
	relu  = hybridnet.Dense{Units: units, Activation: hybridnet.ReLU}
	rff   = hybridnet.RFF{Features: features}
)

// twinGamma is about 1 over the median squared distance above the dense layer, on either set.
const twinGamma = 0.005

// Built-in layers, their twins as formulas, and two formulas that PyTorch has no operation for.
var (
	tanh        = hybridnet.Dense{Units: units, Activation: hybridnet.Tanh}
	tanhFormula = hybridnet.Formula{Expr: "tanh(x)"}
	rbf         = hybridnet.Nystrom{Kernel: kernels.RBF{Gamma: twinGamma}, Landmarks: landmarks}
	rbfFormula  = nystromOf("exp(-fixed(g)*r2)")

	snake     = hybridnet.Formula{Expr: "x + pow(sin(a*x), 2)/a", Weights: map[string]float64{"a": 1}}
	snakePeer = settings{"units": units, "snake": 1}
	cauchy    = nystromOf("1/(1 + positive(g)*r2)")
)

func nystromOf(text string) hybridnet.Nystrom {
	k := kernels.Formula{Expr: text, Weights: map[string]float64{"g": twinGamma}}
	return hybridnet.Nystrom{Kernel: k, Landmarks: landmarks}
}

// madeUp is the flag of that name.
var madeUp bool

func fashion() datasets.Source {
	if madeUp {
		return madeup.Fashion()
	}
	return datasets.FashionMNIST
}

func spambase() datasets.Source { return datasets.Spambase }

// net is a net with RMSprop.
func net(source func() datasets.Source, layers ...hybridnet.Layer) func() hybridnet.Run {
	return func() hybridnet.Run {
		return hybridnet.Run{Data: source(), Net: layers, Trainer: hybridnet.RMSprop{}, Batch: batch}
	}
}

func deep() hybridnet.Run {
	first := net(fashion, dense, rff)()
	first.Epochs = 1
	return first.Then(dense, rff)
}

var works = map[string]work{
	"fashion-rff":     {net(fashion, dense, rff), epochs, rffPeer},
	"fashion-deep":    {deep, epochs, rffPeer.with("deep", 1)},
	"fashion-nystrom": {net(fashion, dense, hybridnet.Nystrom{Landmarks: landmarks}), epochs, nystromPeer},
	"fashion-fastfood": {
		net(fashion, dense, hybridnet.Fastfood{Features: features}), epochs, rffPeer.with("other", 1),
	},
	"fashion-adaptive-1024":  {net(fashion, dense, hybridnet.Nystrom{Landmarks: 1024}), epochs, nil},
	"fashion-exact-1024":     {net(fashion, dense, hybridnet.Nystrom{Landmarks: 1024, Exact: true}), epochs, nil},
	"spambase-adaptive-1024": {net(spambase, dense, hybridnet.Nystrom{Landmarks: 1024}), epochs, nil},
	"spambase-exact-1024":    {net(spambase, dense, hybridnet.Nystrom{Landmarks: 1024, Exact: true}), epochs, nil},
	"spambase-rff":           {net(spambase, dense, rff), epochs, rffPeer},
	"spambase-small":         {net(spambase, hybridnet.Dense{Units: 32}, hybridnet.RFF{Features: 64}), epochs, nil},

	"fashion-tanh":          {net(fashion, tanh), epochs, nil},
	"fashion-tanh-formula":  {net(fashion, dense, tanhFormula), epochs, nil},
	"spambase-tanh":         {net(spambase, tanh), epochs, nil},
	"spambase-tanh-formula": {net(spambase, dense, tanhFormula), epochs, nil},
	"fashion-rbf":           {net(fashion, dense, rbf), epochs, nil},
	"fashion-rbf-formula":   {net(fashion, dense, rbfFormula), epochs, nil},
	"spambase-rbf":          {net(spambase, dense, rbf), epochs, nil},
	"spambase-rbf-formula":  {net(spambase, dense, rbfFormula), epochs, nil},
	"fashion-snake":         {net(fashion, dense, snake), epochs, snakePeer},
	"spambase-snake":        {net(spambase, dense, snake), epochs, snakePeer},
	"spambase-cauchy":       {net(spambase, dense, cauchy), epochs, nystromPeer.with("cauchy", twinGamma)},

	"lenet-dense": {net(fashion, hybridnet.LeNet(relu)...), epochs, settings{"lenet": 1, "units": units}},
	"lenet-nystrom": {
		net(fashion, hybridnet.LeNet(hybridnet.L2Norm{}, hybridnet.Nystrom{Landmarks: 64})...), epochs,
		settings{"lenet": 1, "landmarks": 64},
	},
	"vgg19": {net(cifarSized, hybridnet.VGG19(64, relu)...), epochs, settings{"vgg": 64, "units": units}},

	"rows":                 {noiseNet(60_000), epochs, nil},
	"rows-x10":             {noiseNet(600_000), epochs, nil},
	"fashion-features-x10": {net(fashion, dense, hybridnet.RFF{Features: 10 * features}), epochs, nil},

	"fashion-from-start": {quickest, fromStart, thesisRecipe},
	"predict-1": {
		net(fashion, dense, rff), predictions(1, 2000), rffPeer.with("rows", 1).with("repeats", 2000),
	},
	"predict-10000": {
		net(fashion, dense, rff), predictions(10_000, 3), rffPeer.with("rows", 10_000).with("repeats", 3),
	},
	"kernels-rff": {
		net(fashion), featureMap(kernels.RFF{Kernel: kernels.RBF{Gamma: gamma}, Features: features}),
		mapPeer.with("features", features),
	},
	"kernels-rff-float64": {
		net(fashion), featureMap(kernels.RFF{Kernel: kernels.RBF{Gamma: gamma}, Features: features}),
		mapPeer.with("features", features).with("double", 1),
	},
	"kernels-nystrom": {
		net(fashion), featureMap(kernels.Nystrom{Kernel: kernels.RBF{Gamma: gamma}, Landmarks: 1024}),
		mapPeer.with("landmarks", 1024),
	},

	"cholesky-4000":      cholesky(4000),
	"cholesky-8000":      cholesky(8000),
	"kernel-product-20":  kernelProduct(10_000, 20),
	"kernel-product-500": kernelProduct(10_000, 500),
}

func workNames() []string { return slices.Sorted(maps.Keys(works)) }

// noise is n random images.
func noise(n int, shape datasets.Shape) datasets.Matrix {
	x, labels, rng := mat.NewDense(n, shape.Height*shape.Width*shape.Channels, nil), make([]int,
		n), random.New(0, "noise")
	x.Apply(func(i, _ int, _ float64) float64 { labels[i] = i % 10; return float64(rng.IntN(256)) }, x)
	return datasets.Matrix{X: x, Labels: labels, Image: shape}
}

func noiseNet(rows int) func() hybridnet.Run {
	return net(func() datasets.Source { return noise(rows, datasets.Shape{Height: 16, Width: 16, Channels: 1}) }, dense,
		rff)
}

// cifarSized is images of CIFAR's size: two batches to train on, and two more images.
func cifarSized() datasets.Source {
	const n = 2*batch + 2
	images := noise(n, datasets.Shape{Height: 32, Width: 32, Channels: 3})
	return datasets.Split{Source: images, Test: 1.0 / n, Validation: 1.0 / (n - 1)}
}
