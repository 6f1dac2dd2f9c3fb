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

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

//go:embed *.py
var peers embed.FS

// export writes the peers, their settings and the preprocessed rows into dir. It returns the
// floating-point operations of an epoch's products, with none folded, or 0 for other work than the thesis's nets.
func (r race) export(ctx context.Context, dir string) (operations float64, err error) {
	if r.peer == nil {
		return 0, fmt.Errorf("the peers have no %s; time it with -against", r.name)
	}
	if r.run().Data == nil {
		return 0, writePeers(dir, r.peer.with("threads", float64(r.threads)))
	}
	spec, err := sources.SpecOf(r.run().Data)
	if err != nil {
		return 0, err
	}
	set, err := sources.Open(ctx, spec, nil)
	if err != nil {
		return 0, err
	}
	pre := data.NewPreprocessor(set)
	var rows, labels []byte
	raw, row := make([]float64, pre.Inputs()), make([]float32, pre.Width())
	for _, i := range slices.Concat(set.Train, set.Validation, set.Test) {
		set.Row(raw, int(i))
		if err := pre.Apply(row, raw); err != nil {
			return 0, err
		}
		rows, err = binary.Append(rows, binary.LittleEndian, row)
		if err != nil {
			return 0, err
		}
		labels = binary.LittleEndian.AppendUint64(labels, uint64(set.Labels[i]))
	}

	untimed, timed := r.lapEpochs()
	s := settings{
		"inputs": float64(pre.Width()), "classes": float64(len(set.Classes)), "train": float64(len(set.Train)),
		"validation": float64(len(set.Validation)),
		"batch":      batch, "epochs": float64(r.epochs()), "untimed": float64(untimed), "timed": float64(timed),
		"threads": float64(r.threads),
	}
	maps.Copy(s, r.peer)
	err = writePeers(dir, s)
	for name, content := range map[string][]byte{"rows": rows, "labels": labels} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}

	var forward, backward float64 // multiply-adds for a row
	in, classes := s["inputs"], s["classes"]
	if s["deep"] > 0 {
		in = features
	}
	switch {
	case maps.Equal(r.peer, nystromPeer):
		above := landmarks * (units + landmarks + classes)
		forward, backward = in*units+above, in*units+2*above+2*in*units*landmarks/batch
	case maps.Equal(r.peer, rffPeer) || s["deep"] > 0:
		forward = in*units + features*(units+classes)
		backward = forward + features*classes
	}
	return 2 * ((forward+backward)*s["train"] + forward*s["validation"]), err
}

func writePeers(dir string, s settings) error {
	text, err := json.Marshal(s)
	return errors.Join(err, os.CopyFS(dir, peers), os.WriteFile(filepath.Join(dir, "settings.json"), text, 0o600))
}
