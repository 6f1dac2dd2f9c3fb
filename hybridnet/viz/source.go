package viz

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Describe tabulates a source: the rows of each class in each part, or a
// regression's targets, and in More each column with its levels or its range on
// the training rows. For a file, it says what was decided about each column and why.
// Notes has any warnings and the credit. Limit is 12, or 100 for a file; set it to 0 to list all.
// It reads the data, and downloads it if need be.
func Describe(src datasets.Source) *Table {
	d, err := datasets.Load(context.Background(), src)
	if err != nil {
		return &Table{Err: fmt.Errorf("viz.Describe: %w", err)}
	}
	return sourceTable(src.String(), d)
}

// loadAsTrained reads the source of m's last stage, with m's own columns and parts.
func loadAsTrained(m *hybridnet.Model, src datasets.Source) (*datasets.Data, error) {
	validation, test, err := m.Predictions()
	if err != nil {
		return nil, err
	}
	stage := data.Stage{Classes: m.Classes}
	for _, c := range m.Columns {
		stage.Columns = append(stage.Columns, data.Column{Name: c.Name, Levels: c.Levels})
	}
	for _, row := range validation.Rows {
		stage.Validation = append(stage.Validation, int32(row))
	}
	for _, row := range test.Rows {
		stage.Test = append(stage.Test, int32(row))
	}
	return datasets.Load(data.AsStage(context.Background(), stage), src)
}

// mostDecisions is the Limit for a file. Its notes name the columns left out, wherever they are.
const mostDecisions = 100

func sourceTable(name string, d *datasets.Data) *Table {
	var t *Table
	if len(d.Targets) > 0 {
		t = targetTable(d)
	} else {
		t = classTable(d)
	}
	t.Limit = 12
	rows := len(d.Train.Rows) + len(d.Validation.Rows) + len(d.Test.Rows)
	if s := d.Image; s != (datasets.Shape{}) {
		t.Title = fmt.Sprintf("%s: %s of %d×%d pixels and %s", name, describe.Plural(rows, "image"), s.Height, s.Width,
			describe.Plural(s.Channels, "channel"))
	} else {
		t.Title = fmt.Sprintf("%s: %s of %s", name, describe.Plural(rows, "row"),
			describe.Plural(len(d.Columns), "column"))
		if d.Decisions != nil {
			t.Title = fmt.Sprintf("%s: %s of %s, %s", name, describe.Plural(rows, "row"),
				describe.Plural(len(d.Decisions), "column"), describe.Plural(len(d.Columns), "input"))
		}
		t.More = []*Table{columnTable(d)}
	}
	if d.Format != "" {
		t.Limit, t.Notes = mostDecisions, []string{"Read as " + d.Format + "."}
	}
	if d.Train.Weights != nil {
		t.Notes = append(t.Notes, weightsInWords(d.Train.Weights))
	}
	for _, note := range d.Notes {
		t.Notes = append(t.Notes, data.Sentence(note))
	}
	if d.Credit != "" {
		t.Notes = append(t.Notes, "Credit: "+d.Credit)
	}
	return t
}

// weightsInWords gives the weights' range, and Kish's effective number of rows, (Σw)²/Σw².
func weightsInWords(weights []float64) string {
	ratio := floats.Norm(weights, 1) / floats.Norm(weights, 2)
	return fmt.Sprintf("The training rows have weights from %s to %s, so they tell as much as %s of equal weight. "+
		"Scores and the figures above are not weighted.", describe.Number(floats.Min(weights), 3),
		describe.Number(floats.Max(weights), 3), describe.Plural(int(math.Round(ratio*ratio)), "row"))
}

func classTable(d *datasets.Data) *Table {
	n := len(d.Classes)
	counts := make([][3]int, n+1) // the last is of all classes
	for j, part := range []datasets.Part{d.Train, d.Validation, d.Test} {
		for _, label := range part.Labels {
			counts[label][j]++
			counts[n][j]++
		}
	}
	sum := func(c [3]int) int { return c[0] + c[1] + c[2] }
	t := &Table{Header: []string{d.Target, "training", "validation", "test", "share"}}
	for i, class := range append(slices.Clone(d.Classes), "all") {
		c := counts[i]
		share := fmt.Sprintf("%.1f%%", 100*float64(sum(c))/float64(sum(counts[n])))
		t.Rows = append(t.Rows,
			[]string{class, describe.Count(c[0]), describe.Count(c[1]), describe.Count(c[2]), share})
	}
	return t
}

