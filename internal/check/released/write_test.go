package released

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	_ "github.com/hybridnet-go/lab/internal/compute/device/cpuonly"
	"github.com/hybridnet-go/lab/internal/search/cluster"
	"github.com/hybridnet-go/lab/kernels"
)

var folder = flag.String("write", "", "a new folder to write this version's files to")

// The runs are code written against the first release, and must not be edited.
func releasedRuns() map[string]hn.Run {
	table := datasets.File{Path: "table.csv", Target: "kind"}
	shallow := hn.Run{Data: datasets.Split{Source: table, Scaling: datasets.Quantile}, Epochs: 3, Trainer: hn.RMSprop{Rate: 0.05},
		Net: hn.Net{hn.Dense{Units: 4, Activation: hn.Sigmoid}, hn.RFF{Features: 6}}}
	deep := shallow.Then(hn.Dropout{Rate: 0.1}, hn.Parallel{Branches: hn.Net{
		hn.RFF{Kernel: kernels.Matern{Learn: kernels.PerInput}, Features: 4, Pairs: true},
		hn.Nystrom{Kernel: kernels.Polynomial{Degree: 2}, Landmarks: 3},
		hn.Nystrom{Kernel: kernels.Laplacian{}, Landmarks: 3, Learn: true},
		hn.Parallel{Sum: true, Branches: hn.Net{hn.Fastfood{Features: 2}, hn.Nystrom{Landmarks: 2, Exact: true}}},
	}})
	deep.Trainer, deep.Schedule = hn.SGD{Rate: 0.3, Momentum: 0.5}, hn.Decay{K: 0.5}

	pixels, labels := mat.NewDense(30, 36, nil), make([]int, 30)
	pixels.Apply(func(i, j int, _ float64) float64 { labels[i] = i % 3; return float64((i*i*7 + j*j*(i%3+1)*11) % 256) }, pixels)
	x, y := mat.NewDense(30, 2, nil), mat.NewVecDense(30, nil)
	x.Apply(func(i, j int, _ float64) float64 { y.SetVec(i, float64(i*i%7)); return float64(i*(i+j)%7) / 4 }, x)
	given := mat.NewDense(2, 2, []float64{0.5, -1, 0.25, 2})

	cut := deep.Keep(2, hn.Custom{Function: scaled{}}, hn.Nystrom{Kernel: cauchy{0.5}, Landmarks: 3}).Thaw(0)
	cut.Trainer, cut.ClassWeights, cut.Smoothing, cut.Watch = hn.SPSA{PerExample: true},
		map[string]float64{"large": 2}, 0.1, hn.Loss
	again := shallow.Retrain(0, hn.Output)
	again.Balanced, again.L2, again.Patience, again.Batch, again.Seed, again.Schedule = true, 0.01, 5, 16, 7, hn.Constant{}
	return map[string]hn.Run{
		"shallow": shallow,
		"deep":    deep,
		"cut":     cut,
		"again":   again,
		"given": {Data: datasets.Split{
			Source: datasets.Matrix{X: x, Y: y, Columns: []string{"a", "b"}, Targets: []string{"c"}}, Folds: 3, Fold: 2, Seed: 3,
			Scaling: datasets.MinMax,
		},
			Net: hn.Net{hn.Nystrom{Given: given}, hn.RFF{Frequencies: given}}, Trainer: hn.Adam{Rate: 0.05}, Epochs: 2},
		"regression": {Data: datasets.File{Path: "table.csv", Target: "weight"}, Trainer: hn.Ridge{},
			Net: hn.Net{hn.Nystrom{Kernel: kernels.ArcCosine{Degree: 1}, Landmarks: 4}}},
		"images": {Data: datasets.Matrix{X: pixels, Labels: labels, Image: datasets.Shape{Height: 6, Width: 6, Channels: 1}},
			Epochs: 3, Trainer: hn.Adam{Rate: 0.05},
			Net: hn.Net{
				hn.Conv{Filters: 2, Padding: 1}, hn.BatchNorm{Activation: hn.ReLU}, hn.Pool{}, hn.Nystrom{
					Kernel: kernels.ChiSquared{}, Landmarks: 2, PerMap: true,
				}, hn.L2Norm{},
			}},
	}
}

