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

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/data"
)

// The thesis's sizes.
const units, features, landmarks, batch = 1024, 2048, 256, 128

// work is the thesis's shallow net with RMSprop, on some data and with some map.
type work struct {
	source datasets.Source
	layer  hybridnet.Layer
}

var works = map[string]work{
	"fashion-rff":            {datasets.FashionMNIST, hybridnet.RFF{Features: features}},
	"fashion-nystrom":        {datasets.FashionMNIST, hybridnet.Nystrom{Landmarks: landmarks}},
	"fashion-fastfood":       {datasets.FashionMNIST, hybridnet.Fastfood{Features: features}},
	"fashion-adaptive-1024":  {datasets.FashionMNIST, hybridnet.Nystrom{Landmarks: 1024}},
	"fashion-exact-1024":     {datasets.FashionMNIST, hybridnet.Nystrom{Landmarks: 1024, Exact: true}},
	"spambase-adaptive-1024": {datasets.Spambase, hybridnet.Nystrom{Landmarks: 1024}},
	"spambase-exact-1024":    {datasets.Spambase, hybridnet.Nystrom{Landmarks: 1024, Exact: true}},
	"spambase-rff":           {datasets.Spambase, hybridnet.RFF{Features: features}},
}

func workNames() []string { return slices.Sorted(maps.Keys(works)) }

//go:embed peer.py peer_cuda.py
var peers embed.FS

// export writes the peers, their settings and the preprocessed rows into dir. It
// returns the floating-point operations of an epoch's products, with none folded.
func (r race) export(ctx context.Context, dir string) (operations float64, err error) {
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
		"inputs": in, "units": units, "classes": classes, "train": train,
		"batch": batch, "epochs": r.rounds + 1, "threads": r.threads,
	}
	var forward, backward int // multiply-adds for a row
	switch r.layer {
	case hybridnet.Nystrom{Landmarks: landmarks}:
		settings["landmarks"] = landmarks
		above := landmarks * (units + landmarks + classes)
		forward, backward = in*units+above, in*units+2*above+2*in*units*landmarks/batch
	case hybridnet.RFF{Features: features}:
		settings["features"] = features
		forward = in*units + features*(units+classes)
		backward = forward + features*classes
	default:
		return 0, fmt.Errorf("the PyTorch peer has no %s; time it with -against", r.name)
	}
	text, err := json.Marshal(settings)
	err = errors.Join(err, os.CopyFS(dir, peers))
	for name, content := range map[string][]byte{"settings.json": text, "rows": rows, "labels": labels} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return 2 * (float64(forward+backward)*float64(train) + float64(forward)*float64(len(set.Validation))), err
}
