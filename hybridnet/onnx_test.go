package hybridnet_test

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/onnx"
	stored "github.com/hybridnet-go/lab/internal/model/runs"
	"github.com/hybridnet-go/lab/kernels"
)

// python returns a command of an interpreter that has the packages, or skips the test.
func python(t *testing.T, packages string, args ...string) *exec.Cmd {
	path := cmp.Or(os.Getenv("HYBRIDNET_PYTHON"), "python3")
	if err := exec.CommandContext(t.Context(), path, "-c", "import "+packages).Run(); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("%s cannot import %s (%v); name an interpreter that can in HYBRIDNET_PYTHON", path, packages, err)
	}
	return exec.CommandContext(t.Context(), path, args...)
}

func savedFile(t *testing.T, m *hn.Model) string {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	check(t, m.Save(path))
	return path
}

func exportTo(t *testing.T, w io.Writer, m *hn.Model) error {
	return onnx.Write(w, must(model.Load(savedFile(t, m), stored.Decoder()))(t))
}

// An export is an ONNX file, with inputs for it as text, and the outputs that the model gives.
type export struct {
	Path   string
	Inputs map[string][]string
	name   string
	want   *mat.Dense
}

// exports gathers models, so that one process of ONNX Runtime can try them all.
type exports struct {
	t   *testing.T
	cmd *exec.Cmd
	all []export
}

func newExports(t *testing.T) *exports {
	return &exports{t: t, cmd: python(t, "onnx, onnxruntime", "testdata/onnx_runner.py")}
}

func (e *exports) add(name string, m *hn.Model, x mat.Matrix) *export {
	t := e.t
	one := export{filepath.Join(t.TempDir(), "model.onnx"), map[string][]string{}, name, must(m.Predict(x))(t)}
	var file bytes.Buffer
	if err := exportTo(t, &file, m); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	check(t, os.WriteFile(one.Path, file.Bytes(), 0o600))
	rows, columns := x.Dims()
	for i := range rows * columns {
		c, value := datasets.Column{Name: "pixels"}, x.At(i/columns, i%columns)
		if m.Columns != nil {
			c = m.Columns[i%columns]
		}
		text := fmt.Sprint(value)
		if c.Levels != nil {
			text = ""
			if !math.IsNaN(value) {
				text = c.Levels[int(value)]
			}
		}
		one.Inputs[c.Name] = append(one.Inputs[c.Name], text)
	}
	e.all = append(e.all, one)
	return &e.all[len(e.all)-1]
}

func (e *exports) fit(name string, r hn.Run) {
	e.add(name, fit(e.t, r), rowsOf(e.t, r.Data).Validation.X)
}

type runtimeAnswer struct {
	Output, Error string
	Values        []float64
	Metadata      map[string]string
}

// check requires ONNX Runtime to agree with each model.
func (e *exports) check() (answers []runtimeAnswer) {
	t := e.t
	e.cmd.Stdin, e.cmd.Stderr = bytes.NewReader(must(json.Marshal(e.all))(t)), t.Output()
	check(t, json.Unmarshal(must(e.cmd.Output())(t), &answers))
	for i, one := range e.all {
		if mat.Max(one.want.ColView(0)) == mat.Min(one.want.ColView(0)) {
			t.Errorf("%s predicts the same whatever its inputs, which tests nothing", one.name)
		}
		if answers[i].Error != "" {
			t.Errorf("%s: %s", one.name, answers[i].Error)
			continue
		}
		wantValues(t, one.name, one.want, answers[i].Values, 1e-4)
	}
	return answers
}

// awkwardTable has a column of each kind that the preprocessing treats in its own way.
func awkwardTable(t *testing.T) datasets.File {
	r, text := rand.New(rand.NewPCG(1, 2)), []byte("when,stamp,tail,wild,marked,fixed,y\n")
	for i := range 300 {
		when := time.Date(2020, 1, 1, 31*i, 0, 0, 0, time.UTC)
		stamp, tail, wild, marked := r.IntN(1e5), 3*r.NormFloat64(), r.NormFloat64(), 5+r.Float64()
		y := float64(stamp)/1e5 + tail/3 + wild + marked + 3*math.Sin(float64(when.Hour())*math.Pi/6)
		if i%50 == 0 {
			wild = 1e6 * r.NormFloat64()
		}
		if i%10 == 3 {
			marked = -999
		}
		text = fmt.Appendf(text, "%s,%d,%.9g,%.4f,%.3f,%d,%.4f\n", when.Format(time.DateTime), 17e11+stamp, 5+math.Exp(tail), wild,
			marked, 7+i/290, y)
	}
	f := fileOf(t, string(text))
	f.Time, f.Numbers = "when", []string{"stamp", "fixed"}
	return f
}

