package table

import (
	"fmt"
	"strings"
)

// evidence is what some cells show of their decimal mark.
type evidence struct {
	points, commas int    // cells that are a number under only that mark
	unclear        string // one that is another number under each, such as 1,234
	line           int    // where that is
}

func (e *evidence) weigh(cell string, line int) {
	if !strings.ContainsAny(cell, ",.") {
		return
	}
	_, _, point := parseNumber([]byte(cell), '.')
	_, _, comma := parseNumber([]byte(cell), ',')
	switch {
	case point && comma && e.unclear == "":
		e.unclear, e.line = cell, line
	case point && !comma:
		e.points++
	case comma && !point:
		e.commas++
	}
}

func (e *evidence) mark() byte {
	switch {
	case e.commas > e.points:
		return ','
	case e.points > 0:
		return '.'
	}
	return 0
}

// guessColumns gives each column its decimal mark, and says whether it begins as words.
// A column goes by its own cells, then by the other columns', then by the separator.
func (t *Table) guessColumns(sample []record, separator string) error {
	var whole evidence
	own := make([]evidence, len(t.Columns))
	for j, c := range t.Columns {
		numbers, words := 0, 0
		for _, r := range sample {
			cell := r.cell(j)
			if isNumber(cell) {
				numbers++
			} else if !IsMark(cell, true) && !t.in.marks[cell] {
				words++
			}
			number, _ := cutUnit(cell)
			own[j].weigh(number, r.line)
		}
		c.Text = words >= numbers && words > 0
		if !c.Text && c.Mode != Words && c.Mode != Unread {
			whole.points, whole.commas = whole.points+own[j].points, whole.commas+own[j].commas
		} else {
			own[j].unclear = ""
		}
	}
	comma, doubted := false, false
	for j, c := range t.Columns {
		e := own[j]
		switch {
		case t.in.Decimal != "":
			c.decimal = t.in.Decimal[0]
		case e.mark() != 0:
			c.decimal = e.mark()
		case whole.points == 0 || whole.commas == 0:
			c.decimal = whole.mark()
		}
		switch {
		case c.decimal != 0 || e.unclear == "":
		case strings.Contains(e.unclear, ",") || whole.commas > 0:
			return fmt.Errorf("line %d: %q in the column %q may have a decimal mark or one of thousands; "+
				`set File.Decimal to "." or ","`, e.line, e.unclear, c.Name)
		case separator == ";" && !doubted:
			doubted = true
			t.note("the point of %s (line %d) is taken for a decimal mark; "+
				`if it marks thousands, set File.Decimal to ","`, e.unclear, e.line)
		}
		comma = comma || c.decimal == ',' && !c.Text
	}
	if comma {
		t.Format += ", decimal comma"
	}
	return nil
}
