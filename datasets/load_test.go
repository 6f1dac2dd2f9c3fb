package datasets

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/data/datatest"
)

func load(t testing.TB, s Source) *Data {
	t.Helper()
	d, err := Load(data.Offline(t.Context()), s)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// eachRow visits every row of d, with its number in the whole set.
func eachRow(d *Data, visit func(row int, x []float64, label int)) {
	for _, p := range []Part{d.Train, d.Validation, d.Test} {
		for i, row := range p.Rows {
			visit(row, mat.Row(nil, i, p.X), p.Labels[i])
		}
	}
}

// Stored runs are keyed by the spec, so a spec's rows may change only with the results version.
func TestSplitsNeverChange(t *testing.T) {
	for s, want := range map[Source]string{
		Spambase: "e2a929c5d7d8b984",
		Split{Source: Titanic, Test: 0.3, Validation: 0.1, Seed: 7}: "332e1b6267ee4774",
	} {
		d := load(t, s)
		sum := sha256.Sum256(fmt.Append(nil, d.Train.Rows, d.Validation.Rows, d.Test.Rows))
		if got := fmt.Sprintf("%x", sum[:8]); got != want {
			t.Errorf("%v: the parts hash to %s, not %s", s, got, want)
		}
	}
}

func TestChangingDataChangesNothingElse(t *testing.T) {
	a := load(t, Titanic)
	a.Classes[0], a.Columns[0].Levels[0], a.Train.Labels[0], a.Train.Rows[0] = "", "", -1, -1
	b := load(t, Titanic)
	if b.Classes[0] == "" || b.Columns[0].Levels[0] == "" || b.Train.Labels[0] < 0 || !mat.Equal(a.Train.X, b.Train.X) {
		t.Error("the change shows in a second Load")
	}
}

func TestViewIsAMatrix(t *testing.T) {
	x := load(t, Spambase).Test.X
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

func TestSplitsShareRowsOnlyWhileInUse(t *testing.T) {
	sets := make([]*data.Set, 4)
	var opens sync.WaitGroup
	for i := range sets {
		opens.Go(func() {
			spec, _ := specOf(Split{Source: Spambase, Seed: uint64(i)})
			sets[i], _ = open(t.Context(), spec, nil)
		})
	}
	opens.Wait()
	for i := range sets[1:] {
		if &sets[i].Values[0] != &sets[i+1].Values[0] || slices.Equal(sets[i].Test, sets[i+1].Test) {
			t.Error("two seeds do not split one copy of the rows differently")
		}
	}
	clear(sets)
	runtime.GC()
	if spambase.inUse.any() != nil {
		t.Error("unused rows are kept in memory")
	}
}

func TestCancelledLoad(t *testing.T) {
	datatest.Need(t, Titanic)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, Titanic); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, s := range []Source{Titanic, Spambase, MNIST, FashionMNIST} {
		b.Run(s.String(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				runtime.GC() // or the last load's rows would be shared
				b.StartTimer()
				if _, err := Load(data.Offline(b.Context()), s); err != nil {
					b.Skip(err)
				}
			}
		})
	}
}
