package nb

import (
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// hasCourse reports whether any of m's stages has a curve to draw, which one pass of a solver has not.
func hasCourse(m *hybridnet.Model) bool {
	for ; m != nil; m = m.Parent {
		if len(m.History) > 0 && !describe.ClosedForm(m.Run) {
			return true
		}
	}
	return false
}

// outcomeFigure returns the models' curves. For those that were solved it returns the first figure of
// their fit that can be drawn, or nil. One that is for choosing settings by leaves out the test rows.
func outcomeFigure(models []*hybridnet.Model, choosing bool) *viz.Figure {
	if slices.ContainsFunc(models, hasCourse) {
		return viz.Curves(models...)
	}
	figures := []func(...*hybridnet.Model) *viz.Figure{viz.Fitted, viz.Boundaries}
	if !choosing && len(models) == 1 {
		figures = append(figures,
			func(...*hybridnet.Model) *viz.Figure { return viz.Predicted(models[0]) },
			func(...*hybridnet.Model) *viz.Figure { return viz.Confusion(models[0]) })
	}
	for _, draw := range figures {
		f := draw(models...)
		if f.Err != nil {
			continue
		}
		if choosing {
			hideTestRows(f)
		}
		return f
	}
	return nil
}

func hideTestRows(f *viz.Figure) {
	i := slices.IndexFunc(f.Legend, func(s *viz.Series) bool { return s != nil && s.Label == describe.TestRow })
	if i >= 0 {
		f.Legend[i].Shape = nil
		f.Legend = slices.Delete(f.Legend, i, i+1)
	}
}

// summaryOf leaves out the scores of the test rows if it is for choosing settings by.
func summaryOf(m *hybridnet.Model, choosing bool) *viz.Table {
	t := viz.Summary(m)
	if choosing {
		t.Rows = slices.DeleteFunc(t.Rows, func(row []string) bool { return strings.Contains(row[0], "test") })
		for _, members := range t.More {
			dropTestColumns(members)
		}
	}
	return t
}

// resultsOf is as summaryOf, for several models.
func resultsOf(models []*hybridnet.Model, choosing bool) *viz.Table {
	t := viz.Results(models...)
	if choosing {
		dropTestColumns(t)
	}
	return t
}

func dropTestColumns(t *viz.Table) {
	for j, heading := range slices.Backward(t.Header) {
		if !strings.HasPrefix(heading, "test\n") {
			continue
		}
		t.Header = slices.Delete(t.Header, j, j+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, j, j+1)
		}
	}
}
