package hybridnet_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

const pythonDriver = `
import sys
print(json.dumps([Model(c["Path"]).predict(np.array(c["Rows"], float)).ravel().tolist() for c in json.load(sys.stdin)]))
`

func TestThePythonOfTheManual(t *testing.T) {
	python := cmp.Or(os.Getenv("HYBRIDNET_PYTHON"), "python3")
	if err := exec.CommandContext(t.Context(), python, "-c", "import numpy, safetensors").Run(); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("%s cannot import numpy and safetensors (%v); name an interpreter that can in HYBRIDNET_PYTHON", python, err)
	}
	_, code, _ := strings.Cut(string(must(os.ReadFile("../docs/python.md"))(t)), "```python\n")
	code, _, _ = strings.Cut(code, "```")

	file, dense := clinic(t), hn.Dense{Units: 5, Activation: hn.Tanh}
	nystrom := func(k kernels.Kernel) hn.Nystrom { return hn.Nystrom{Kernel: k, Landmarks: 4} }
	on := func(src datasets.Source, net ...hn.Layer) hn.Run {
		return hn.Run{Data: src, Net: net, Epochs: 2, Batch: 16, Trainer: hn.Adam{Rate: 0.03}}
	}
	regression, images := file, datasets.File{Path: file.Path, Ignore: []string{"id", "weight", "ward"}, Height: 1, Width: 1}
	regression.Target = "weight"
	striped := stripes(60, 3)
	runs := []hn.Run{
		on(file, hn.Dense{Units: 6}, hn.Dropout{Rate: 0.1}, hn.RFF{Features: 20}).Then(hn.Dense{Units: 4, Activation: hn.ReLU}, nystrom(nil)),
		on(datasets.Split{Source: file, Scaling: datasets.Quantile}, hn.RFF{Features: 10, Pairs: true, Kernel: kernels.RBF{Learn: kernels.PerInput}}),
		on(datasets.Split{Source: regression, Scaling: datasets.Log}, hn.Fastfood{Features: 100}, hn.Dense{Units: 3, Activation: hn.Sigmoid}),
		on(datasets.Split{Source: file, Scaling: datasets.MinMax}, hn.Fastfood{Features: 10, Kernel: kernels.Matern{Learn: kernels.Shared}}),
		on(file, dense, hn.Nystrom{Landmarks: 4, Exact: true, Kernel: kernels.RBF{Learn: kernels.Shared}}),
		on(file, dense, hn.Nystrom{Landmarks: 4, Learn: true, Kernel: kernels.RBF{Learn: kernels.Shared}}),
		on(file, dense, hn.Parallel{Branches: hn.Net{nystrom(kernels.Laplacian{Learn: kernels.Shared}), nystrom(kernels.Matern{}), nystrom(kernels.Polynomial{Offset: 1, Learn: kernels.Shared})}}),
		on(file, hn.Parallel{Sum: true, Branches: hn.Net{nystrom(kernels.Linear{}), nystrom(kernels.Laplacian{Euclidean: true}), nystrom(kernels.Matern{Nu: 2.5})}}),
		on(images, dense),
		on(striped, hn.Conv{Filters: 3, Padding: 1}, hn.BatchNorm{Activation: hn.ReLU}, hn.Pool{}, hn.L2Norm{}, nystrom(kernels.ChiSquared{Learn: kernels.Shared}), hn.BatchNorm{}),
		on(striped, hn.Conv{Filters: 3, Size: 2, Stride: 2, Padding: 1}, hn.Tanh, hn.Dropout{Rate: 0.1}, hn.Pool{Size: 3, Stride: 1, Average: true}, hn.Fastfood{Features: 20, Learn: true}),
		on(striped, hn.Conv{Filters: 3, Activation: hn.ReLU}, hn.Nystrom{Landmarks: 4, PerMap: true}),
		on(striped, hn.Nystrom{Kernel: kernels.ChiSquared{Tanh: true}, Landmarks: 4, PerMap: true, ShareW: true}),
		on(striped, hn.Parallel{Branches: hn.Net{hn.Conv{Filters: 2}, hn.Pool{}, nystrom(nil)}}, hn.Conv{Filters: 2, Size: 1}),
	}
	type request struct {
		Path string
		Rows [][]string // JSON has no NaN
	}
	var requests []request
	var wanted []*mat.Dense
	for i, r := range runs {
		m, x := fit(t, r), rowsOf(t, r.Data).Validation.X
		req := request{Path: filepath.Join(t.TempDir(), fmt.Sprint(i))}
		check(t, m.Save(req.Path))
		for row := range rowsOf(t, r.Data).Validation.Rows {
			req.Rows = append(req.Rows, strings.Fields(strings.Trim(fmt.Sprint(mat.Row(nil, row, x)), "[]")))
		}
		requests, wanted = append(requests, req), append(wanted, must(m.Predict(x))(t))
	}
	cmd := exec.CommandContext(t.Context(), python, "-c", code+pythonDriver)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(must(json.Marshal(requests))(t)), t.Output()
	var got [][]float64
	check(t, json.Unmarshal(must(cmd.Output())(t), &got))
	for i, want := range wanted {
		if first := want.At(0, 0); first == want.At(1, 0) {
			t.Errorf("run %d predicts %v whatever its inputs, which tests nothing", i, first)
		}
		wantValues(t, fmt.Sprint("run ", i), want, got[i], 1e-4)
	}
}
