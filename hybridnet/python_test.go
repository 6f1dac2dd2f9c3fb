package hybridnet_test

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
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
	"github.com/hybridnet-go/lab/kernels"
)

// pythonDriver gives each request's predictions, or the error that it raised.
const pythonDriver = `
import sys

def answer(request: Json) -> Json:
    try:
        return {"Values": Model(request["Path"]).predict(np.array(request["Rows"], float)).ravel().tolist()}
    except Exception as error:
        return {"Error": repr(error)}

print(json.dumps([answer(request) for request in json.load(sys.stdin)]))
`

// pythonRequest is a model's file, and rows for it to predict.
type pythonRequest struct {
	Path string
	Rows [][]string // JSON has no NaN
}

// pythonAnswer has one of its fields set.
type pythonAnswer struct {
	Values []float64
	Error  string
}

func requestOf(path string, x mat.Matrix) pythonRequest {
	request := pythonRequest{Path: path}
	rows, _ := x.Dims()
	for i := range rows {
		request.Rows = append(request.Rows, strings.Fields(strings.Trim(fmt.Sprint(mat.Row(nil, i, x)), "[]")))
	}
	return request
}

func savedForPython(t *testing.T, m *hn.Model) string {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	check(t, m.Save(path))
	return path
}

func manualsReader(t *testing.T) string {
	_, code, _ := strings.Cut(string(must(os.ReadFile("../docs/python.md"))(t)), "```python\n")
	code, _, _ = strings.Cut(code, "```")
	return code
}

func askPython(t *testing.T, reader string, requests []pythonRequest) (answers []pythonAnswer) {
	python := cmp.Or(os.Getenv("HYBRIDNET_PYTHON"), "python3")
	if err := exec.CommandContext(t.Context(), python, "-c", "import numpy, safetensors").Run(); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("%s cannot import numpy and safetensors (%v); name an interpreter that can in HYBRIDNET_PYTHON", python, err)
	}
	cmd := exec.CommandContext(t.Context(), python, "-c", reader+pythonDriver)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(must(json.Marshal(requests))(t)), t.Output()
	check(t, json.Unmarshal(must(cmd.Output())(t), &answers))
	return answers
}

