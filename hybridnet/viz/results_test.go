package viz

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

func TestResultsPutEachScoreUnderItsHeading(t *testing.T) {
	m := madeUp(runAt(1e-3), 3, 1)
	m.Run.Watch, m.Best = hybridnet.AUC, 1
	m.History[1].Validation = hybridnet.Score{Loss: 0.1, Accuracy: 0.2, AUC: 0.3}
	m.Test = hybridnet.Score{Loss: 0.4, Accuracy: 0.5, BalancedAccuracy: 0.6, AUC: 0.7, AveragePrecision: math.NaN()}
	table := Results(m)
	for heading, want := range map[string][2]string{
		"run": {"Dense → RFF", "majority baseline"}, "kept\nepoch": {"2 of 3", ""},
		"validation\nloss": {"0.1000", ""}, "validation\naccuracy": {"0.2000", ""}, "validation\nAUC": {"0.3000", ""},
		"test\nloss": {"0.4000", "1.2000"}, "test\naccuracy": {"0.5000", "0.6000"},
		"test\nbalanced\naccuracy": {"0.6000", "0.5900"}, "test\naverage\nprecision": {"–", "0.6000"},
	} {
		j := slices.Index(table.Header, heading)
		if j < 0 || table.Rows[0][j] != want[0] || table.Rows[1][j] != want[1] {
			t.Errorf("want %q under %q in\n%s", want, heading, table)
		}
	}
}

func TestResultsOfUnlikeRuns(t *testing.T) {
	models := awkward()["diverged"]
	models[1].Run.Data, models[1].Device = datasets.Titanic, "cuda"
	models[1].Baseline.Accuracy = 0.68
	contains(t, Results(models...).String(),
		"rate 100 (diverged)", "majority baseline, Spambase", "majority baseline, Titanic", "different devices")
}

func TestSummaryShowsWhatWasResolved(t *testing.T) {
	m := awkward()["deep"][0]
	m.Run.Epochs, m.FromStore, m.Notes = 10, true, []string{"a note"}
	m.Layers = []hybridnet.LayerInfo{
		{
			Layer: hybridnet.RFF{Kernel: kernels.RBF{Gamma: 0.0123456}, Features: 16}, Fixed: 1234, Frozen: true, Stage: 1,
			Spread: [2]float64{1, 2.5},
		},
		{Layer: hybridnet.Dense{Units: 2}, Stage: 2},
	}
	contains(t, Summary(m).String(),
		"0  RFF{Kernel: RBF{Gamma: 0.01235}, Features: 16}", "1,234", "1 → 2.5", "1, frozen", "1  Dense{Units: 2}, the output",
		"Stage 2: Trainer: RMSprop{Rate: 0.001}", "Epochs: 10", "L2: 0", "Seed: 0",
		"of 10, by validation accuracy. From the store; trained on cpu", "a note", "majority baseline")
	m.Stop = hybridnet.Stalled
	contains(t, Summary(m).String(), "stopped: no progress")
}

func TestARegressionIsNotShownAsAClassifier(t *testing.T) {
	x := mat.NewDense(100, 1, floats.Span(make([]float64, 100), 0, 1))
	source := datasets.Matrix{X: x, Y: x}
	m, err := hybridnet.Fit(t.Context(), hybridnet.Run{Data: source, Net: hybridnet.Net{}, Trainer: hybridnet.SGD{}, Epochs: 10})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, Describe(source).String(), "100 rows of 1 column", "target", "median")
	contains(t, Confusion(m).String(), "regression")
	contains(t, Results(m).String(), "mean baseline")
	for _, text := range []string{Summary(m).String(), Results(m).String(), strings.Join(textsOf(Curves(m)), " ")} {
		if !strings.Contains(text, "RMSE") || strings.Contains(text, "ccuracy") || strings.Contains(text, "majority") {
			t.Errorf("got\n%s", text)
		}
	}
}

func TestTablesOfAwkwardModels(t *testing.T) {
	for name, models := range awkward() {
		for _, table := range []*Table{Results(models...), Summary(models[len(models)-1])} {
			if text := table.String(); table.Err != nil || text == "" || strings.Contains(text, "NaN") {
				t.Errorf("%s:\n%s", name, text)
			}
		}
	}
	for _, table := range []*Table{Results(), Results(nil), Summary(nil), Describe(nil)} {
		if table.Err == nil {
			t.Errorf("no error in\n%s", table)
		}
	}
}

func TestColumnsLeaveMissingValuesOutOfTheirRange(t *testing.T) {
	table := columnTable(&datasets.Data{
		Columns: []datasets.Column{{Name: "x"}, {Name: "c", Levels: []string{"u", "v"}}},
		Train:   datasets.Part{X: mat.NewDense(4, 2, []float64{1, 0, math.NaN(), 1, 9, 1, 2, 1})},
	})
	for i, want := range [][]string{{"x", "", "1", "2", "4", "9", "1"}, {"c", "u (1), v (3)", "", "", "", "", ""}} {
		if !slices.Equal(table.Rows[i], want) {
			t.Errorf("got %q, want %q", table.Rows[i], want)
		}
	}
}

func TestSummaryOfBranchesAndARidgeFit(t *testing.T) {
	branches := hybridnet.Net{hybridnet.RFF{Features: 4}, hybridnet.Nystrom{Landmarks: 4}}
	text := Summary(solved(t, halves(), hybridnet.Parallel{Branches: branches})).String()
	for want, present := range map[string]bool{
		"branch 1: Nystrom{": true, "closed form": true, "Branches": false, "Epochs": false,
	} {
		if strings.Contains(text, want) != present {
			t.Errorf("%q should be present: %v, in\n%s", want, present, text)
		}
	}
}

func TestEqualBaselinesAreGivenOnce(t *testing.T) {
	rows := Results(solved(t, halves()), solved(t, datasets.Split{Source: halves(), Scaling: datasets.MinMax})).Rows
	if len(rows) != 3 || rows[2][0] != "majority baseline" {
		t.Errorf("got %q", rows)
	}
}

func TestAFormulaStaysText(t *testing.T) {
	const text = "-where(x<a, x, x*x) // <b>$x_1$ & 5%"
	m := madeUp(runAt(1e-3), 1, 1)
	m.Run.Net = hybridnet.Net{hybridnet.Formula{Expr: text, Weights: map[string]float64{"a": 1}}}
	other := madeUp(runAt(1e-3), 1, 1)
	other.Run.Net = hybridnet.Net{hybridnet.Formula{Expr: "x"}}
	table := Results(m, other)
	contains(t, table.String(), text)
	contains(t, table.HTML(), "x&lt;a", "&lt;b&gt;<span>$</span>")
	contains(t, table.LaTeX(), `x\textless{}a`, `\$x\_1\$ \& 5\%`)
	contains(t, table.Markdown(), `x\*x`)
	contains(t, table.csv(), `"'-where(`)
}
