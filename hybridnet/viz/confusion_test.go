package viz

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/hybridnet-go/lab/hybridnet"
)

func TestConfusionRowsAreTrueClasses(t *testing.T) {
	c := tally(&hybridnet.Model{Classes: []string{"a", "b", "absent"}}, &hybridnet.Predictions{
		Labels: []int{0, 0, 0, 1},
		Values: mat.NewDense(4, 3, []float64{.8, .1, .1, .2, .7, .1, .1, .6, .3, 0, 1, 0}),
	})
	if want := [][]int{{1, 2, 0}, {0, 1, 0}, {0, 0, 0}}; !reflect.DeepEqual(c.counts, want) {
		t.Fatalf("got %v, want %v", c.counts, want)
	}
	// The 2 is in the row named a and the column named b.
	at := map[string][]*recorder.FillString{}
	for _, action := range record(c.figure("")) {
		if s, ok := action.(*recorder.FillString); ok {
			at[s.String] = append(at[s.String], s)
		}
	}
	two, columnB, rowA := at["2"][0].Point, at["b"][0].Point, at["a"][1].Point
	if !(math.Abs(float64(two.X-columnB.X)) <= 2) || !(math.Abs(float64(two.Y-rowA.Y)) <= 10) {
		t.Errorf("the count is at %v, its column at %v and its row at %v", two, columnB, rowA)
	}
	if len(at["66.7%"]) != 1 || len(at["NaN%"]) != 0 {
		t.Errorf("want shares of the rows that have any, got %q", textsOf(c.figure("")))
	}
}

func TestConfusionOfAnySize(t *testing.T) {
	for _, n := range []int{1, 2, 10, 100, 300} {
		p := &hybridnet.Predictions{Values: mat.NewDense(n, n, nil)}
		var classes []string
		for i := range n {
			classes = append(classes, fmt.Sprint(strings.Repeat("long ", 10), i))
			p.Labels = append(p.Labels, i)
			p.Values.Set(i, i, 1)
		}
		f := tally(&hybridnet.Model{Classes: classes}, p).figure("title")
		checkInside(t, f)
		w, h := f.Size()
		area := draw.NewCanvas(nil, w-2*margin, h-f.frameHeight(w))
		data := f.Plots[0].DataCanvas(area).Size()
		if !(math.Abs(float64(data.X/data.Y)-1) <= 0.05) {
			t.Errorf("%d classes: the matrix is %v, not square", n, data)
		}
		names := slices.DeleteFunc(textsOf(f), func(s string) bool { return !strings.HasPrefix(s, "long") })
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(names)))); distinct < min(n, 100) {
			t.Errorf("%d classes: only %d can be told apart", n, distinct)
		}
	}
}
