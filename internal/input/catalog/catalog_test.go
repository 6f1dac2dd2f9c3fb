package catalog

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hybridnet-go/lab/internal/input/data"
)

func TestImageDigestsCoverTheirFiles(t *testing.T) {
	for _, b := range []*Entry{&mnist, &fashion} {
		f := b.format.(*idxImages)
		sum := sha256.New()
		for _, p := range []pin{f.trainLabels, f.testLabels, f.testImages, f.trainImages} {
			_, _ = fmt.Fprintln(sum, p.decoded)
		}
		if got := fmt.Sprintf("%x", sum.Sum(nil)); got != b.digest {
			t.Errorf("%s: the files give the digest %s, not %s", b.name, got, b.digest)
		}
	}
}

func TestDamagedTable(t *testing.T) {
	_, err := embeddedTable("tables/titanic.csv.gz").read(t.Context(), &spambase, nil)
	if err == nil || !strings.Contains(err.Error(), "digest") {
		t.Errorf("got %v", err)
	}
}

func TestForeignSpecs(t *testing.T) {
	for want, spec := range map[string]data.Spec{
		`no data set named "Iris"`: {Name: "Iris"},
		"not this library's":       {Name: "Titanic", Digest: "00", Test: 0.1, Validation: 0.2},
		"Split.Test is 1e+300":     {Name: "Titanic", Digest: titanic.digest, Test: 1e300, Validation: 0.2},
	} {
		_, inverse := OfSpec(spec)
		_, opened := Open(t.Context(), spec, nil)
		for _, err := range []error{inverse, opened} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestSplitsShareRowsOnlyWhileInUse(t *testing.T) {
	sets := make([]*data.Set, 4)
	var opening sync.WaitGroup
	for i := range sets {
		opening.Go(func() {
			spec, _ := spambase.Spec(Split{Seed: uint64(i)})
			sets[i], _ = Open(t.Context(), spec, nil)
		})
	}
	opening.Wait()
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

func TestTablesHaveTheRowsThatTheirEntriesSay(t *testing.T) {
	for _, e := range []*Entry{&spambase, &titanic} {
		set, err := e.format.read(t.Context(), e, nil)
		if err != nil {
			t.Fatal(err)
		}
		if len(set.Labels) != e.rows || len(set.Classes) != e.classes {
			t.Errorf("%s has %d rows and the classes %q", e.name, len(set.Labels), set.Classes)
		}
	}
}

// load opens a set under its default split, without a download.
func load(t *testing.T, e *Entry) (*data.Set, error) {
	spec, err := e.Spec(Split{})
	if err != nil {
		t.Fatal(err)
	}
	return Open(data.Offline(t.Context()), spec, nil)
}