// secondRuns are code written against the second release, and must not be edited either.
func secondRuns() map[string]hn.Run {
	values, classes := datasets.File{Path: "table.csv", Target: "weight"}, datasets.File{Path: "table.csv", Target: "kind"}
	snake := hn.Formula{Expr: "x + pow(sin(a*x), 2)/a", Weights: map[string]float64{"a": 1}}
	power := kernels.Formula{Expr: "exp(-positive(g)*r)", Weights: map[string]float64{"g": 0.5}}
	block := hn.Residual{hn.LayerNorm{}, hn.Dense{Units: 3, Activation: hn.GELU, SpectralNorm: 0.9}}
	trained := func(data datasets.Source, head hn.Head, net ...hn.Layer) hn.Run {
		return hn.Run{Data: data, Head: head, Net: net, Trainer: hn.Adam{Rate: 0.05}, Epochs: 3}
	}
	all := map[string]hn.Run{
		"process": {Data: values, Head: hn.GP{VaryingNoise: true, Kernel: kernels.Sum{
			kernels.Matern{}, kernels.Product{kernels.Amplitude{}, kernels.Columns{Kernel: kernels.Periodic{Period: 2}, Names: []string{"length"}}},
		}}},
		"deep process": trained(classes, hn.GP{Landmarks: 5}, hn.Dense{Units: 2}),
		"machine":      {Data: values, Head: hn.KernelRidge{Learn: kernels.FullMatrix}},
		"formula": trained(classes, hn.LossFormula{Expr: "-sum(y*pow(1 - p, 2)*logp)"},
			hn.Dense{Units: 3}, snake, block, hn.Nystrom{Kernel: power, Landmarks: 3}),
		"quantiles": trained(values, hn.Quantiles{0.1, 0.5, 0.9}, hn.RFF{PerColumn: true, Features: 2, Mix: 1}),
		"variance":  trained(values, hn.MeanVariance{}, hn.Dense{Units: 2}),
		"open":      {Data: values, Head: hn.Huber{}, Net: hn.Net{hn.RFF{Features: 4}}, Epochs: 3},
	}
	all["ensemble"] = hn.Ensemble(all["process"], all["machine"], all["variance"])
	return all
}

// writeSecond keeps secondRuns in a store and a plan of their own, and the ensemble in a file as well.
func writeSecond(t *testing.T) {
	all := map[string]uncertainAnswers{}
	var planned []hn.Run
	for _, name := range slices.Sorted(maps.Keys(secondRuns())) {
		r := secondRuns()[name]
		m, err := hn.Fitter{Store: "heads"}.Fit(t.Context(), r)
		check(t, err)
		all[name], planned = uncertainAnswersOf(t, m), append(planned, r)
		if name == "ensemble" {
			check(t, m.Save("ensemble.safetensors"))
		}
	}
	text, err := json.MarshalIndent(all, "", " ")
	check(t, errors.Join(err, os.WriteFile("heads.json", append(text, '\n'), 0o666)))
	w, err := cluster.Write(t.Context(), cluster.Order{Path: "heads", Store: "empty", Runs: planned, Program: true})
	check(t, err)
	check(t, errors.Join(os.Remove(w.Script), os.RemoveAll("heads.jobs"), os.RemoveAll("empty"), os.Remove("heads/.gitignore")))
}

// uncertainAnswers add a regression's deviations.
type uncertainAnswers struct {
	answers
	Deviations []float64
}

func uncertainAnswersOf(t *testing.T, m *hn.Model) uncertainAnswers {
	t.Helper()
	x, err := m.Rows(
		map[string]any{"length": 2.5, "colour": "red", "weight": 50, "kind": "small"},
		map[string]any{"length": nil, "colour": "blue", "weight": 57, "kind": "large"},
	)
	check(t, err)
	p, err := m.Predict(x)
	check(t, err)
	a := uncertainAnswers{answers: answers{m.Key, len(m.History), m.Test.Loss, p.RawMatrix().Data}}
	if len(m.Targets) > 0 {
		deviations, err := m.Deviation(x)
		check(t, err)
		a.Deviations = deviations.RawMatrix().Data
	}
	return a
}

type cauchy struct{ Gamma float64 }

