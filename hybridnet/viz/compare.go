package viz

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Compare is the table of a paper: a column for each value of a setting, such as "method", and a row for each data
// set, or whatever else varies. A cell is the mean ± the standard deviation of a measure, by default the objective
// on the test rows. The best of each row is bold.
//
// The first column is the reference, which [study.Results.Reference] chooses. A dagger marks a cell that
// differs from it by more than noise, and [Differences] says by how much. The table has a Caption to edit.
func Compare(r *study.Results, setting string, measure ...study.Measure) *Table {
	if err := checkResults("Compare", r, setting); err != nil {
		return &Table{Err: err}
	}
	if err := checkMeasures("Compare", r, measure); err != nil {
		return &Table{Err: err}
	}
	if len(measure) > 1 {
		return &Table{Err: fmt.Errorf("viz.Compare: it takes one measure, and has %d; make a table for each", len(measure))}
	}
	c := comparison{setting: setting, others: varying(r, setting), measure: study.Test(r.Objective)}
	if len(measure) == 1 {
		c.measure = measure[0]
	}
	for _, group := range r.By(setting) {
		c.methods = append(c.methods, group.Rows[0].Values[setting].Label)
	}
	for _, name := range c.others {
		if slices.ContainsFunc(r.Rows, func(row study.Row) bool { return row.Values[name].Label == "" }) {
			return &Table{Err: fmt.Errorf("viz.Compare: only some runs have %q, and those differ in it; "+
				"make each value of it a value of %q, or leave one", name, setting)}
		}
	}
	c.Header, c.Bold = slices.Concat(c.others, c.methods), map[[2]int]bool{}
	for _, group := range groupsOf(r, c.others) {
		if err := c.addRow(group); err != nil {
			return &Table{Err: fmt.Errorf("viz.Compare: %w", err)}
		}
	}
	c.Caption, c.Notes = c.caption(r), caveats(c.stats)
	return &c.Table
}

// A comparison is Compare's table in the making.
type comparison struct {
	Table
	setting         string
	methods, others []string
	measure         study.Measure

	stats   []study.Stat
	daggers bool
}

func (c *comparison) addRow(group *study.Results) error {
	cells, first := valueCells(group.Rows[0], c.others), len(c.stats)
	reference := group.Where(c.setting, c.methods[0])
	for _, method := range c.methods {
		runs := group.Where(c.setting, method)
		s := runs.Mean(c.measure)
		cell := describe.Spread(c.measure.Name, s.Mean, s.Deviation)
		if runs.Err == nil && reference.Err == nil {
			gap, err := study.Difference(runs, reference, c.measure)
			if err != nil {
				return err
			}
			if gap.Low > 0 || gap.High < 0 {
				cell, c.daggers = cell+"†", true
			}
		}
		if s.Failed+s.Missing > 0 && s.N > 0 {
			cell += fmt.Sprintf(" (n = %d)", s.N)
		}
		cells, c.stats = append(cells, cell), append(c.stats, s)
	}
	best := math.Inf(-1)
	for _, s := range c.stats[first:] {
		if merit := meritOf(c.measure, s.Mean); merit > best {
			best = merit
		}
	}
	for j, s := range c.stats[first:] {
		if meritOf(c.measure, s.Mean) == best {
			c.Bold[[2]int{len(c.Rows), len(c.others) + j}] = true
		}
	}
	c.Rows = append(c.Rows, cells)
	return nil
}

// meritOf is higher for a better value. It is NaN for a user's own measure, of which nothing is known.
func meritOf(m study.Measure, x float64) float64 {
	part, metric, _ := strings.Cut(m.Name, " ")
	switch {
	case part == "test" || part == "validation":
		return describe.Merit(hybridnet.Metric(metric), x)
	case strings.HasSuffix(m.Name, "seconds") || strings.HasSuffix(m.Name, "epochs"):
		return -x
	}
	return math.NaN()
}

func (c *comparison) caption(r *study.Results) string {
	most := slices.MaxFunc(c.stats, func(a, b study.Stat) int { return a.N - b.N }).N
	text := capital(c.measure.Name) + ", of one run each."
	if most > 1 {
		text = fmt.Sprintf("%s, as the mean ± the standard deviation of %d runs.", capital(c.measure.Name), most)
	}
	if title := studyTitle(r); title != "" {
		text = title + ". " + text
	}
	if len(c.Bold) > 0 {
		text += " The best of each row is bold."
	}
	if c.daggers {
		text += fmt.Sprintf(" † differs from %s by a paired t-test at 5%%, with no correction for the number of tests.",
			c.methods[0])
	}
	return text
}
