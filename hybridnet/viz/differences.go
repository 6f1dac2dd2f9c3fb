package viz

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Differences compares a setting's first value, or the one that [study.Results.Reference] has chosen, with
// each of its others, wherever a grid's other
// settings agree, by [study.Difference]: the mean of the paired differences, and its
// 95% interval. The default measure is the objective's score on the test rows.
func Differences(r *study.Results, setting string, measures ...study.Measure) *Table {
	if err := checkResults("Differences", r, setting); err != nil {
		return &Table{Err: err}
	}
	if err := checkMeasures("Differences", r, measures); err != nil {
		return &Table{Err: err}
	}
	if len(measures) == 0 {
		measures = []study.Measure{study.Test(r.Objective)}
	}
	others := varying(r, setting)
	t := &Table{
		Title: studyTitle(r), Header: slices.Concat(others, []string{setting}, measureHeadings(measures),
			[]string{"pairs"}),
	}
	var all []study.Stat
	for _, pair := range pairsOf(r.By(), setting) {
		a, b := pair[0].Rows[0], pair[1].Rows[0]
		row := valueCells(b, others)
		for i, name := range others {
			if v, asked := a.Values[name]; asked {
				row[i] = v.Label
			}
		}
		row = append(row, a.Values[setting].Label+" − "+b.Values[setting].Label)
		for _, m := range measures {
			s, err := study.Difference(pair[0], pair[1], m)
			if err != nil {
				return &Table{Err: fmt.Errorf("viz.Differences: %w", err)}
			}
			row, all = append(row, describe.Interval(m.Name, s.Mean, s.Low, s.High)), append(all, s)
		}
		t.Rows = append(t.Rows, withCounts(row, all[len(all)-len(measures):]))
	}
	if all == nil {
		return &Table{
			Err: fmt.Errorf("viz.Differences: no two trials differ in %q alone; "+
				"give it a Grid with two or more values of that", setting),
		}
	}
	t.Notes = []string{
		"Each figure is the mean difference between runs of the same repeat and fold, with Student's 95% interval, " +
			"which is not corrected for the number of comparisons.",
	}
	if !slices.ContainsFunc(all, func(s study.Stat) bool { return s.N > 1 }) {
		t.Notes = []string{
			"One pair of runs gives no interval, so these differences may be noise. Give the study Repeats.",
		}
	} else if slices.ContainsFunc(r.Rows, func(row study.Row) bool { return row.Fold > 0 }) {
		t.Notes = append(t.Notes, "Folds share training rows, so the intervals are narrower than they should be.")
	}
	t.Notes = append(t.Notes, caveats(all)...)
	return t
}

// pairsOf matches the groups that have the setting's first value with those that
// have another, and agree on all the other settings that both were asked for.
func pairsOf(groups []*study.Results, setting string) (pairs [][2]*study.Results) {
	groups = slices.DeleteFunc(groups, func(g *study.Results) bool { return g.Rows[0].Values[setting].Label == "" })
	first := func(g *study.Results) bool {
		return g.Rows[0].Values[setting].Label == groups[0].Rows[0].Values[setting].Label
	}
	for _, a := range groups {
		for _, b := range groups {
			match := first(a) && !first(b)
			for name, v := range a.Rows[0].Values {
				other, asked := b.Rows[0].Values[name]
				match = match && (name == setting || !asked || other.Label == v.Label)
			}
			if match {
				pairs = append(pairs, [2]*study.Results{a, b})
			}
		}
	}
	return pairs
}
