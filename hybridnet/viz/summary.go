package viz

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/kernels"
)

// Summary tabulates one model: the kept epoch's scores beside the majority
// baseline; in More, its layers with every resolved value, numbered as Retrain
// and Features take them; and in Notes, each stage's settings, why training
// stopped, the device, whether it came from the store, and the model's own notes.
// An ensemble has its members, with their weights and scores, in place of layers.
func Summary(m *hybridnet.Model) *Table {
	if err := checkModels("Summary", m); err != nil {
		return &Table{Err: err}
	}
	t := &Table{Title: describe.Title(m.Run)}
	if kept, ok := describe.Kept(m); ok {
		t.Header = []string{""}
		reported := measured(m)
		for _, metric := range reported {
			t.Header = append(t.Header, string(metric))
		}
		row := func(name string, s hybridnet.Score) []string { return append([]string{name}, cells(s, reported)...) }
		if len(m.Members) == 0 && !describe.Foreign(m) {
			t.Rows = [][]string{row("training", kept.Train)}
		}
		if describe.Validated(m.Run) {
			t.Rows = append(t.Rows, row("validation", kept.Validation))
		}
		if describe.Tested(m.Run) {
			t.Rows = append(t.Rows, row("test", m.Test), row(describe.Baseline(m)+" (test)", m.Baseline))
		} else if describe.Validated(m.Run) {
			t.Rows = append(t.Rows, row(describe.Baseline(m)+" (validation)", m.ValidationBaseline))
		}
	}
	if len(m.Members) > 0 {
		t.More = []*Table{memberTable(m)}
	} else if len(m.Layers) > 0 {
		t.More = []*Table{layerTable(m)}
	}
	account := slices.Concat(describe.Settings(m.Run), describe.Choices(m), []string{ending(m)})
	if describe.Foreign(m) {
		account = []string{"The predictions are another tool's."}
	}
	t.Notes = slices.Concat(positiveNotes(m), account, m.Notes)
	return t
}