func (k cauchy) Eval(x, y []float64) float64 {
	return 1 / (1 + k.Gamma*math.Pow(floats.Distance(x, y, 2), 2))
}

type scaled struct{}

func (scaled) Size(inputs int) (outputs, weights int) { return inputs, 1 }
func (scaled) Forward(y, x, w []float64)              { floats.ScaleTo(y, 1+w[0], x) }

func init() {
	if err := errors.Join(hn.Register("cauchy/v1", cauchy{}), hn.Register("scaled/v1", scaled{})); err != nil {
		panic(err)
	}
}

// onModel is only in the plan, which holds its parent.
func onModel(t *testing.T) hn.Run {
	m, err := hn.Load("model.safetensors")
	check(t, err)
	r := m.Continue(1)
	r.Data = paused().Data // the file, where it is now
	return r
}

// paused is left in the store after its first epoch, and is the plan's.
func paused() hn.Run {
	return hn.Run{
		Data: datasets.File{Path: "table.csv", Target: "kind"}, Net: hn.Net{hn.Dense{Units: 3}},
		Trainer: hn.Adam{Rate: 0.05}, Epochs: 3,
	}
}

// answers are what a model gave when it was written.
type answers struct {
	Key         string
	Epochs      int
	TestLoss    float64
	Predictions []float64 // of the test rows
}

func answersOf(t *testing.T, m *hn.Model, source datasets.Source) answers {
	t.Helper()
	rows, err := datasets.Load(t.Context(), source)
	check(t, err)
	// The rows are those that the model was tested on, which today's split may have in any part.
	byNumber := map[int][]float64{}
	for _, part := range []datasets.Part{rows.Train, rows.Validation, rows.Test} {
		for i, number := range part.Rows {
			byNumber[number] = mat.Row(nil, i, part.X)
		}
	}
	numbers := testRows(t, m)
	x := mat.NewDense(len(numbers), len(byNumber[numbers[0]]), nil)
	for i, number := range numbers {
		x.SetRow(i, byNumber[number])
	}
	p, err := m.Predict(x)
	check(t, err)
	return answers{m.Key, len(m.History), m.Test.Loss, p.RawMatrix().Data}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWrite(t *testing.T) {
	if *folder == "" {
		t.Skip("there is no -write")
	}
	check(t, os.Mkdir(*folder, 0o777))
	t.Chdir(*folder)
	table := []byte("length,colour,weight,kind\n")
	for i := range 40 {
		length := fmt.Sprintf("%.2f", 2+math.Sin(float64(i*i))+float64(i%2))
		if i%9 == 4 {
			length = "NA"
		}
		table = fmt.Appendf(table, "%s,%s,%.1f,%s\n", length, []string{"red", "green", "blue"}[i%3], 50+9*math.Cos(float64(i)),
			[]string{"small", "large"}[i%2])
	}
	check(t, os.WriteFile("table.csv", table, 0o666))

	all := map[string]answers{}
	for name, r := range releasedRuns() {
		m, err := hn.Fitter{Store: "store"}.Fit(t.Context(), r)
		check(t, err)
		all[name] = answersOf(t, m, r.Data)
		if name == "deep" {
			check(t, m.Save("model.safetensors"))
		}
	}
	if _, err := (hn.Fitter{Store: "store", Pause: 1}).Fit(t.Context(), paused()); !errors.Is(err, hn.ErrUnfinished) {
		t.Fatal(err)
	}
	for name, r := range map[string]hn.Run{"paused": paused(), "on a model": onModel(t)} {
		m, err := hn.Fit(t.Context(), r)
		check(t, err)
		all[name] = answersOf(t, m, r.Data)
	}
	text, err := json.MarshalIndent(all, "", " ")
	check(t, errors.Join(err, os.WriteFile("answers.json", append(text, '\n'), 0o666)))

	planned := []hn.Run{paused(), onModel(t)}
	for _, name := range slices.Sorted(maps.Keys(releasedRuns())) {
		planned = append(planned, releasedRuns()[name])
	}
	w, err := cluster.Write(t.Context(), cluster.Order{Path: "runs", Store: "store", Runs: planned, Program: true})
	check(t, err)
	check(t, errors.Join(os.Remove(w.Script), os.RemoveAll("runs.jobs"), os.Remove("store/.gitignore")))
	writeSecond(t)
}
