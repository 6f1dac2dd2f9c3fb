package hybridnet_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// predictionsFile writes a header, and a line for each row of some predictions.
func predictionsFile(t *testing.T, header string, line func(values []float64) string, parts ...*hn.Predictions) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for _, p := range parts {
		for i, row := range p.Rows {
			fmt.Fprintf(&text, "%d,%s\n", row+1, line(p.Values.RawRowView(i)))
		}
	}
	return fileOf(t, text.String()).Path
}

func TestOurOwnPredictionsReadBackWithTheirScores(t *testing.T) {
	m := fit(t, hn.Run{Data: datasets.Titanic, Net: hn.Net{}, Trainer: hn.Adam{Rate: 0.05}, Epochs: 5})
	validation, test, err := m.Predictions()
	check(t, err)
	read := func(header string, line func([]float64) string, parts ...*hn.Predictions) (*hn.Model, error) {
		return hn.ReadPredictions(t.Context(), datasets.Titanic, predictionsFile(t, header, line, parts...))
	}
	yes := func(p []float64) string { return fmt.Sprint(p[1]) }
	for _, other := range []*hn.Model{
		must(read("row,p(yes)", yes, test, validation))(t),
		must(read("row,p(yes),p(no)", func(p []float64) string { return fmt.Sprint(p[1], ",", p[0]) }, validation, test))(t),
	} {
		for _, metric := range []hn.Metric{hn.Loss, hn.Accuracy, hn.AUC, hn.AveragePrecision} {
			wantNear(t, "the test "+string(metric), other.Test.Of(metric), m.Test.Of(metric), 1e-6)
			wantNear(t, "the validation "+string(metric), other.Validation.Of(metric), m.Validation.Of(metric), 1e-6)
		}
		_, err = other.Predict(normals(1, 3))
		wantError(t, err, "another tool's")
	}
	named := must(read("row,prediction", func(p []float64) string { return m.Classes[int(math.Round(p[1]))] }, test))(t)
	if named.Test.Accuracy != m.Test.Accuracy || !math.IsNaN(named.Test.AUC) || !math.IsNaN(named.Validation.Accuracy) {
		t.Errorf("names alone score %+v", named.Test)
	}

	for want, failure := range map[string]func() (*hn.Model, error){
		"which is a test row": func() (*hn.Model, error) { return read("row,p(yes)", yes, validation) },
		"again":               func() (*hn.Model, error) { return read("row,p(yes)", yes, test, test) },
		`needs the column`:    func() (*hn.Model, error) { return read("row,score", yes, test) },
		`none of the classes`: func() (*hn.Model, error) { return read("row,prediction", yes, test) },
		"add up to 1":         func() (*hn.Model, error) { return read("row,p(yes)", func([]float64) string { return "73" }, test) },
	} {
		_, err := failure()
		wantError(t, err, want)
	}
}

func TestASplitIsWrittenOutAndAnotherToolIsScored(t *testing.T) {
	var text strings.Builder
	text.WriteString("row,=cmd,day,y\n")
	for i := range 60 {
		fmt.Fprintf(&text, "%d.1,%s,2024-03-%02d,%d.5\n", i%9, []string{"=1+1", "b", ""}[i%3], 1+i%28, i*7%31)
	}
	file, path := fileOf(t, text.String()), filepath.Join(t.TempDir(), "split.csv")
	d := rowsOf(t, file)
	check(t, d.Save(path))
	lines := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(path))(t)))).ReadAll())(t)
	first := lines[1]
	first[1] = ""
	if got := fmt.Sprint(lines[0], first); got != "[row part row (data) '=cmd day y] [1  0.1 '=1+1 2024-03-01 00:00:00 0.5]" {
		t.Errorf("it begins with %s", got)
	}

	// The other tool is always 2 too high.
	predicted, truth := "row,y,prediction\n", "row,y\n"
	for _, row := range d.Test.Rows {
		line := lines[1+row]
		if row > 0 && line[1] != "test" {
			t.Errorf("a test row is written as %q", line)
		}
		predicted += fmt.Sprintf("%s,%s,%d.5\n", line[0], line[5], row*7%31+2)
		truth += line[0] + "," + line[5] + "\n"
	}
	other := must(hn.ReadPredictions(t.Context(), file, fileOf(t, predicted).Path))(t)
	wantNear(t, "the RMSE", other.Test.RMSE, 2, 1e-5)
	_, err := hn.ReadPredictions(t.Context(), file, fileOf(t, truth).Path)
	wantError(t, err, "the true ones")
}
