package hybridnet_test

import (
	"slices"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func TestSubsetsAreNested(t *testing.T) {
	all := rowsOf(t, datasets.Titanic)
	larger := all.Train.Rows
	for _, n := range []int{20, 5} {
		d := rowsOf(t, datasets.Split{Source: datasets.Titanic, PerClass: n, SubsetSeed: 1})
		slices.Sort(d.Train.Labels)
		if len(d.Train.Rows) != 2*n || slices.Index(d.Train.Labels, 1) != n || !slices.Equal(d.Validation.Rows,
			all.Validation.Rows) || !slices.Equal(d.Test.Rows, all.Test.Rows) ||
			slices.ContainsFunc(d.Train.Rows, func(row int) bool { return !slices.Contains(larger, row) }) {
			t.Errorf("%d a class gives the rows %v", n, d.Train.Rows)
		}
		larger = d.Train.Rows
	}
	if slices.Equal(larger, rowsOf(t, datasets.Split{Source: datasets.Titanic, PerClass: 5}).Train.Rows) {
		t.Error("the seed draws no other rows")
	}
	if notes := rowsOf(t, datasets.Split{Source: datasets.Titanic, PerClass: 600}).Notes; len(notes) != 1 {
		t.Errorf("a class with too few rows gives the notes %q", notes)
	}
}

func TestALaterStageHasItsOwnSubset(t *testing.T) {
	next := onFile(datasets.Split{Source: datasets.Titanic, Seed: 3}).Then(hn.Dense{Units: 2})
	next.Data, next.Epochs, next.Trainer = datasets.Split{Source: datasets.Titanic, PerClass: 100}, 0, hn.RMSprop{}
	r := must(next.Resolve())(t)
	// two batches an epoch
	if want := (datasets.Split{Source: datasets.Titanic, Seed: 3, PerClass: 100}); r.Data != want || r.Epochs != 130 {
		t.Errorf("the stage has %d epochs on %v, want 130 on %v", r.Epochs, r.Data, want)
	}
	next.Epochs = 1
	if m := reloaded(t, fit(t, next)); m.Run.Data != r.Data {
		t.Errorf("its file names %v", m.Run.Data)
	}
}

func TestAStageOnOtherImages(t *testing.T) {
	first := clinic(t)
	first.Ignore, first.Height, first.Width = []string{"id", "weight", "ward"}, 1, 1
	other := fileOf(t, "pixel,kind\n1,a\n2,a\n3,a\n100,b\n101,b\n102,b\n200,c\n201,c\n202,c\n203,c\n")
	other.Height, other.Width = 1, 1
	next := onFile(first).Then(hn.Dense{Units: 2})
	next.Data = other
	if m := reloaded(t, fit(t, next)); !slices.Equal(m.Classes, []string{"a", "b", "c"}) {
		t.Errorf("the classes are %q", m.Classes)
	}
	next = hn.Run{Data: datasets.CIFAR100}.Then(hn.Dense{})
	next.Data = datasets.CIFAR100Coarse
	must(next.Resolve())(t)
	next.Data = datasets.Split{Source: datasets.CIFAR100Coarse, Test: 0.2}
	_, err := next.Resolve()
	wantError(t, err, "rows that the net learned from")
}