// positiveNotes names the class that each model's average precision is of, and any threshold for it.
func positiveNotes(models ...*hybridnet.Model) (notes []string) {
	for _, m := range models {
		note := fmt.Sprintf("Average precision is of the class %q.", m.Positive)
		if m.Positive != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	for _, m := range models {
		if describe.HasThreshold(m) {
			notes = append(notes, fmt.Sprintf("%s answers %q above a probability of %s.",
				describe.Title(m.Run), m.Positive, describe.Number(m.Threshold, 3)))
		}
	}
	return notes
}

// memberTable numbers an ensemble's members from 1, as its errors do.
func memberTable(m *hybridnet.Model) *Table {
	metrics := withoutLoss(union([]*hybridnet.Model{m}, followed), m.Members)
	var validation, test []hybridnet.Metric
	if describe.Validated(m.Run) {
		validation = metrics
	}
	if describe.Tested(m.Run) {
		test = metrics
	}
	t := &Table{Header: slices.Concat([]string{"#", "member", "weight"}, headings("validation", validation),
		headings("test", test), []string{"time"})}
	_, blended := describe.Kept(m)
	for i, label := range labelsOf(m.Members) {
		member, weight := m.Members[i], describe.Missing
		if blended {
			weight = strconv.FormatFloat(member.Weight, 'f', 3, 64)
		}
		const longest = 50 // bytes; a deep net's layers would widen every row
		layers := describe.Layers(member.Run)
		if member.Run.Name != "" && member.Run.Name != layers && len(layers) <= longest {
			label += ": " + layers
		}
		if describe.Failed(member) {
			label += " (" + string(member.Stop) + ")"
		}
		var spent time.Duration
		for stage := member; stage != nil; stage = stage.Parent {
			spent += describe.Time(stage)
		}
		t.Rows = append(t.Rows, slices.Concat([]string{strconv.Itoa(i + 1), label, weight},
			cells(member.Validation, validation), cells(member.Test, test), []string{describe.Duration(spent)}))
	}
	return t
}

func layerTable(m *hybridnet.Model) *Table {
	t := &Table{Header: []string{"#", "layer", "outputs", "weights", "fixed"}}
	staged := m.Parent != nil
	kernel := slices.ContainsFunc(m.Layers, func(l hybridnet.LayerInfo) bool { return l.Spread != [2]float64{} })
	if kernel {
		t.Header = append(t.Header, "γ × median "+distance(m.Layers)+"\nbefore → after")
	}
	if staged {
		t.Header = append(t.Header, "stage")
	}
	count := func(n int) string {
		if n == 0 {
			return ""
		}
		return describe.Count(n)
	}
	for i, l := range m.Layers {
		name, within := describe.Layer(l.Layer)
		if i == len(m.Layers)-1 && describe.SolvedHead(m.Run) {
			name, within = describe.Value(m.Run.Head), nil
		}
		if i == len(m.Layers)-1 {
			name += ", the output"
		}
		row := []string{strconv.Itoa(i), name, count(l.Outputs), count(l.Learned), count(l.Fixed)}
		if l.Frozen && l.Stage == len(m.Run.Stages()) { // it is as it was drawn
			row[3], row[4] = "", count(l.Learned+l.Fixed)
		}
		if l.Image.Channels > 0 {
			row[2] = fmt.Sprintf("%d×%d×%d", l.Image.Height, l.Image.Width, l.Image.Channels)
		}
		switch {
		case l.Spread != [2]float64{}:
			row = append(row, describe.Number(l.Spread[0], 3)+" → "+describe.Number(l.Spread[1], 3))
		case kernel:
			row = append(row, "")
		}
		if staged {
			stage := strconv.Itoa(l.Stage)
			if l.Frozen {
				stage += ", frozen"
			}
			row = append(row, stage)
		}
		t.Rows = append(t.Rows, row)
		for _, part := range within {
			t.Rows = append(t.Rows, []string{"", part})
		}
	}
	return t
}

// distance names what the layers' γ multiplies: a squared distance only for RBF.
func distance(layers []hybridnet.LayerInfo) string {
	for _, l := range layers {
		var kernel kernels.Kernel
		switch l := l.Layer.(type) {
		case hybridnet.RFF:
			kernel = l.Kernel
		case hybridnet.Fastfood:
			kernel = l.Kernel
		case hybridnet.Nystrom:
			kernel = l.Kernel
		}
		if _, rbf := kernel.(kernels.RBF); !rbf && kernel != nil && l.Spread != [2]float64{} {
			return "d"
		}
	}
	return "d²"
}

func ending(m *hybridnet.Model) string {
	text := "No epoch finished"
	_, ok := describe.Kept(m)
	switch {
	case describe.KeptStart(m):
		text = fmt.Sprintf("Kept the model that it started from, since no epoch had a better validation %s",
			describe.Watched(m))
	case len(m.Members) > 0 && !ok:
		return "The members are not blended yet."
	case len(m.Members) > 0:
		text = "Model.Members has each member's own model"
	case !ok:
	case describe.ClosedForm(m.Run) && describe.SolvedHead(m.Run):
		text = "The head is solved whole, with no epochs"
	case describe.ClosedForm(m.Run):
		text = "The output layer is solved in closed form"
	case describe.KeptLast(m):
		text = fmt.Sprintf("Kept epoch %d of %d, for want of validation rows to choose by", m.Best+1, len(m.History))
	default:
		text = fmt.Sprintf("Kept epoch %d of %d, by validation %s", m.Best+1, len(m.History), describe.Watched(m))
	}
	if m.Stop != "" && m.Stop != hybridnet.Completed {
		text += " (stopped: " + string(m.Stop) + ")"
	}
	return text + ". " + capital(describe.Origin(m)) + "."
}