// awkwardRows returns test rows of that table, and then rows that lack or overdo one value each.
func awkwardRows(t *testing.T, src datasets.Source) *mat.Dense {
	x := mat.DenseCopyOf(rowsOf(t, src).Test.X)
	_, columns := x.Dims()
	for j := range columns {
		x.Set(2+j, j, math.NaN())
		x.Set(2+columns+j, j, x.At(0, j)+20)
	}
	x.Set(1, columns-2, -999)
	return x
}

func TestExportOfEachKindOfColumn(t *testing.T) {
	e, file := newExports(t), awkwardTable(t)
	for _, scaling := range []datasets.Scaling{"", datasets.Standard, datasets.MinMax, datasets.Quantile} {
		src := datasets.Split{Source: file, Scaling: scaling}
		m := fit(t, hn.Run{Data: src, Net: hn.Net{hn.Nystrom{Landmarks: 16}}, Epochs: 3, Batch: 16, Trainer: hn.Adam{Rate: 0.03}})
		e.add(fmt.Sprintf("the scaling %q", scaling), m, awkwardRows(t, src))
	}
	old := must(hn.Load("../internal/check/released/testdata/format1/model.safetensors"))(t)
	e.add("a model of the first release", old, mat.NewDense(2, len(old.Columns),
		slices.Concat(make([]float64, len(old.Columns)), slices.Repeat([]float64{1}, len(old.Columns)))))
	e.check()
}

func TestExportTakesWordsAndGapsByName(t *testing.T) {
	var text strings.Builder
	text.WriteString("probabilities,_1,colour,y\n")
	for i := range 120 {
		fmt.Fprintf(&text, "%d,%s,%s,%s\n", i%7, []string{"1", "2.5", "", "4"}[i%4], []string{"red", "Green", "", "bleu é"}[i%5%4],
			[]string{"no", "yes", "no"}[i%5%3])
	}
	m := must(fit(t, hn.Run{Data: fileOf(t, text.String()), Net: hn.Net{}, Trainer: hn.Adam{Rate: 0.1}, Epochs: 3}).WithThreshold(0.25))(t)
	var records []map[string]any
	for _, colour := range []any{"red", "Green", "bleu é", nil, nil} {
		records = append(records, map[string]any{"probabilities": 3, "_1": nil, "colour": colour})
	}
	e := newExports(t)
	e.add("words", m, must(m.Rows(records...))(t)).Inputs["colour"] = []string{"RED", " Green", "bleu é", "", "never seen"}
	got := e.check()[0]
	if got.Output != "probabilities_" || got.Metadata["classes"] != `["no","yes"]` || got.Metadata["threshold"] != "0.25" {
		t.Errorf("the output is %q, and the metadata %q", got.Output, got.Metadata)
	}
}

