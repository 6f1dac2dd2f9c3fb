package ingest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// timesOf returns what a column's words are as dates, or else as numbers.
func timesOf(c *table.Column) (times []float64, dated bool, err error) {
	times, notation, err := c.Dates(data.Notation{})
	dated = notation.DateForm != "" || c.HasDates()
	if !dated {
		times, err = c.Measures(c.Unit())
	}
	for i, word := range c.Words {
		_, isNumber := c.Number(word)
		unread := err == nil && math.IsNaN(times[i]) || err != nil && !dated && !isNumber
		if unread && !c.IsMark(word) {
			return nil, false, fmt.Errorf("%s: File.Time needs numbers or dates of one form, "+
				"such as 2024-12-31 23:59, but %q has %.40q",
				c.Where(c.FirstRow(i)), c.Name, word)
		}
	}
	return times, dated, err
}

// spellParts turns the yes and no of a column that is named for a part, such as "is_train", into parts.
func (r *reading) spellParts() {
	if r.part == nil {
		return
	}
	for name := range strings.FieldsSeq(loosely(r.part.Name)) {
		name = strings.TrimPrefix(name, "is")
		part, named := table.PartNamed(name)
		other := "train"
		if part == data.Free {
			other = "test"
		}
		for i, word := range r.part.Words {
			word = looseLevel(word)
			switch {
			case named && slices.Contains([]string{"1", "t", "true", "y", "yes"}, word):
				r.part.Words[i] = name
			case named && slices.Contains([]string{"0", "f", "false", "n", "no"}, word):
				r.part.Words[i] = other
			}
		}
	}
}

// noteOtherTarget points out a column that is named like a target, if the last was taken for want of a choice.
func (r *reading) noteOtherTarget() {
	likely := func(c *table.Column) bool {
		names := []string{"label", "class", "target", "outcome"}
		return r.namedAs[c] == "" && slices.Contains(names, strings.ToLower(c.Name))
	}
	if r.Target != "" || len(r.Targets) > 0 || r.labels != nil || len(r.table.Targets) > 0 ||
		slices.ContainsFunc(r.targets, likely) {
		return
	}
	if i := slices.IndexFunc(r.table.Columns, likely); i >= 0 {
		note(r.set, "the target is the last column, %q; if it should be %q, name that in File.Target",
			r.targets[0].Name, r.table.Columns[i].Name)
	}
}
