package viz_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

// noisy is a function of one input, with noise of about a tenth of its scale.
func noisy(name string, scale float64, f func(float64) float64) datasets.Source {
	x, y := mat.NewDense(100, 1, nil), mat.NewDense(100, 1, nil)
	for i := range 100 {
		x.Set(i, 0, float64(i)/16)
		y.Set(i, 0, scale*(f(float64(i)/16)+math.Sin(float64(i*i))/7))
	}
	return datasets.Matrix{Name: name, X: x, Y: y}
}

func twoMethodsOnTwoSets() *study.Results {
	sets := []datasets.Source{noisy("wave", 1, math.Sin), noisy("bowl", 1000, func(x float64) float64 { return (x - 3) * (x - 3) })}
	store := must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(store)
	r, err := study.Fitter{Store: store}.Fit(context.Background(), study.Grid{
		Repeats: 4, Resplit: true,
		Run: func(t *study.Trial) hybridnet.Run {
			r := study.Choice(t, "method",
				hybridnet.Run{Name: "line", Net: hybridnet.Net{}}, hybridnet.Run{Name: "process", Head: hybridnet.GP{}})
			r.Data = study.Choice(t, "data", sets...)
			return r
		},
	})
	if err != nil {
		panic(err)
	}
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ExampleCompare() {
	t := viz.Compare(twoMethodsOnTwoSets().Reference("method", "process"), "method")
	t.Caption = "Test RMSE over four splits."
	fmt.Println(t) // or t.Save("table.tex")
	// Output:
	// Test RMSE over four splits.
	//
	// data         process            line
	// wave  0.109 ± 0.012*  0.422 ± 0.079†
	// bowl       101 ± 13*     3120 ± 340†
}

func TestAnotherToolJoinsTheTable(t *testing.T) {
	r, splits, answers := twoMethodsOnTwoSets(), t.TempDir(), t.TempDir()
	if err := r.SaveSplits(t.Context(), splits); err != nil {
		t.Fatal(err)
	}
	files := must(os.ReadDir(splits))
	for i, file := range files { // the tool is off by 0.01 in two repeats, and 0.03 in the others
		var text strings.Builder
		text.WriteString("row,prediction\n")
		for _, line := range strings.Fields(string(must(os.ReadFile(filepath.Join(splits, file.Name())))))[1:] {
			cells := strings.Split(line, ",")
			var y float64
			must(fmt.Sscan(cells[3], &y))
			fmt.Fprintf(&text, "%s,%v\n", cells[0], y+0.01+0.02*float64(i%2))
		}
		if err := os.WriteFile(filepath.Join(answers, file.Name()), []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	all := r.Include(t.Context(), "method", "<oracle>", answers)
	table := viz.Compare(all, "method")
	if len(files) != 8 || table.Err != nil || table.Rows[0][3] != "0.020 ± 0.012†" || len(table.Bold) != 2 || !table.Bold[[2]int{1, 3}] {
		t.Fatalf("of %d files comes\n%v", len(files), table)
	}
	for form, want := range map[string]string{
		table.HTML(): "<b>0.020 ± 0.012†</b>", table.Markdown(): "| **0.020 ± 0.012†** |", table.String(): "0.012†*",
		table.LaTeX(): `\caption{Test RMSE, as the mean`,
		viz.Differences(all.Reference("method", "<oracle>"), "method").String(): "<oracle> − process",
		viz.Results(all.Where("data", "wave").Models()...).String():             "<oracle>",
	} {
		if !strings.Contains(form, want) {
			t.Errorf("%q is not in\n%s", want, form)
		}
	}
	if err := r.Include(t.Context(), "method", "none", t.TempDir()).Err; err == nil || !strings.Contains(err.Error(), files[4].Name()) {
		t.Errorf("an empty folder gives %v", err)
	}
}

func TestAgainstGivesEachDataSetItsAxis(t *testing.T) {
	f := viz.Against(twoMethodsOnTwoSets(), "")
	if f.Err != nil || len(f.Plots) != 2 || f.Plots[0].Title.Text != "wave" || f.Plots[0].Y.Max > 1 || f.Plots[1].Y.Max < 1000 {
		t.Errorf("got %v", f)
	}
}