func TestExportOfEveryLayer(t *testing.T) {
	e := newExports(t)
	for name, c := range layers {
		r := tiny(positive, c.layer)
		if !strings.Contains(fmt.Sprintf("%#v", c.layer), "hybridnet_test.") {
			e.fit(name, r)
		} else if err := exportTo(t, io.Discard, fit(t, r)); !errors.Is(err, onnx.ErrOwnCode) {
			t.Errorf("%s has Go code, and its export gives %v", name, err)
		}
	}
	e.fit("every function", tiny(hn.Formula{Expr: "where(x < 0, erf(x) + atan(x), softplus(x) - cos(x)) + " +
		"min(abs(x), 1)*sigmoid(x) + tanh(max(x, 0)) + sqrt(1 + x*x)*sin(x)/exp(mean(x)) + log(cosh(x))"}))
	file, dense := clinic(t), hn.Dense{Units: 5, Activation: hn.Tanh}
	nystrom := func(k kernels.Kernel) hn.Nystrom { return hn.Nystrom{Kernel: k, Landmarks: 4} }
	on := func(src datasets.Source, net ...hn.Layer) hn.Run {
		return hn.Run{Data: src, Net: net, Epochs: 2, Batch: 16, Trainer: hn.Adam{Rate: 0.03}}
	}
	regression, images := file, datasets.File{Path: file.Path, Ignore: []string{"id", "weight", "ward"}, Height: 1, Width: 1}
	regression.Target = "weight"
	striped := stripes(60, 3)
	nets := []hn.Run{
		on(file, hn.Dense{Units: 6}, hn.Dropout{Rate: 0.1}, hn.RFF{Features: 20}).Then(hn.Dense{Units: 4, Activation: hn.ReLU},
			nystrom(nil)),
		on(datasets.Split{Source: file, Scaling: datasets.Quantile},
			hn.RFF{Features: 10, Pairs: true, Kernel: kernels.RBF{Learn: kernels.PerInput}}),
		on(datasets.Split{Source: regression, Scaling: datasets.Log}, hn.Fastfood{Features: 100},
			hn.Dense{Units: 3, Activation: hn.Sigmoid}),
		on(datasets.Split{Source: file, Scaling: datasets.MinMax},
			hn.Fastfood{Features: 10, Kernel: kernels.Matern{Learn: kernels.Shared}}),
		on(file, dense, hn.Nystrom{Landmarks: 4, Exact: true, Kernel: kernels.RBF{Learn: kernels.Shared}}),
		on(file, dense, hn.Nystrom{Landmarks: 4, Learn: true, Kernel: kernels.RBF{Learn: kernels.Shared}}),
		on(file, dense, hn.Parallel{
			Branches: hn.Net{
				nystrom(kernels.Laplacian{Learn: kernels.Shared}), nystrom(kernels.Matern{}),
				nystrom(kernels.Polynomial{Offset: 1, Learn: kernels.Shared}),
			},
		}),
		on(file, hn.Parallel{
			Sum: true, Branches: hn.Net{
				nystrom(kernels.Linear{}), nystrom(kernels.Laplacian{Euclidean: true}), nystrom(kernels.Matern{Nu: 2.5}),
			},
		}),
		on(images, dense),
		on(file, hn.Dense{Units: 5, Activation: hn.GELU, SpectralNorm: 0.9}, hn.LayerNorm{}, hn.SiLU),
		on(striped, hn.Conv{Filters: 3, Activation: hn.SiLU}, hn.LayerNorm{}),
		on(striped, hn.Conv{Filters: 3, Padding: 1}, hn.BatchNorm{Activation: hn.ReLU}, hn.Pool{}, hn.L2Norm{},
			nystrom(kernels.ChiSquared{Learn: kernels.Shared}), hn.BatchNorm{}),
		on(striped, hn.Conv{Filters: 3, Size: 2, Stride: 2, Padding: 1}, hn.Tanh, hn.Dropout{Rate: 0.1},
			hn.Pool{Size: 3, Stride: 1, Average: true}, hn.Fastfood{Features: 20, Learn: true}),
		on(striped, hn.Conv{Filters: 3, Activation: hn.ReLU}, hn.Nystrom{Landmarks: 4, PerMap: true}),
		on(striped, hn.Nystrom{Kernel: kernels.ChiSquared{Tanh: true}, Landmarks: 4, PerMap: true, ShareW: true}),
		on(striped, hn.Parallel{Branches: hn.Net{hn.Conv{Filters: 2}, hn.Pool{}, nystrom(nil)}}, hn.Conv{Filters: 2, Size: 1}),
	}
	for i, r := range nets {
		e.fit(fmt.Sprint("net ", i), r)
	}
	e.check()
}

// exportedKernels has each family, and each way to combine them.
var exportedKernels = []kernels.Kernel{
	kernels.RBF{}, kernels.Laplacian{}, kernels.Laplacian{Euclidean: true}, kernels.Matern{Nu: 0.5}, kernels.Matern{},
	kernels.Matern{Nu: 2.5}, kernels.Linear{}, kernels.Polynomial{Degree: 3, Offset: 1}, kernels.ArcCosine{},
	kernels.ArcCosine{Degree: 1}, kernels.ArcCosine{Degree: 2}, kernels.ChiSquared{}, kernels.AdditiveChiSquared{},
	kernels.RationalQuadratic{}, kernels.Periodic{}, kernels.SpectralMixture{Components: 2}, cauchyFormula,
	kernels.Formula{Expr: "exp(-sum(abs(x - y)))*(1 + dot)"},
	kernels.Sum{kernels.Product{kernels.Amplitude{Value: 4}, kernels.RBF{}}, kernels.Columns{Kernel: kernels.Matern{}, Indices: []int{1}}},
}

