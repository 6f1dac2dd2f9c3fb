package datasets_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/data/datatest"
)

// eachRow visits every row of d, with its number in the whole set.
func eachRow(d *datasets.Data, visit func(row int, x []float64, label int)) {
	for _, p := range []datasets.Part{d.Train, d.Validation, d.Test} {
		for i, row := range p.Rows {
			visit(row, mat.Row(nil, i, p.X), p.Labels[i])
		}
	}
}

// Stored runs are keyed by the spec, so a spec's rows may change only with the results version.
func TestSplitsNeverChange(t *testing.T) {
	for s, want := range map[datasets.Source]string{
		datasets.Spambase: "e2a929c5d7d8b984",
		datasets.Split{Source: datasets.Titanic, Test: 0.3, Validation: 0.1, Seed: 7}: "332e1b6267ee4774",
	} {
		d := load(t, s)
		sum := sha256.Sum256(fmt.Append(nil, d.Train.Rows, d.Validation.Rows, d.Test.Rows))
		if got := fmt.Sprintf("%x", sum[:8]); got != want {
			t.Errorf("%v: the parts hash to %s, not %s", s, got, want)
		}
	}
}

func TestChangingDataChangesNothingElse(t *testing.T) {
	a := load(t, datasets.Titanic)
	a.Classes[0], a.Columns[0].Levels[0], a.Train.Labels[0], a.Train.Rows[0] = "", "", -1, -1
	b := load(t, datasets.Titanic)
	if b.Classes[0] == "" || b.Columns[0].Levels[0] == "" || b.Train.Labels[0] < 0 || !mat.Equal(a.Train.X, b.Train.X) {
		t.Error("the change shows in a second Load")
	}
}

func TestViewIsAMatrix(t *testing.T) {
	x := load(t, datasets.Spambase).Test.X
	if !mat.Equal(x.T(), mat.DenseCopyOf(x).T()) {
		t.Error("the transpose differs from a dense one")
	}
	defer func() {
		if got := recover(); got != mat.ErrColAccess {
			t.Errorf("reading past a row gave %v", got)
		}
	}()
	x.At(0, 57)
}

func TestCancelledLoad(t *testing.T) {
	datatest.Need(t, datasets.Titanic)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := datasets.Load(ctx, datasets.Titanic); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, s := range []datasets.Source{datasets.Titanic, datasets.Spambase, datasets.MNIST, datasets.FashionMNIST} {
		b.Run(s.String(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				runtime.GC() // or the last load's rows would be shared
				b.StartTimer()
				if _, err := datasets.Load(data.Offline(b.Context()), s); err != nil {
					b.Skip(err)
				}
			}
		})
	}
}
