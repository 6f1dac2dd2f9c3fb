package datasets_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// counting has i and −i in row i, whose class is i%2.
func counting(rows int) datasets.Matrix {
	m, x := datasets.Matrix{Labels: make([]int, rows)}, mat.NewDense(rows, 2, nil)
	for i := range rows {
		x.SetRow(i, []float64{float64(i), -float64(i)})
		m.Labels[i] = i % 2
	}
	m.X = x
	return m
}

func TestMatrixIsCopiedAndSplit(t *testing.T) {
	classes := counting(100)
	classes.Classes = []string{"even", "odd", "absent"}
	a, b := load(t, classes), load(t,
		datasets.Split{Source: &datasets.Matrix{Name: "line", X: classes.X, Y: classes.X, Columns: []string{"up", "down"}}, Test: 0.5})
	classes.X.(*mat.Dense).Zero()
	for _, d := range []*datasets.Data{a, b} {
		for _, part := range []datasets.Part{d.Train, d.Validation, d.Test} {
			for i, row := range part.Rows {
				if part.X.At(i, 1) != -float64(row) || d == a && part.Labels[i] != row%2 ||
					d == b && (part.Y.At(i, 1) != -float64(row) || part.Labels != nil) {
					t.Fatalf("%s: row %d is not as it was given", d.Name, row)
				}
			}
		}
		if all := slices.Concat(d.Train.Rows, d.Validation.Rows, d.Test.Rows); len(all) != 100 ||
			len(slices.Compact(slices.Sorted(slices.Values(all)))) != 100 {
			t.Errorf("%s: the parts have the rows %v", d.Name, all)
		}
	}
	if len(a.Test.Rows) != 10 || a.Columns[1].Name != "x1" || !slices.Equal(a.Classes, classes.Classes) || a.Targets != nil {
		t.Errorf("got %+v", a)
	}
	if len(b.Test.Rows) != 50 || b.Columns[1].Name != "down" || !slices.Equal(b.Targets, []string{"y0", "y1"}) || b.Classes != nil {
		t.Errorf("got %+v", b)
	}
}

func TestBadMatricesAndScalingsAreNamed(t *testing.T) {
	edited := func(edit func(*datasets.Matrix)) datasets.Matrix {
		m := counting(20)
		edit(&m)
		return m
	}
	for words, src := range map[string]datasets.Source{ // the words are parted by |
		"X is nil":               datasets.Matrix{X: (*mat.Dense)(nil)},
		"X is empty":             datasets.Matrix{X: &mat.Dense{}},
		"either":                 edited(func(m *datasets.Matrix) { m.Labels = nil }),
		"Labels|Matrix.Y":        edited(func(m *datasets.Matrix) { m.Y = m.X }),
		"3 Labels|20 rows":       edited(func(m *datasets.Matrix) { m.Labels = m.Labels[:3] }),
		"row 4 is -1":            edited(func(m *datasets.Matrix) { m.Labels[4] = -1 }),
		"row 4 is 1000000|19":    edited(func(m *datasets.Matrix) { m.Labels[4] = 1e6 }),
		"row 4 is 2|above 1":     edited(func(m *datasets.Matrix) { m.Labels[4], m.Classes = 2, []string{"a", "b"} }),
		"two classes":            edited(func(m *datasets.Matrix) { clear(m.Labels) }),
		"Inf|row 3, column 1":    edited(func(m *datasets.Matrix) { m.X.(*mat.Dense).Set(3, 1, math.Inf(1)) }),
		"Columns|1 names":        edited(func(m *datasets.Matrix) { m.Columns = []string{"a"} }),
		"Classes|twice":          edited(func(m *datasets.Matrix) { m.Classes = []string{"a", "a"} }),
		"Targets|Matrix.Classes": edited(func(m *datasets.Matrix) { m.Targets = []string{"a", "b"} }),
		"Classes|Matrix.Targets": edited(func(m *datasets.Matrix) { m.Labels, m.Y, m.Classes = nil, m.X, []string{"a", "b"} }),
		"Y is 2×20":              edited(func(m *datasets.Matrix) { m.Labels, m.Y = nil, m.X.T() }),
		"Y has NaN|row 0": edited(func(m *datasets.Matrix) {
			m.Labels, m.Y = nil, mat.NewVecDense(20, slices.Repeat([]float64{math.NaN()}, 20))
		}),
		"2 rows":                 counting(2),
		"Scaling|sturdy":         datasets.Split{Source: counting(20), Scaling: "sturdy"},
		"Scaling|MNIST|is image": datasets.Split{Source: datasets.MNIST, Scaling: datasets.MinMax},
	} {
		_, err := sources.SpecOf(src)
		for word := range strings.SplitSeq(words, "|") {
			if err == nil || !strings.Contains(err.Error(), word) {
				t.Errorf("%q is not in: %v", word, err)
			}
		}
	}
}
