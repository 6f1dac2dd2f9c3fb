package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// foreign are the starts of files that are often given for a table, with what to do about each.
var foreign = [][2]string{
	{"\xd0\xcf\x11\xe0", "an old Excel workbook, or one with a password; save it as xlsx without one, or as CSV"},
	{zipMagic, "a zip archive, and neither xlsx nor npz; unpack it, or save it as xlsx or CSV"},
	{"PAR1", "a Parquet file; save it as CSV or npz"},
	{"\x89HDF", "an HDF5 file; save it as CSV or npz"},
	{"MATLAB", "a MAT file; save it as CSV or npz"},
	{"BZh91AY", "packed with bzip2; unpack it, or use gzip"},
	{"\xfd7zXZ", "packed with xz; unpack it, or use gzip"},
	{"\x89PNG", "an image; name a folder that has a folder of images for each class"},
	{"\xff\xd8\xff", "an image; name a folder that has a folder of images for each class"},
	{"version https://git-lfs", "a Git LFS pointer; fetch the data with git lfs pull"},
	{"<!DOCTYPE", "a web page; download the raw file"},
	{"<!doctype", "a web page; download the raw file"},
	{"<html", "a web page; download the raw file"},
	{"<?xml", "XML; save it as CSV or xlsx"},
	{`{"`, "JSON; save it as CSV"},
	{`[{`, "JSON; save it as CSV"},
}

var separatorNames = map[string]string{",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}

func readText(t *Table) error {
	in := t.in
	for _, f := range foreign {
		if in.Format == "" && in.starts(f[0]) {
			return fmt.Errorf("it is %s", f[1])
		}
	}
	if bytes.IndexByte(in.textHead(), 0) >= 0 {
		return errors.New(`it is neither text nor in a known format; if it is text without a byte-order mark, set File.Encoding, as to "utf-16le"`)
	}
	return t.readGrid(func(s sample) dialect {
		d := s.sniff(in.Separator)
		switch name := separatorNames[d.separator]; {
		case d.cuts != nil:
			t.Format = "text in aligned columns"
		case d.separator == "\x00":
			t.Format = "text in one column"
		case name == "":
			t.Format = fmt.Sprintf("text separated by %q", d.separator)
		default:
			t.Format = "text separated by " + name
		}
		return d
	}, false)
}

// readGrid reads lines of cells, in the dialect that choose finds in a sample of them.
func (t *Table) readGrid(choose func(sample) dialect, ragged bool) error {
	lineCount, size, err := t.in.measure()
	if err != nil {
		return err
	}
	s, err := t.in.sample()
	if err != nil {
		return err
	}
	d := choose(s)
	l, err := t.in.findLayout(s, d, ragged)
	if err != nil {
		return err
	}
	names := make([]string, l.width)
	if t.Unnamed = l.names == nil; t.Unnamed {
		t.Format += ", no header"
	} else {
		t.Format += fmt.Sprintf(", header on line %d", l.header)
		for j, name := range l.names {
			names[j] = strings.Join(strings.Fields(name), " ")
		}
	}
	if err := t.name(names); err != nil {
		return err
	}
	if err := t.plan(); err != nil {
		return err
	}
	if err := t.guessColumns(l.body, d.separator); err != nil {
		return err
	}
	if !ragged && d.cuts == nil { // a cell takes a byte at least, so blank lines reserve nothing
		lineCount = min(lineCount, size/int64(l.width)+1)
	} else if overgrown(size, 4*lineCount*int64(l.width)) {
		return fmt.Errorf("its %d lines of %d columns are nearly all empty; remove the stray cells or lines", lineCount, l.width)
	}
	g := grid{Table: t, layout: l, splitter: splitter{dialect: d}, ragged: ragged}
	err = t.fill(lineCount, g.rows)
	g.report()
	return err
}

// fill reads the rows of a text, and does so again if a column turns out to be words.
func (t *Table) fill(rows int64, read func(*lines) error) (err error) {
	for again := true; again && err == nil; {
		if err = t.reserve(rows); err != nil {
			return err
		}
		t.lines = make([]int32, 0, rows)
		if err = t.in.withLines(read); err == nil {
			again, err = t.settle()
		}
	}
	return err
}

// addRow begins the row on a line, and returns its number.
func (t *Table) addRow(line int) (int, error) {
	if t.Rows == cap(t.lines) {
		return 0, errors.New("it grew while it was read; try again once it is written")
	}
	t.lines = append(t.lines, int32(line))
	t.Rows++
	return t.Rows - 1, nil
}

// grid reads the rows of a layout.
type grid struct {
	*Table
	layout
	splitter
	ragged bool

	skipped int // lines with something on them that are not rows
	example string
	line    int // of the example
}

func (g *grid) skip(line int, text []byte) {
	if g.skipped++; g.skipped == 1 {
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
		case g.repeatsHeader() || g.isTotal():
			g.skip(line, l.text)
			continue
		case end > g.width || !g.ragged && len(g.cells) < g.width:
			err := fmt.Errorf("line %d has %d cells, but the table has %d columns; correct it, quote cells that hold the separator, or set File.Separator", line, len(g.cells), g.width)
			if !g.isProse() {
				return err
			}
			if g.skip(line, l.text); footer == nil && filled > 1 {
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

// isRemark tells a comment from a row whose first cell starts like one.
func (g *grid) isRemark(line []byte) bool {
	return isComment(line) && (len(line) > 1 && line[1] == ' ' || !g.split(line) || len(g.cells) < g.width)
}

// isProse reports whether the current cells are a remark, such as of the table's source, and not a damaged row.
func (g *grid) isProse() bool {
	filled, _ := extent(g.cells)
	numbers := 0
	for _, cell := range g.cells {
		if isNumber(string(cell)) {
			numbers++
		}
	}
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

// isTotal finds a spreadsheet's row of sums: it is labelled so, and lacks what a row would have there.
func (g *grid) isTotal() bool {
	first := g.cells[0]
	if len(first) < 3 || len(first) > 11 || first[0] <= '9' ||
		!slices.ContainsFunc([]string{"total", "totals", "sum", "grand total"}, func(word string) bool { return bytes.EqualFold(first, []byte(word)) }) {
		return false
	}
	filled, _ := extent(g.cells)
	return !g.Columns[0].Text || filled < g.width
}
