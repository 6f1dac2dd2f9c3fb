package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// grid reads the rows of a layout.
type grid struct {
	*Table
	layout
	splitter
	ragged    bool
	lineCount int64

	skipped int // lines with something on them that are not rows
	example string
	line    int // of the example
}

func (g *grid) skip(line int, text []byte) {
	g.skipped++
	if g.skipped == 1 {
		g.line, g.example = line, strings.TrimRight(decode(text), g.separator)
	}
}

func (g *grid) report() {
	if g.skipped == 1 {
		g.note("line %d is not a row, and is passed over: %.60q", g.line, g.example)
	} else if g.skipped > 1 {
		g.note("%d lines are not rows, and are passed over; the first is line %d: %.60q", g.skipped, g.line, g.example)
	}
}

func (g *grid) rows(l *lines) error {
	g.skipped = 0
	var footer error // a line that does not fit, which is no fault if no row follows
	for l.next() {
		line := l.number
		if line < g.first && line != g.header || isRule(l.text) || g.isRemark(l.text) {
			if line > g.in.Skip && line != g.header && len(bytes.Trim(l.text, " \t"+g.separator)) > 0 {
				g.skip(line, l.text)
			}
			continue
		}
		if err := g.record(l); err != nil {
			return err
		}
		filled, end := extent(g.cells)
		switch {
		case filled == 0 || line == g.header:
			continue
		case g.repeatsHeader() || g.isTotal(line):
			g.skip(line, l.text)
			continue
		case end > g.width || !g.ragged && len(g.cells) < g.width:
			err := fmt.Errorf("line %d has %d cells, but the table has %d columns; "+
				"correct it, quote cells that hold the separator, or set File.Separator", line, len(g.cells), g.width)
			if !g.isProse() {
				return err
			}
			g.skip(line, l.text)
			if footer == nil && filled > 1 {
				footer = err
			}
			continue
		case filled == 1 && g.width > 2 && g.isProse() && strings.Contains(string(g.cells[0]), " "):
			g.skip(line, l.text)
			continue
		case footer != nil:
			return footer
		}
		row, err := g.addRow(line)
		if err != nil {
			return err
		}
		for j, c := range g.Columns {
			if j < len(g.cells) {
				c.put(row, g.cells[j])
			} else {
				c.putMissing(row)
			}
		}
	}
	return nil
}

// isRemark tells a comment from a row whose first cell starts like one. After a sign and a space, that takes
// numbers where the table has them, and a first cell that is not another row's with the sign put in front.
func (g *grid) isRemark(line []byte) bool {
	if !isComment(line) {
		return false
	}
	if !g.split(line) || len(g.cells) < g.width {
		return true
	}
	rest, spaced := strings.CutPrefix(strings.TrimLeft(string(line), "#%/"), " ")
	if !spaced || len(g.body) == 0 {
		return spaced
	}
	for j, cell := range g.sampleLine(0, "").cells {
		if isNumber(g.body[0].cell(j)) && !isNumber(cell) && !IsMark(cell, true) {
			return true
		}
	}
	struckOut := func(r record) bool { return strings.HasPrefix(rest, r.cell(0)+g.separator) }
	return len(g.cells) > g.width || g.separator == " " || slices.ContainsFunc(g.body, struckOut)
}

// isProse reports whether the current cells are a remark, such as of the table's source, and not a damaged row.
func (g *grid) isProse() bool {
	filled, _ := extent(g.cells)
	numbers := countNumbers(g.cells)
	if g.separator == " " {
		return 3*numbers < filled && !g.Columns[0].Text && !isNumber(string(g.cells[0]))
	}
	return numbers == 0 && (filled == 1 || 2*filled <= g.width)
}

// repeatsHeader finds the headers of files that were joined.
func (g *grid) repeatsHeader() bool {
	if len(g.cells) < len(g.names) || len(g.names) < 2 {
		return false
	}
	for j, name := range g.names {
		if string(g.cells[j]) != name {
			return false
		}
	}
	return !isNumber(g.names[0]) || !isNumber(g.names[1])
}

// isTotal finds a spreadsheet's row of sums: it is labelled so, and either lacks cells or is alone at the end.
func (g *grid) isTotal(line int) bool {
	first := g.cells[0]
	isFirst := func(word string) bool { return bytes.EqualFold(first, []byte(word)) }
	labels := []string{"total", "totals", "sum", "grand total"}
	if len(first) < 3 || len(first) > 11 || first[0] <= '9' || !slices.ContainsFunc(labels, isFirst) {
		return false
	}
	filled, _ := extent(g.cells)
	_, usual := g.Columns[0].index[string(first)]
	return !usual && (!g.Columns[0].Text || filled < g.width || int64(line)+5 > g.lineCount)
}