// targetTable gives a regression's targets as columnTable gives its inputs.
func targetTable(d *datasets.Data) *Table {
	targets := &datasets.Data{Train: datasets.Part{X: d.Train.Y}}
	for _, name := range d.Targets {
		targets.Columns = append(targets.Columns, datasets.Column{Name: name})
	}
	t := columnTable(targets)
	t.Header[0] = "target"
	t.Header = append(t.Header, "training", "validation", "test")
	for i := range t.Rows {
		for _, part := range []datasets.Part{d.Train, d.Validation, d.Test} {
			t.Rows[i] = append(t.Rows[i], describe.Count(len(part.Rows)))
		}
	}
	return t
}

// columnTable leaves out the columns of its own that no input has a use for.
func columnTable(d *datasets.Data) *Table {
	header := []string{"column", "kind", "levels (training rows)", "min", "median", "mean", "max", "missing", "why"}
	const kind, levels, least, missing, why = 1, 2, 3, 7, 8
	dates := dateColumns(d)
	var rows [][]string
	for j, column := range d.Columns {
		all := mat.Col(nil, j, d.Train.X)
		total := len(all)
		values := slices.DeleteFunc(all, math.IsNaN)
		row := make([]string, len(header))
		row[0] = column.Name
		if column.Levels != nil {
			row[levels] = levelCounts(column.Levels, values)
		} else if n := len(values); n > 0 {
			slices.Sort(values)
			for k, x := range []float64{
				values[0], (values[(n-1)/2] + values[n/2]) / 2, floats.Sum(values) / float64(n), values[n-1],
			} {
				row[least+k] = describe.Number(x, 3)
				if dates[column.Name] {
					row[least+k] = time.Unix(int64(x), 0).UTC().Format(time.DateOnly)
				}
			}
		}
		if len(values) < total {
			row[missing] = describe.Count(total - len(values))
		}
		rows = append(rows, row)
	}
	inputs := rows
	if d.Decisions != nil {
		rows = make([][]string, len(d.Decisions))
	}
	for j, c := range d.Decisions { // the inputs are among them, in the same order
		if c.Kind == string(data.Number) || c.Kind == string(data.Category) {
			rows[j], inputs = inputs[0], inputs[1:]
		} else {
			rows[j] = make([]string, len(header))
		}
		rows[j][0], rows[j][kind], rows[j][why] = c.Name, c.Kind, c.Reason
		if c.Missing > 0 {
			rows[j][missing] = describe.Count(c.Missing)
		}
	}
	used := make([]bool, len(header))
	for _, row := range rows {
		for k, cell := range row {
			used[k] = used[k] || cell != ""
		}
	}
	keep := func(row []string) (kept []string) {
		for k, cell := range row {
			if used[k] {
				kept = append(kept, cell)
			}
		}
		return kept
	}
	t := &Table{Header: keep(header)}
	for _, row := range rows {
		t.Rows = append(t.Rows, keep(row))
	}
	return t
}

// dateColumns says by name which columns were dates, and are now Unix times.
func dateColumns(d *datasets.Data) map[string]bool {
	dates := map[string]bool{}
	for _, c := range d.Decisions {
		dates[c.Name] = strings.HasPrefix(c.Reason, "dates")
	}
	return dates
}

func levelCounts(levels []string, values []float64) string {
	const longest = 40 // characters, after which no level is added
	counts := make([]int, len(levels))
	for _, v := range values {
		counts[int(v)]++
	}
	var list []string
	for i, level := range levels {
		if len(strings.Join(list, ", ")) > longest && i < len(levels)-1 {
			list = append(list, fmt.Sprintf("and %d more", len(levels)-i))
			break
		}
		list = append(list, fmt.Sprintf("%s (%s)", level, describe.Count(counts[i])))
	}
	return strings.Join(list, ", ")
}
