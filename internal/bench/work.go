package main

import (
	"context"
	"embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/random"
)

// The thesis's sizes.
const units, features, landmarks, batch = 1024, 2048, 256, 128

// work is a net with RMSprop, on some data.
type work struct {
	source datasets.Source
	net    hybridnet.Net
	peer   map[string]int // what tells peer.py which net to make; nil if it has no such net
}

// thesis is the thesis's shallow net with some map.
func thesis(source datasets.Source, l hybridnet.Layer, peer map[string]int) work {
	return work{source, hybridnet.Net{hybridnet.Dense{Units: units}, l}, peer}
}

var (
	rff     = map[string]int{"units": units, "features": features}
	nystrom = map[string]int{"units": units, "landmarks": landmarks}
)

var works = map[string]work{
	"fashion-rff":            thesis(datasets.FashionMNIST, hybridnet.RFF{Features: features}, rff),
	"fashion-nystrom":        thesis(datasets.FashionMNIST, hybridnet.Nystrom{Landmarks: landmarks}, nystrom),
	"fashion-fastfood":       thesis(datasets.FashionMNIST, hybridnet.Fastfood{Features: features}, nil),
	"fashion-adaptive-1024":  thesis(datasets.FashionMNIST, hybridnet.Nystrom{Landmarks: 1024}, nil),
	"fashion-exact-1024":     thesis(datasets.FashionMNIST, hybridnet.Nystrom{Landmarks: 1024, Exact: true}, nil),
	"spambase-adaptive-1024": thesis(datasets.Spambase, hybridnet.Nystrom{Landmarks: 1024}, nil),
	"spambase-exact-1024":    thesis(datasets.Spambase, hybridnet.Nystrom{Landmarks: 1024, Exact: true}, nil),
	"spambase-rff":           thesis(datasets.Spambase, hybridnet.RFF{Features: features}, rff),

	"lenet-dense":   {datasets.FashionMNIST, hybridnet.LeNet(hybridnet.Dense{Units: units, Activation: hybridnet.ReLU}), map[string]int{"lenet": 1, "units": units}},
	"lenet-nystrom": {datasets.FashionMNIST, hybridnet.LeNet(hybridnet.L2Norm{}, hybridnet.Nystrom{Landmarks: 64}), map[string]int{"lenet": 1, "landmarks": 64}},
	"vgg19":         {noise(), hybridnet.VGG19(64, hybridnet.Dense{Units: units, Activation: hybridnet.ReLU}), map[string]int{"vgg": 64, "units": units}},
}

// noise is images of CIFAR's size: two batches to train on, and two more images.
func noise() datasets.Source {
	const n = 2*batch + 2
	x, labels, rng := mat.NewDense(n, 32*32*3, nil), make([]int, n), random.New(0, "noise")
	x.Apply(func(i, _ int, _ float64) float64 { labels[i] = i % 10; return float64(rng.IntN(256)) }, x)
	images := datasets.Matrix{X: x, Labels: labels, Image: datasets.Shape{Height: 32, Width: 32, Channels: 3}}
	return datasets.Split{Source: images, Test: 1.0 / n, Validation: 1.0 / (n - 1)}
}

func workNames() []string { return slices.Sorted(maps.Keys(works)) }

//go:embed peer.py peer_cuda.py peer_conv.py
var peers embed.FS

// export writes the peers, their settings and the preprocessed rows into dir. It
// returns the floating-point operations of an epoch's products, with none folded, or 0 for convolutions.
func (r race) export(ctx context.Context, dir string) (operations float64, err error) {
	if r.peer == nil {
		return 0, fmt.Errorf("the PyTorch peer has no %s; time it with -against", r.name)
	}
	spec, err := data.SpecOf(r.source)
	if err != nil {
		return 0, err
	}
	set, err := data.Open(ctx, spec, nil)
	if err != nil {
		return 0, err
	}
	pre := data.NewPreprocessor(set)
	in, classes, train := pre.Width(), len(set.Classes), len(set.Train)
	var rows, labels []byte
	raw, row := make([]float32, pre.Inputs()), make([]float32, in)
	for _, i := range slices.Concat(set.Train, set.Validation) {
		set.Row(raw, int(i))
		if err := pre.Apply(row, raw); err != nil {
			return 0, err
		}
		if rows, err = binary.Append(rows, binary.LittleEndian, row); err != nil {
			return 0, err
		}
		labels = binary.LittleEndian.AppendUint64(labels, uint64(set.Labels[i]))
	}

	settings := map[string]int{
		"inputs": in, "classes": classes, "train": train,
		"batch": batch, "epochs": r.rounds + 1, "threads": r.threads,
	}
	var forward, backward int // multiply-adds for a row
	switch maps.Copy(settings, r.peer); {
	case maps.Equal(r.peer, nystrom):
		above := landmarks * (units + landmarks + classes)
		forward, backward = in*units+above, in*units+2*above+2*in*units*landmarks/batch
	case maps.Equal(r.peer, rff):
		forward = in*units + features*(units+classes)
		backward = forward + features*classes
	}
	text, err := json.Marshal(settings)
	err = errors.Join(err, os.CopyFS(dir, peers))
	for name, content := range map[string][]byte{"settings.json": text, "rows": rows, "labels": labels} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return 2 * (float64(forward+backward)*float64(train) + float64(forward)*float64(len(set.Validation))), err
}