func TestExportOfEveryKernel(t *testing.T) {
	e, x := newExports(t), normals(60, 3)
	y := mat.NewDense(60, 1, nil)
	x.Apply(func(_, _ int, v float64) float64 { return math.Abs(v) }, x)
	y.Apply(func(i, _ int, _ float64) float64 { return math.Sin(2*x.At(i, 0)) + x.At(i, 1)*x.At(i, 2) }, y)
	src := datasets.Split{Source: datasets.Matrix{X: x, Y: y}, Scaling: datasets.Unscaled}
	for _, k := range exportedKernels {
		e.fit(fmt.Sprintf("Nyström of %#v", k), tiny(positive, hn.Nystrom{Kernel: k, Landmarks: 4}))
		e.fit(fmt.Sprintf("a process of %#v", k), hn.Run{Data: src, Head: hn.GP{Kernel: k}})
		e.fit(fmt.Sprintf("a machine of %#v", k), hn.Run{Data: src, Head: hn.KernelRidge{Kernel: k, Alpha: 1e-5}}) // so small that it is in float64
	}
	e.check()
}

func TestExportOfEveryHead(t *testing.T) {
	e, values, classes := newExports(t), curves(80), clinic(t)
	under := func(src datasets.Source, head hn.Head) hn.Run {
		return hn.Run{Data: src, Net: hn.Net{positive}, Head: head, Trainer: hn.Adam{Rate: 0.1}, Epochs: 2}
	}
	quantiles := under(values, hn.Quantiles{0.1, 0.3, 0.8})
	all := []hn.Run{
		under(values, nil), under(values, hn.Huber{}), under(values, hn.MeanVariance{}),
		under(values, hn.LossFormula{Expr: "abs(z - y)"}), under(values, hn.Quantiles{}), quantiles,
		under(values, hn.GP{}), under(values, hn.GP{Kernel: kernels.Linear{}}), under(classes, hn.GP{}),
		{Data: values, Head: hn.GP{}}, {Data: values, Head: hn.GP{Landmarks: 10}}, {Data: values, Head: hn.GP{VaryingNoise: true}},
		{Data: values, Head: hn.KernelRidge{}}, {Data: classes, Head: hn.KernelRidge{Learn: kernels.PerInput}},
		{Data: classes, Head: hn.KernelRidge{Learn: kernels.FullMatrix}}, {Data: stripes(60, 3), Head: hn.KernelRidge{}},
	}
	for i, r := range all {
		e.fit(fmt.Sprintf("run %d, under %#v", i, r.Head), r)
	}
	for i, r := range []hn.Run{
		hn.Ensemble(all[:2]...), hn.Ensemble(all[2], all[9]), hn.Ensemble(quantiles, quantiles.Reseed(1)), hn.Auto(classes),
	} {
		m := fit(t, r)
		e.add(fmt.Sprint("ensemble ", i), m, rowsOf(t, m.Run.Data).Test.X)
	}
	e.check()
}

func TestExportTakesManyRowsInPieces(t *testing.T) {
	e := newExports(t)
	m := fit(t, tiny(hn.Dense{Units: 200}, hn.Nystrom{Kernel: kernels.Laplacian{}, Landmarks: 30}))
	e.add("three pieces", m, normals(1500, 4))
	if file := must(os.ReadFile(e.all[0].Path))(t); !bytes.Contains(file, []byte("Loop")) {
		t.Error("the graph has no loop")
	}
	e.check()
}

// firstReleasesReader is the Python that the manual had then, of which users have copies.
//
//go:embed testdata/first-release-reader.txt
var firstReleasesReader string

func TestTheFirstReleasesPythonRefusesANewTable(t *testing.T) {
	path := savedFile(t, fit(t, hn.Run{Data: awkwardTable(t), Net: hn.Net{}}))
	script := firstReleasesReader + fmt.Sprintf("\nModel(%q).predict(np.zeros((1, 6)))", path)
	said, err := python(t, "numpy, safetensors", "-c", script).CombinedOutput()
	if err == nil || !bytes.Contains(said, []byte("KeyError: 'columns'")) {
		t.Errorf("it says %s", said)
	}
}
