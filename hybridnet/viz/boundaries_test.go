package viz

import (
	"image"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// halves has its second class where the second input is over 100.
func halves() datasets.Matrix {
	x, labels := mat.NewDense(400, 2, nil), make([]int, 400)
	for i := range labels {
		x.SetRow(i, []float64{float64(i % 20), 90.5 + float64(i/20)})
		labels[i] = i / 200
	}
	x.Set(7, 0, math.NaN())
	return datasets.Matrix{X: x, Labels: labels, Columns: []string{"east", "north"}, Classes: []string{"low", "high"}}
}

func solved(t *testing.T, src datasets.Source, net ...hybridnet.Layer) *hybridnet.Model {
	t.Helper()
	m, err := hybridnet.Fit(t.Context(), hybridnet.Run{Data: src, Net: append(hybridnet.Net{}, net...), Trainer: hybridnet.Ridge{}})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheBoundaryIsWhereTheModelIsUndecided(t *testing.T) {
	m := solved(t, halves())
	r, err := regionsOf(m)
	if err != nil {
		t.Fatal(err)
	}
	var length float64
	for i := range (gridSide - 1) * (gridSide - 1) {
		for _, piece := range r.border(image.Pt(i%(gridSide-1), i/(gridSide-1))) {
			length += math.Abs(piece[1][0] - piece[0][0])
			chance, err := m.Predict(mat.NewDense(1, 2, piece[0][:]))
			if err != nil || !(math.Abs(chance.At(0, 0)-0.5) <= 0.05) {
				t.Fatalf("at %v on the boundary, Predict gives %v, %v", piece[0], chance, err)
			}
		}
	}
	if want := r.input(0, gridSide-1) - r.input(0, 0); !(math.Abs(length-want) <= 1e-6) {
		t.Errorf("the boundary spans %v of %v", length, want)
	}
}

func TestRegionsHaveTheirClassesColours(t *testing.T) {
	actions := record(Boundaries(solved(t, halves())))
	i := slices.IndexFunc(actions, func(a recorder.Action) bool { _, ok := a.(*recorder.DrawImage); return ok })
	if i < 0 {
		t.Fatal("the plane is not shaded")
	}
	for y, wantBlue := range map[int]bool{0: false, gridSide - 1: true} {
		if red, _, blue, _ := actions[i].(*recorder.DrawImage).Image.At(gridSide/2, y).RGBA(); (blue > red) != wantBlue {
			t.Errorf("row %d of the picture has red %d and blue %d", y, red, blue)
		}
	}
}

func TestBoundariesSayWhatTheyShow(t *testing.T) {
	linear, curved := solved(t, halves()), solved(t, halves(), hybridnet.RFF{Features: 8})
	for f, wants := range map[*Figure][]string{
		Boundaries(linear):         {"east", "north", "low", "high"},
		Boundaries(linear, curved): {"no hidden layer", "RFF", "low", "high"},
	} {
		checkInside(t, f)
		for _, want := range wants {
			if texts := textsOf(f); !slices.Contains(texts, want) {
				t.Errorf("want %q among %q", want, texts)
			}
		}
	}
}

func TestBoundariesRefuse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	if err := solved(t, halves()).Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := hybridnet.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	for want, m := range map[string]*hybridnet.Model{
		"nil":         nil,
		"no epoch":    awkward()["no epoch"][0],
		"two numbers": solved(t, datasets.Titanic),
		"regression":  solved(t, datasets.Matrix{X: halves().X, Y: mat.NewDense(400, 1, mat.Col(nil, 1, halves().X))}),
		"Matrix":      loaded,
	} {
		if err := Boundaries(m).Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
