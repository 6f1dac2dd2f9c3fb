package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func dataFile(t *testing.T, rows int) string {
	text := []byte("id;kind;size;same\n")
	for i := range rows {
		text = fmt.Appendf(text, "r%d;%s;%d,5;1\n", i, []string{"=a", "b"}[i%2], i)
	}
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, append(text, "last;b;NA;1\n"...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func onData(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if got := run(t.Context(), args, &out, &errs); got != status {
		t.Fatalf("%q ends with %d: %s", args, got, &errs)
	}
	return out.String(), errs.String()
}

func TestData(t *testing.T) {
	out, _ := onData(t, 0, "data", dataFile(t, 2), "--target", "kind", "--json")
	var got struct {
		Rows    int
		Task    string
		Classes map[string]int
		Columns []struct {
			Name, Kind string
			Missing    int
		}
	}
	const want = "{3 classification map[=a:1 b:2] [{id ignored 0} {kind target 0} {size number 1} {same ignored 0}]}"
	if err := json.Unmarshal([]byte(out), &got); err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %s, %v", out, err)
	}
	out, _ = onData(t, 0, "data", dataFile(t, 30), "--target", "size")
	for _, words := range []string{
		"30 rows of 4 columns, 1 input", "same ignored constant", "size target 1 values", "decimal comma",
	} {
		if !strings.Contains(strings.Join(strings.Fields(out), " "), words) {
			t.Errorf("the output lacks %q:\n%s", words, out)
		}
	}
	if _, message := onData(t, 1, "data", dataFile(t, 30)); !strings.Contains(message, "File.Target is --target") {
		t.Errorf("a constant target gives %q", message)
	}
}

func TestPredict(t *testing.T) {
	path, model, output := dataFile(t, 30), filepath.Join(t.TempDir(), "m"), filepath.Join(t.TempDir(), "p.csv")
	m, err := hybridnet.Fit(t.Context(),
		hybridnet.Run{Data: datasets.File{Path: path, Target: "kind"}, Net: hybridnet.Net{}, Epochs: 2})
	if err != nil || m.Save(model) != nil {
		t.Fatal(err)
	}
	p, err := m.Predict(mat.NewDense(1, 1, []float64{1.5}))
	if err != nil {
		t.Fatal(err)
	}
	class := map[bool]string{true: "'=a", false: "b"}[p.At(0, 0) >= p.At(0, 1)]
	out, message := onData(t, 0, "predict", model, path)
	lines := strings.Split(out, "\n")
	if want := fmt.Sprintf("2,%s,%v,%v", class, float32(p.At(0, 0)), float32(p.At(0, 1))); len(lines) != 33 ||
		lines[0] != "row,prediction,p(=a),p(b)" || lines[2] != want {
		t.Errorf("the predictions lack %s:\n%s", want, out)
	}
	if !strings.Contains(message, "trained or validated on 28 of these 31 rows") || !strings.Contains(message, "Accuracy") {
		t.Errorf("the messages are %q", message)
	}
	onData(t, 0, "predict", model, path, "-o", output)
	if written, _ := os.ReadFile(output); string(written) != out {
		t.Errorf("-o writes %s", written)
	}
	if _, message := onData(t, 1, "predict", model, path, "-o", path); !strings.Contains(message, "would replace") {
		t.Errorf("writing over the input gives %q", message)
	}

	piped, root := new(strings.Builder), rootCommand()
	root.SetIn(strings.NewReader(fmt.Sprintf(`{%q: 1.5}`, m.Columns[0].Name)))
	root.SetOut(piped)
	root.SetErr(io.Discard)
	root.SetArgs([]string{"predict", model})
	if err := root.ExecuteContext(t.Context()); err != nil || piped.String() != lines[0]+"\n1"+lines[2][1:]+"\n" {
		t.Errorf("standard input gives %q and %v", piped, err)
	}

	onData(t, 0, "export", model)
	if file, _ := os.ReadFile(model + ".onnx"); !strings.Contains(string(file), "probabilities") {
		t.Errorf("the export has %d bytes", len(file))
	}
	if _, message := onData(t, 1, "export", model, "-o", model); !strings.Contains(message, "would replace") {
		t.Errorf("exporting over the model gives %q", message)
	}
}

func TestPredictARegression(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	text := []byte("a,b,y\n")
	for i := range 40 {
		text = fmt.Appendf(text, "%d.5,%d,%d.5\n", i, i%7, 1_700_000_000+3*i)
	}
	model := filepath.Join(folder, "m")
	m, err := hybridnet.Fit(t.Context(),
		hybridnet.Run{Data: datasets.File{Path: write("t.csv", string(text))}, Net: hybridnet.Net{}, Epochs: 2})
	if err != nil || m.Save(model) != nil {
		t.Fatal(err)
	}
	later := write("new.csv", "a,b\n3,4\n")
	p, err := m.Evaluate(t.Context(), datasets.File{Path: later})
	if err != nil {
		t.Fatal(err)
	}
	out, _ := onData(t, 0, "predict", model, later)
	var got float64
	if _, err := fmt.Sscanf(out, "row,y\n1,%g", &got); err != nil || got != p.Values.At(0, 0) {
		t.Errorf("the prediction %.3f is written as %s", p.Values.At(0, 0), out)
	}

	renamed := write("renamed.csv", "A (cm),b\n3,4\n")
	out, message := onData(t, 1, "predict", model, renamed)
	if out != "" || !strings.Contains(message, `lacks the columns "a"`) || !strings.Contains(message, "--allow-missing-columns") {
		t.Errorf("without a column it writes %q, and says %q", out, message)
	}
	onData(t, 0, "predict", model, renamed, "--allow-missing-columns")
}

func TestPredictWritesIntervals(t *testing.T) {
	path, model := dataFile(t, 60), filepath.Join(t.TempDir(), "m")
	save := func(target string, head hybridnet.Head, validation float64) *hybridnet.Model {
		m, err := hybridnet.Fit(t.Context(), hybridnet.Run{
			Data: datasets.Split{Source: datasets.File{Path: path, Target: target}, Validation: validation},
			Net:  hybridnet.Net{}, Head: head, Trainer: hybridnet.Adam{}, Epochs: 2,
		})
		if err != nil || m.Save(model) != nil {
			t.Fatal(err)
		}
		return m
	}
	first := func(x *mat.Dense, err error) float64 {
		if err != nil {
			t.Fatal(err)
		}
		return x.At(0, 0)
	}
	x := mat.NewDense(1, 1, nil) // the first row, whose kind is the first
	for _, c := range []struct {
		head   hybridnet.Head
		flags  []string
		level  float64
		header string
	}{
		{nil, []string{"--level", "0.5"}, 0.5, "row,size,sd(size),low(size),high(size)"},
		{hybridnet.Quantiles{0.2, 0.9}, nil, 0.95, "row,size,sd(size),low(size),high(size),q0.2(size),q0.9(size)"},
	} {
		m := save("size", c.head, 0)
		want := []float64{
			1, first(m.Predict(x)), first(m.Deviation(x)), first(m.Quantile(x, (1-c.level)/2)),
			first(m.Quantile(x, (1+c.level)/2)), first(m.Quantile(x, 0.2)), first(m.Quantile(x, 0.9)),
		}
		out, message := onData(t, 0, append([]string{"predict", model, path}, c.flags...)...)
		lines := strings.Split(out, "\n")
		if lines[0] != c.header || !strings.Contains(message, "95% intervals cover") {
			t.Fatalf("the header is %s, and the message %s", lines[0], message)
		}
		for j, cell := range strings.Split(lines[1], ",") {
			got, err := strconv.ParseFloat(cell, 64)
			if err != nil || !(math.Abs(got-want[j]) <= 1e-4) {
				t.Errorf("column %d of %s is %s, want %v", j, c.header, cell, want[j])
			}
		}
	}
	onData(t, 2, "predict", model, path, "--level", "95")

	save("size", hybridnet.Huber{}, datasets.None)
	out, message := onData(t, 0, "predict", model, path)
	if !strings.HasPrefix(out, "row,size\n") || !strings.Contains(message, "no intervals") {
		t.Errorf("with no validation rows it says %s", message)
	}
	onData(t, 1, "predict", model, path, "--level", "0.9")
	save("kind", nil, 0)
	if _, message := onData(t, 1, "predict", model, path, "--level", "0.9"); !strings.Contains(message, "classifier") {
		t.Errorf("for a classifier it says %s", message)
	}
}