func wantAnswer(t *testing.T, what string, got pythonAnswer, want *mat.Dense) {
	t.Helper()
	if mat.Equal(want.RowView(0), want.RowView(1)) {
		t.Errorf("%s predicts the same whatever its inputs, which tests nothing", what)
	}
	if got.Error != "" {
		t.Errorf("%s: %s", what, got.Error)
		return
	}
	wantValues(t, what, want, got.Values, 1e-4)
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

func TestPythonOnEachKindOfColumn(t *testing.T) {
	var requests []pythonRequest
	var wanted []*mat.Dense
	file := awkwardTable(t)
	scalings := []datasets.Scaling{"", datasets.Standard, datasets.MinMax, datasets.Quantile}
	for _, scaling := range scalings {
		src := datasets.Split{Source: file, Scaling: scaling}
		m := fit(t, hn.Run{Data: src, Net: hn.Net{hn.Nystrom{Landmarks: 16}}, Epochs: 3, Batch: 16, Trainer: hn.Adam{Rate: 0.03}})
		x := awkwardRows(t, src)
		requests, wanted = append(requests, requestOf(savedForPython(t, m), x)), append(wanted, must(m.Predict(x))(t))
	}
	for i, got := range askPython(t, manualsReader(t), requests) {
		wantAnswer(t, fmt.Sprintf("the scaling %q", scalings[i]), got, wanted[i])
	}
	for i, got := range askPython(t, firstReleasesReader, requests) {
		if got.Error != "KeyError('columns')" {
			t.Errorf("with the scaling %q, the first release's reader gives %v", scalings[i], got)
		}
	}
}

// firstReleasesReader is the code that docs/python.md had then, of which users have copies.
//
//go:embed testdata/first-release-reader.txt
var firstReleasesReader string

func TestPythonOnAModelOfTheFirstRelease(t *testing.T) {
	const folder = "../internal/check/released/testdata/format1/"
	m := must(hn.Load(folder + "model.safetensors"))(t)
	x := mat.NewDense(2, len(m.Columns),
		slices.Concat(make([]float64, len(m.Columns)), slices.Repeat([]float64{1}, len(m.Columns))))
	requests := []pythonRequest{requestOf(folder+"model.safetensors", x), requestOf(savedForPython(t, m), x)}
	for _, reader := range []string{manualsReader(t), firstReleasesReader} {
		for _, got := range askPython(t, reader, requests) {
			wantAnswer(t, "the model", got, must(m.Predict(x))(t))
		}
	}
}

func TestPythonRefusesWhatItDoesNotKnow(t *testing.T) {
	src := curves(50)
	file := must(os.ReadFile(savedForPython(t, fit(t, hn.Run{Data: src, Net: hn.Net{}, Trainer: hn.Ridge{}}))))(t)
	// Each edit keeps the length of the file's header.
	edits := [][2]string{
		{`"hybridnet_format":"2"`, `"hybridnet_format":"9"`},
		{`{\"inputs\":[`, `{\"tokens\":[`},
		{`\"linear\"`, `\"spline\"`},
		{`\"low\"`, `\"mid\"`},
		{`\"target_scales\":[{\"name\"`, `\"target_scales\":[{\"link\"`},
	}
	var requests []pythonRequest
	for _, edit := range edits {
		path := filepath.Join(t.TempDir(), "edited.safetensors")
		check(t, os.WriteFile(path, bytes.Replace(file, []byte(edit[0]), []byte(edit[1]), 1), 0o600))
		requests = append(requests, requestOf(path, src.X))
	}
	for i, got := range askPython(t, manualsReader(t), requests) {
		if !strings.HasPrefix(got.Error, "NotImplementedError") {
			t.Errorf("with %s, the error is %q", edits[i][1], got.Error)
		}
	}
}

func TestPythonRefusesTheLayersThatItLacks(t *testing.T) {
	scaled, quadratic := kernels.Product{kernels.Amplitude{Value: 4}, kernels.RBF{}}, kernels.RationalQuadratic{}
	lacking := hn.Net{
		snakeFormula, hn.Net{}, hn.Net{hn.Tanh}, hn.Residual{hn.Tanh}, hn.Parallel{Branches: hn.Net{hn.Net{hn.Tanh}}},
		hn.RFF{PerColumn: true}, hn.RFF{Kernel: scaled, Features: 4}, hn.Fastfood{Kernel: quadratic, Features: 4},
		hn.Nystrom{Kernel: scaled, Landmarks: 3}, hn.Nystrom{Kernel: cauchyFormula, Landmarks: 3},
		hn.Nystrom{Kernel: kernels.Periodic{}, Landmarks: 3},
	}
	var requests []pythonRequest
	for _, l := range lacking {
		requests = append(requests, requestOf(savedForPython(t, fit(t, tiny(l))), normals(4, 4)))
	}
	for i, got := range askPython(t, manualsReader(t), requests) {
		if !strings.HasPrefix(got.Error, "NotImplementedError") {
			t.Errorf("with %#v, the error is %q", lacking[i], got.Error)
		}
	}
}

func TestPythonPredictsOrRefusesEachHead(t *testing.T) {
	src := curves(50)
	under := func(head hn.Head) hn.Run {
		return hn.Run{Data: src, Net: hn.Net{}, Head: head, Trainer: hn.Adam{Rate: 0.1}, Epochs: 2}
	}
	known := []hn.Run{under(hn.Huber{}), under(hn.MeanVariance{}), under(hn.LossFormula{Expr: "abs(z - y)"})}
	lacking := []hn.Run{under(hn.Quantiles{}), under(hn.GP{}), under(hn.KernelRidge{}), hn.Ensemble(known...)}
	var requests []pythonRequest
	var wanted []*mat.Dense
	for _, r := range slices.Concat(known, lacking) {
		m := fit(t, r)
		requests, wanted = append(requests, requestOf(savedForPython(t, m), src.X)), append(wanted, must(m.Predict(src.X))(t))
	}
	for i, got := range askPython(t, manualsReader(t), requests) {
		if i < len(known) {
			wantAnswer(t, fmt.Sprintf("%T", known[i].Head), got, wanted[i])
		} else if !strings.HasPrefix(got.Error, "NotImplementedError") {
			t.Errorf("with the head %T, the error is %q", lacking[i-len(known)].Head, got.Error)
		}
	}
}

func TestThePythonOfTheManual(t *testing.T) {
	file, dense := clinic(t), hn.Dense{Units: 5, Activation: hn.Tanh}
	nystrom := func(k kernels.Kernel) hn.Nystrom { return hn.Nystrom{Kernel: k, Landmarks: 4} }
	on := func(src datasets.Source, net ...hn.Layer) hn.Run {
		return hn.Run{Data: src, Net: net, Epochs: 2, Batch: 16, Trainer: hn.Adam{Rate: 0.03}}
	}
	regression, images := file, datasets.File{Path: file.Path, Ignore: []string{"id", "weight", "ward"}, Height: 1, Width: 1}
	regression.Target = "weight"
	striped := stripes(60, 3)
	runs := []hn.Run{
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
	var requests []pythonRequest
	var wanted []*mat.Dense
	for _, r := range runs {
		m, x := fit(t, r), rowsOf(t, r.Data).Validation.X
		requests, wanted = append(requests, requestOf(savedForPython(t, m), x)), append(wanted, must(m.Predict(x))(t))
	}
	for i, got := range askPython(t, manualsReader(t), requests) {
		wantAnswer(t, fmt.Sprint("run ", i), got, wanted[i])
	}
}
