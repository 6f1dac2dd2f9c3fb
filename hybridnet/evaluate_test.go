package hybridnet_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

func fileOf(t testing.TB, text string) datasets.File {
	f := datasets.File{Path: filepath.Join(t.TempDir(), "clinic.csv")}
	if err := os.WriteFile(f.Path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return f
}

// clinic has identifiers that repeat, ties, missing values, and a ward for each row of its last ten.
func clinic(t testing.TB) datasets.File {
	text := []byte("id,age,weight,ward,ill\n")
	for i := range 80 {
		weight, ward := fmt.Sprint(5+float64(i*i%41)/8), []string{"east", "west", ""}[i%3]
		if i%9 == 0 {
			weight = "NA"
		}
		if i >= 70 {
			ward = fmt.Sprint("annex ", i)
		}
		text = fmt.Appendf(text, "%d,%d,%s,%s,%t\n", 100+i/2, 20+i%8*25, weight, ward, i%8 > 3)
	}
	return fileOf(t, string(text))
}

func onFile(src datasets.Source) hn.Run {
	return hn.Run{Data: src, Net: hn.Net{hn.Dense{Units: 4}}, Epochs: 3, Batch: 16}
}

func TestAFileInTheStore(t *testing.T) {
	f, fitter := clinic(t), hn.Fitter{Store: t.TempDir()}
	first := must(fitter.Fit(t.Context(), onFile(f)))(t)
	text := string(must(os.ReadFile(f.Path))(t))
	moved := must(fitter.Fit(t.Context(), onFile(fileOf(t, text))))(t)
	if !moved.FromStore {
		t.Error("a copy of the file is trained on again")
	}
	wantNote(t, moved, `share an identifier ("id") stay in one part`)
	check(t, os.WriteFile(f.Path, []byte(strings.Replace(text, "NA", "9", 1)), 0o600))
	if changed := must(fitter.Fit(t.Context(), onFile(f)))(t); changed.FromStore || changed.Key == first.Key {
		t.Error("a changed file comes from the store")
	}

	check(t, os.Remove(f.Path))
	m := reloaded(t, first)
	must(m.Predict(mat.NewDense(1, 3, []float64{30, math.NaN(), 1})))(t)
	further := hn.Run{From: m, Net: hn.Net{hn.Dense{Units: 2}}, Epochs: 1}
	_, err := hn.Fit(t.Context(), further)
	wantError(t, err, f.Path, "give a datasets.File")
	further.Data = fileOf(t, text)
	fit(t, further)
}

func TestAFileTravelsAsItsPath(t *testing.T) {
	f := clinic(t)
	f.Group = "id"
	r := onFile(datasets.Split{Source: f, Folds: 3, Fold: 2, PerClass: 9})
	b := sent(t, r)
	arrived := must(b.Runs())(t)[0]
	if there, here := fit(t, arrived), fit(t, r); len(b.Parts) > 0 || there.Key != here.Key || there.Test.Loss != here.Test.Loss {
		t.Errorf("it goes with %d parts, and gives the key %s for %s", len(b.Parts), there.Key, here.Key)
	}
	check(t, os.WriteFile(f.Path, append(must(os.ReadFile(f.Path))(t), "1,2,3,east,true\n"...), 0o600))
	_, err := hn.Fit(t.Context(), arrived)
	wantError(t, err, f.Path+" has changed")
}

func TestEvaluateMatchesAFilesColumns(t *testing.T) {
	f := clinic(t)
	m := reloaded(t, fit(t, onFile(f)))
	east, nan := float64(slices.Index(m.Columns[2].Levels, "east")), math.NaN()
	for name, c := range map[string]struct {
		text   string
		rows   []float64
		labels []int
		note   string
	}{
		"in another order": {
			"Ward;ill;weight;age;new\neast;TRUE;6,5;30;1\nnorth;;7;40;1\n", []float64{30, 6.5, east, 40, 7, nan}, []int{1, -1},
			`unseen in training, which are taken for missing: "north" (1 row)`,
		},
		"without a column": {"age,ward\n30,east\n", []float64{30, nan, east}, nil, `makes the predictions worse: "weight"`},
		"without a header": {"7,30,6.5,east\n", []float64{30, 6.5, east}, nil, "matched by position"},
		"with a new class": {
			"age,weight,ward,ill\n30,6.5,east,maybe\n30,6.5,east,false\n", []float64{30, 6.5, east, 30, 6.5, east}, []int{-1, 0},
			`not scored: "maybe"`,
		},
	} {
		later := fileOf(t, c.text)
		later.AllowMissingColumns = name == "without a column"
		p := must(m.Evaluate(t.Context(), later))(t)
		want := must(m.Predict(mat.NewDense(len(c.rows)/3, 3, c.rows)))(t)
		if !mat.EqualApprox(p.Values, want, 1e-6) || !slices.Equal(p.Labels, c.labels) ||
			!strings.Contains(strings.Join(p.Notes, " "), c.note) {
			t.Errorf("%s: got %v with the labels %v and the notes %q, want %v", name, p.Values, p.Labels, p.Notes, want)
		}
		if at := slices.IndexFunc(c.labels, func(label int) bool { return label >= 0 }); at >= 0 {
			wantNear(t, name, p.Score.Loss, -math.Log(want.At(at, c.labels[at])), 1e-5)
		} else if !math.IsNaN(p.Score.Accuracy) {
			t.Errorf("%s: the score is %v", name, p.Score)
		}
	}
	for text, words := range map[string]string{
		"p,q\n1,2\n": "none of the columns", "1,2\n3,4\n": "have no names", "age,weight,ward\n30,6,east\nold,6,east\n": "line 3",
		"age,ward\n30,east\n": `lacks the columns "weight"`,
	} {
		_, err := m.Evaluate(t.Context(), fileOf(t, text))
		wantError(t, err, "clinic.csv", words)
	}
	if p := must(m.Evaluate(t.Context(), fileOf(t, string(must(os.ReadFile(f.Path))(t)))))(t); len(p.Rows) != 8 ||
		!(math.Abs(p.Score.Loss-m.Test.Loss) <= 1e-6) {
		t.Errorf("the file that it was trained on scores %v on the rows %v, want %v", p.Score, p.Rows, m.Test)
	}
}

func TestEvaluateFromManyGoroutines(t *testing.T) {
	m, f := fit(t, onFile(clinic(t))), fileOf(t, "age,weight,ward\n30,6.5,east\n")
	want := must(m.Evaluate(t.Context(), f))(t)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if got, err := m.Evaluate(t.Context(), f); err != nil || !mat.Equal(got.Values, want.Values) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
	all.Wait()
}

// FuzzLoad changes a model's description and gives it true checksums, as another program's file would have.
func FuzzLoad(f *testing.F) {
	var tensors []map[string]safetensors.Tensor
	path := filepath.Join(f.TempDir(), "model")
	for i, r := range []hn.Run{
		onFile(datasets.Split{Source: clinic(f), Scaling: datasets.Quantile}),
		onFile(datasets.Titanic).Then(hn.Parallel{
			Branches: hn.Net{hn.Nystrom{Landmarks: 2}, hn.RFF{Features: 2}, hn.Fastfood{Features: 2}},
		}),
		pictures(hn.Conv{Filters: 2, Padding: 1}, hn.BatchNorm{}, hn.Pool{}, hn.ReLU, hn.L2Norm{},
			hn.Nystrom{Landmarks: 2, PerMap: true}),
	} {
		m, err := hn.Fit(f.Context(), r)
		if err != nil || m.Save(path) != nil {
			f.Fatal(err)
		}
		content, _ := os.ReadFile(path)
		header, err := safetensors.ReadHeader(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			f.Fatal(err)
		}
		all, _ := header.ReadAll(bytes.NewReader(content))
		tensors = append(tensors, all)
		description := header.Metadata["model"]
		f.Add(description, uint8(i))
		for _, at := range regexp.MustCompile(`":(\d+)[,}]`).FindAllStringSubmatchIndex(description, -1) {
			f.Add(description[:at[2]]+"-1"+description[at[3]:], uint8(i))
			f.Add(description[:at[2]]+"2000000000"+description[at[3]:], uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, description string, which uint8) {
		var content bytes.Buffer
		if safetensors.Write(&content, map[string]string{"hybridnet_format": "1", "model": description},
			tensors[int(which)%len(tensors)]) != nil {
			return
		}
		check(t, os.WriteFile(path, content.Bytes(), 0o600))
		m, err := hn.Load(path)
		if err != nil {
			return
		}
		_, _, _ = m.Predictions() // either may fail, but not panic
		if y, err := m.Predict(mat.NewDense(1, []int{3, 3, 84}[int(which)%len(tensors)], nil)); err == nil &&
			len(y.RawRowView(0)) != len(m.Classes)+len(m.Targets) {
			t.Errorf("it predicts %v for the classes %q", y, m.Classes)
		}
	})
}
